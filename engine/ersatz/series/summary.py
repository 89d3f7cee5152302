"""How a history was read, as a table and in words."""

import polars as pl

from engine import wording
from engine.ersatz.series.reading import Series
from engine.findings import Finding
from engine.reading.cells import shorten
from engine.study import TableSpec

SERIES_TABLE = TableSpec("How the history was read")
_KINDS = {
    "loss": "losses",
    "profit": "profits",
    "return": "returns",
    "price": "changes in price",
    "inflation": "rates of inflation",
}
_PERIODS = {"year": "yearly ", "quarter": "quarterly ", "month": "monthly ", "day": "daily ", "observation": ""}
_UNITS = {
    "fraction": "The file gives them as simple fractions: 0.031 is 3.1%.",
    "percent": "The file gives them as percentages.",
    "log": "The file gives them as log growth.",
    "index": "They are the changes in the file's index levels.",
}


def series_table(series: Series, observations: int, block: int = 1, *notes: str) -> pl.DataFrame:
    """`observations` are counted after differencing and blocking. `notes` say what else the study dropped."""
    row = {
        "column": series.header,
        "kind": series.kind,
        "units": series.units,
        "observations": observations,
        "period": series.period(block),
        "notes": " ".join([*series.notes, *notes]),
    }
    return pl.DataFrame([row], schema_overrides={"units": pl.String})


def data_read(table: pl.DataFrame) -> Finding:
    row = table.row(0, named=True)
    what = f"{row['observations']:,} {_PERIODS[row['period']]}{_KINDS[row['kind']]}"
    sentences = [_UNITS.get(row["units"]), row["notes"]]
    return Finding(
        id="data_read",
        status="info",
        headline=wording.printable(f'The column "{shorten(row["column"])}" was read as {what}.'),
        detail=wording.printable(wording.sentences(*sentences)) or "Every row was used, in the file's own order.",
        table="series",
    )
