"""What a pack says of itself. This is a stored format, so only ever add fields with defaults."""

from datetime import datetime
from typing import Any

import polars as pl

from app.review.dossier import Dossier, Tried
from engine import Result, wording
from engine.errors import Value

FORMAT = 1


class Signature(Value):
    number: int
    prepared_by: str
    signed_by: str


class PackedTable(Value):
    title: str
    columns: tuple[str, ...]
    dates: tuple[str, ...]


class PackedRun(Value):
    name: str
    tables: dict[str, PackedTable]
    # Each file's size, by role, so that a replay need not hash every file in a folder.
    sizes: dict[str, int]

    def result(self, document: dict[str, Any]) -> Result:
        tables = {
            name: pl.DataFrame(document["tables"][name], schema=table.columns, infer_schema_length=None).with_columns(
                pl.col(name).cast(pl.String).str.to_date("%Y-%m-%d") for name in table.dates
            )
            for name, table in self.tables.items()
        }
        return Result.model_validate(document | {"tables": tables})


class Manifest(Value):
    format: int = FORMAT
    made_at: datetime
    # None on a draft.
    signature: Signature | None
    review: Dossier
    tried: tuple[Tried, ...]
    runs: dict[str, PackedRun]
    # The software that drew the PDF and the workbook, and the SHA-256 of each other file in the zip.
    made_with: dict[str, str]
    files: dict[str, str] = {}  # noqa: RUF012

    @property
    def standing(self) -> str:
        if self.signature is None:
            return f"Draft of {wording.full_date(self.made_at)}, not signed"
        return f"Version {self.signature.number}, signed {wording.full_date(self.made_at)}"
