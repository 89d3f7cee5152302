"""Risk factors as the columns of a file."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from engine import wording
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.reading.table import Table

# Sums of squares of anything larger could overflow.
LARGEST_VALUE = 1e50
Number = Annotated[float, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]


def numeric_columns(table: "Table") -> list[str]:
    """The columns of numbers besides those that the study expects by name, in file order."""
    return [header for header in table.others if table.kind(header) == "number"]


def factor_headers(table: "Table", names: Iterable[str], param: str) -> list[str]:
    """The headers that `names` stand for, in any case and spacing."""
    headers = []
    for name in names:
        header = name if name in table.others else table.header(name)
        if header is None or header not in table.others:
            offered = wording.listing(numeric_columns(table)) or "none"
            raise InputError(f'{param}: {table.name} has no risk factor called "{name}". It has {offered}.')
        headers.append(header)
    return headers
