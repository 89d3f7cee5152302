"""Settings, each of which can be given in the environment as `TAILWISE_NAME`."""

from pathlib import Path
from typing import Any, Self

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from engine import InputError
from engine.reading.spec import Limits


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TAILWISE_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("tailwise", appauthor=False))
    database_url: str | None = None
    dask_scheduler: str | None = None
    max_upload_bytes: PositiveInt = Limits.file_bytes
    max_unpacked_bytes: PositiveInt = Limits.unpacked_bytes
    max_rows: PositiveInt = Limits.rows
    max_columns: PositiveInt = Limits.columns
    # Larger files are read only by a run's own process, so that they cannot exhaust the server's memory.
    max_live_bytes: PositiveInt = 300 * 10**6
    max_what_if_seconds: PositiveFloat = 2
    max_run_memory_bytes: PositiveInt | None = None

    @classmethod
    def from_environment(cls, **overrides: Any) -> Self:
        try:
            return cls(**overrides)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"TAILWISE_{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None

    @property
    def limits(self) -> Limits:
        return Limits(
            file_bytes=self.max_upload_bytes,
            unpacked_bytes=self.max_unpacked_bytes,
            rows=self.max_rows,
            columns=self.max_columns,
        )
