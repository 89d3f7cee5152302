"""Settings, each of which can be given in the environment as `TAILWISE_NAME`."""

from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, Self

from platformdirs import user_data_path
from pydantic import (
    BeforeValidator,
    Field,
    HttpUrl,
    IPvAnyNetwork,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from engine import InputError
from engine.reading.spec import Limits

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
Networks = Annotated[tuple[IPvAnyNetwork, ...], NoDecode, BeforeValidator(_split)]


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
    # Such as "https://tailwise.example.com", with no slash at the end.
    public_url: str | None = None
    trusted_proxies: Networks = (ip_network("127.0.0.1"), ip_network("::1"))
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_admin_groups: Names = ()
    oidc_analyst_groups: Names = ()
    oidc_viewer_groups: Names = ()
    oidc_groups_claim: str = "groups"
    oidc_scopes: str = "openid profile email"
    oidc_token_days: PositiveInt = Field(default=7, le=3650)

    @field_validator("public_url")
    @classmethod
    def _as_browsers_spell_it(cls, given: str | None) -> str | None:
        if given is None:
            return None
        url = HttpUrl(given)
        if url.path != "/" or url.query or url.fragment or url.username:
            raise ValueError("Give only the scheme, host and port, such as https://tailwise.example.com")
        return str(url).rstrip("/")

    @field_validator("oidc_issuer")
    @classmethod
    def _is_private(cls, given: str | None) -> str | None:
        if given and (url := HttpUrl(given)).scheme != "https" and url.host not in LOOPBACK_HOSTS:
            raise ValueError("The provider's address must be an https one")
        return given and given.rstrip("/")

    @model_validator(mode="after")
    def _sign_on_is_whole(self) -> Self:
        groups = self.oidc_admin_groups + self.oidc_analyst_groups + self.oidc_viewer_groups
        needed = {
            "TAILWISE_OIDC_ISSUER": self.oidc_issuer,
            "TAILWISE_OIDC_CLIENT_ID": self.oidc_client_id,
            "TAILWISE_OIDC_CLIENT_SECRET": self.oidc_client_secret,
            "at least one of TAILWISE_OIDC_ADMIN_GROUPS, _ANALYST_GROUPS and _VIEWER_GROUPS": groups,
        }
        missing = [name for name, value in {"TAILWISE_PUBLIC_URL": self.public_url, **needed}.items() if not value]
        if any(needed.values()) and missing:
            raise ValueError(f"Single sign-on is only half set up. It also needs {'; '.join(missing)}")
        return self

    @classmethod
    def from_environment(cls, **overrides: Any) -> Self:
        try:
            return cls(**overrides)
        except ValidationError as error:
            problem = error.errors()[0]
            name = f"TAILWISE_{str(problem['loc'][0]).upper()}: " if problem["loc"] else ""
            raise InputError(f"{name}{problem['msg'].removeprefix('Value error, ')}.") from None

    @property
    def limits(self) -> Limits:
        return Limits(
            file_bytes=self.max_upload_bytes,
            unpacked_bytes=self.max_unpacked_bytes,
            rows=self.max_rows,
            columns=self.max_columns,
        )
