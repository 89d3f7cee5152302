"""A column before and after it is typed, and what is said along the way."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from engine.errors import InputError, Question

# What databases and spreadsheets write for nothing, in any column.
NULLS = ["", "NULL", "null", "Null", "N/A", "n/a", "#N/A", "\\N"]
# In a column of numbers, dates or codes these mean nothing too. In text, "NA" may be a region.
BLANK = r"(?i)^(null|#?n/?a|n\.a\.|nan|nat|none|<na>|\\n|[-–—.]*)$"
# A spreadsheet's #REF! and the like.
ERROR = r"#(?:N/A|[A-Z/0]+[!?])"


@dataclass(frozen=True)
class Parsed:
    """`values` is null where a cell is blank or unreadable. `unreadable` marks filled cells that do not parse."""

    values: pl.Series
    unreadable: pl.Series


@dataclass
class Remarks:
    """How a file was read, and what must be settled before its values are used."""

    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    questions: dict[tuple[str, ...], Question] = field(default_factory=dict)

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def doubt(self, problem: str, *questions: Question) -> None:
        """Keep a problem, unless it only asks again what has been asked."""
        fresh = {question.param: question for question in questions if question.param not in self.questions}
        if problem and problem not in self.problems and (fresh or not questions):
            self.problems.append(problem)
        self.questions |= fresh

    def settle(self) -> None:
        if self.problems or self.questions:
            raise InputError(" ".join(self.problems), list(self.questions.values()))


@dataclass(frozen=True)
class Cells:
    """One column of a table as the file holds it."""

    header: str
    raw: pl.Series
    place: Callable[[int], str]

    @cached_property
    def written(self) -> pl.Series:
        text = self.raw.cast(pl.String)
        return text.str.strip_suffix(".0") if self.raw.dtype.is_float() else text

    def example(self, index: int) -> str:
        """Where a cell is and what it holds, to open a message."""
        written = self.written[index] or ""
        return f'{self.place(index)} holds "{shorten(written)}"'


@dataclass(frozen=True)
class Distinct:
    """A column as its different spellings, so that each is parsed once. The last is null, for empty cells."""

    spellings: pl.Series
    index: pl.Series

    @classmethod
    def of(cls, cells: Cells) -> "Distinct":
        categories = pl.Categories.random()
        # The categories last only as long as a column that uses them.
        coded = cells.written.cast(pl.Categorical(categories))
        spellings = categories.to_series().str.strip_chars()
        return cls(spellings.extend_constant(None, 1), coded.to_physical().fill_null(len(spellings)).rechunk())

    @cached_property
    def rows(self) -> pl.Series:
        return pl.Series(np.bincount(self.index.to_numpy(), minlength=len(self.spellings)))

    def count(self, chosen: pl.Series) -> int:
        return int(self.rows.filter(chosen).sum()) if chosen.any() else 0

    def first_row(self, chosen: pl.Series) -> int:
        return int(chosen.gather(self.index).arg_true()[0])

    def spread(self, values: pl.Series, filled: pl.Series) -> Parsed:
        """From one value a spelling to one a row."""
        unreadable = filled & values.is_null()
        by_row = unreadable.gather(self.index) if unreadable.any() else nowhere(len(self.index))
        return Parsed(values.gather(self.index), by_row)


def nowhere(height: int) -> pl.Series:
    return pl.Series([False]).new_from_index(0, height)


def trimmed(cells: Cells) -> pl.Series:
    text = cells.written.str.strip_chars()
    return blanked(text, text.is_in(NULLS))


def blank(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_null()
    # A comparison costs far less than trimming, and leaves only the cells that start with white space.
    maybe = (cells < "!").fill_null(True)
    if not maybe.any():
        return maybe
    where = maybe.arg_true()
    return maybe.scatter(where, (cells.gather(where).str.strip_chars() == "").fill_null(True))


def blanked(values: pl.Series, where: pl.Series) -> pl.Series:
    return values.set(where, None) if where.any() else values


def stray(count: int, among: int) -> bool:
    """Whether `count` cells are few enough, beside `among` others, to be slips and not the file's way of writing."""
    return 2 * count < among and count <= max(1, among // 20)


def shorten(text: str, most: int = 40) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"
