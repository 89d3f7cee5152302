"""What a user may say about a history, where the file alone cannot."""

from typing import Annotated, Literal

from pydantic import Field

from engine.params import Control
from engine.reading.spec import FileParams

Kind = Literal["loss", "profit", "return", "price", "inflation"]
Order = Literal["oldest_first", "newest_first"]
Units = Literal["fraction", "percent", "log", "index"]

ORDERS = {"oldest_first": "The oldest is first", "newest_first": "The newest is first"}
UNITS = {
    "fraction": "Fractions: 0.031 is 3.1%",
    "percent": "Percentages: 3.1 is 3.1%",
    "log": "Log growth: 0.0305 is 3.1%",
    "index": "Levels of a price index: 100, then 103.1",
}


class SeriesParams(FileParams):
    column: Annotated[str | None, Control(widget="columns", expert=True, of_the_file=True)] = Field(
        None, title="Column to study", description="Needed only if the file has several columns of numbers."
    )
    order: Annotated[Order | None, Control(labels=ORDERS, expert=True, of_the_file=True)] = Field(
        None, title="Order of the rows", description="Used only if the file has no dates."
    )
    units: Annotated[Units | None, Control(labels=UNITS, expert=True, of_the_file=True)] = Field(
        None, title="Rates are written as", description="How the file writes its returns or inflation."
    )
