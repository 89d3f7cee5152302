"""What a triangle's file cannot say for itself."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from engine.params import Control
from engine.reading.spec import FileParams

BASES = {"paid": "Payments", "incurred": "Incurred: payments plus case reserves"}
GRAIN_LABELS = {"year": "Years", "quarter": "Quarters", "month": "Months"}


class TriangleParams(FileParams):
    value: Annotated[str | None, Control(of_the_file=True, widget="columns")] = Field(
        None,
        max_length=200,
        title="Column of amounts",
        description="Needed only where the file has several, such as paid and incurred.",
    )
    basis: Annotated[Literal["paid", "incurred"] | None, Control(labels=BASES, of_the_file=True)] = Field(
        None, title="The amounts are", description="If blank, the name of their column decides."
    )
    cumulative: Annotated[bool | None, Control(of_the_file=True)] = Field(
        None,
        title="Amounts are cumulative",
        description="Yes for running totals, no for each period's own amount. If blank, any doubt is put to you.",
    )
    valuation_date: Annotated[date | None, Control(of_the_file=True)] = Field(
        None, title="Valuation date", description="The last day of a year, quarter or month. Anything later is ignored."
    )
    grain: Annotated[Literal["year", "quarter", "month"], Control(labels=GRAIN_LABELS, expert=True)] = Field(
        "year", title="Group claims by", description="The periods of a triangle built from claim transactions."
    )
