"""What a study expects of a file, and what a user may say about how to read one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from engine.params import Control, Params

HIDDEN = Control(hidden=True, of_the_file=True)
# Whether to read a workbook's sheet, by its name.
Wanted = Callable[[str], object]


@dataclass(frozen=True)
class Column:
    """A column that a study can use. Headers match its name, title or a synonym, in any case and spacing."""

    name: str
    title: str
    kind: Literal["text", "number", "date", "code"]
    synonyms: tuple[str, ...] = ()
    # For a code: each meaning, with the spellings that are taken to mean it besides its own.
    codes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A bare list of these values is a whole file, so there need be no header row.
    stands_alone: bool = False


@dataclass(frozen=True)
class NamedFile:
    """A stored file, with the name that its owner knows it by and the fingerprint taken when it was stored."""

    # An upload moves once it is kept, and what was learned of it still holds.
    path: Path = field(compare=False)
    name: str
    sha256: str


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 2 * 10**9
    unpacked_bytes: int = 10**9
    rows: int = 20_000_000
    columns: int = 1000


class Reading(BaseModel):
    """How one file is to be read, where the file alone cannot say."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    columns: Annotated[dict[str, str | None], HIDDEN] = Field(
        {}, description="{expected name: name in the file}; null means that the file has no such column."
    )
    values: Annotated[dict[str, dict[str, str]], HIDDEN] = Field({}, description="{column: {as written: meaning}}.")
    date_format: Annotated[Literal["dmy", "mdy", "excel", "excel_1904"] | None, HIDDEN] = Field(
        None, description="Day first, month first, or a spreadsheet's serial days."
    )
    decimal: Annotated[Literal[".", ","] | None, HIDDEN] = Field(None, description="The decimal mark.")
    sheet: Annotated[str | None, HIDDEN] = Field(None, description="The sheet of a workbook.")
    earliest_year: Annotated[dict[str, Annotated[int, Field(ge=1000, le=2100)]], HIDDEN] = Field(
        {}, description="{column: year}: its two-digit years fall in the hundred years from this one."
    )


class FileParams(Reading, Params):
    """The params of a study that reads files."""

    readings: Annotated[dict[str, Reading], HIDDEN] = Field(
        {}, description="{role: reading}, to read several files each in its own way."
    )

    def reading(self, role: str) -> Reading:
        """What was said of this role's file, over what was said of every file."""
        common = {name: getattr(self, name) for name in Reading.model_fields}
        return Reading(**common | self.readings.get(role, Reading()).model_dump(exclude_defaults=True))
