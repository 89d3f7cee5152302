"""Numbers as people write them, and which decimal mark a column uses."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import polars as pl

from engine.errors import Choice, Question
from engine.reading.cells import BLANK, Cells, Parsed, Remarks, blanked, nowhere, stray, trimmed

_OTHER = {".": ",", ",": "."}
_SIGNS = "£$€¥₹￥"
_CODES = "US$ A$ C$ R$ AU$ CA$ NZ$ HK$ GBP EUR USD CHF JPY CAD AUD NZD ZAR SEK NOK DKK PLN INR kr zł"
CURRENCY = f"(?:[{_SIGNS}]|{'|'.join(map(re.escape, _CODES.split()))})"
_MINUS = "-−–‐‑"
_GAPS = " \u00a0\u202f\u2009'’"
# All that may stand before or after the digits.
_DRESS = "".join([_SIGNS, _CODES, _MINUS, _GAPS, "+()%\t\r\n"])
_FULL_WIDTH = dict(zip("０１２３４５６７８９．，－％", "0123456789.,-%", strict=True))
_OPENING_ROWS = 1000
_NOTE = {".": "a decimal point", ",": "a decimal comma"}


def _pattern(mark: str) -> str:
    """A number with this decimal mark. Thousands come in threes, or in India's twos and then a three."""
    groups = [rf"[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+" for marks in (_OTHER[mark], _GAPS)]
    whole = "|".join([r"\d+", *groups, *([r"[1-9]\d?(?:,\d\d)+,\d{3}"] if mark == "." else [])])
    digits = rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?".replace(r"\d", "[0-9]")
    money, unit = rf"(?:{CURRENCY}\s*)?", rf"(?:\s*(?:{CURRENCY}|%))?"
    forms = (
        rf"[{_MINUS}+]?\s*{money}{digits}{unit}",
        rf"{money}[{_MINUS}+]\s*{digits}",
        rf"{money}{digits}{unit}\s*[{_MINUS}]{unit}",
        rf"{money}\(\s*{money}{digits}{unit}\s*\){unit}",
    )
    return rf"^\s*'?(?:{'|'.join(forms)})\s*$"


_NUMBER = {mark: _pattern(mark) for mark in _OTHER}


class _Read(NamedTuple):
    values: pl.Series
    percent: pl.Series


def _read(text: pl.Series, mark: str) -> _Read:
    """Each cell's value under this decimal mark, or null. What a cast cannot read is stripped to its digits."""
    plain = text.str.replace_many({",": ".", ".": ","}) if mark == "," else text
    values, percent = plain.cast(pl.Float64, strict=False).rechunk(), nowhere(len(text))
    where, dressed = _dressed(text, _unread(text, values), mark)
    if len(where):
        bare = {_OTHER[mark]: "", mark: "."} | dict.fromkeys(_GAPS, "")
        cell = pl.first()
        size = cell.str.strip_chars(_DRESS).str.replace_many(bare).cast(pl.Float64, strict=False)
        sizes, hundredths, negative = dressed.to_frame().select(
            size=size, percent=cell.str.contains("%"), negative=cell.str.contains(rf"(?:^|[^eE])[{_MINUS}]|\(")
        )
        sizes = (sizes / 100).zip_with(hundredths, sizes)
        values, percent = values.scatter(where, (-sizes).zip_with(negative, sizes)), percent.scatter(where, hundredths)
    return _Read(blanked(values, ~values.is_finite()), percent)


def _unread(text: pl.Series, values: pl.Series) -> pl.Series:
    """The positions of the cells that have text but no value."""
    if values.null_count() == text.null_count():
        return pl.Series(dtype=pl.UInt32)
    return (values.is_null() & text.is_not_null()).arg_true()


def _dressed(text: pl.Series, where: pl.Series, mark: str) -> tuple[pl.Series, pl.Series]:
    """Of the cells at these positions, those that are numbers: their positions and their text."""
    if where.is_empty():
        return where, text.clear()
    cells = text.gather(where)
    if cells.str.contains("[０-９]").any():
        cells = cells.str.replace_many(_FULL_WIDTH)
    numeric = cells.str.contains(_NUMBER[mark])
    return where.filter(numeric), cells.filter(numeric)


@dataclass(frozen=True)
class NumberSurvey:
    """A column's values under each decimal mark, worked out when first wanted."""

    text: pl.Series
    read: dict[str, _Read] = field(default_factory=dict)

    @classmethod
    def of(cls, cells: Cells) -> "NumberSurvey":
        survey = cls(cells.written)
        survey.values(survey.opening.likelier)
        return survey

    def values(self, mark: str) -> pl.Series:
        if mark not in self.read:
            self.read[mark] = _read(self.text, mark)
        return self.read[mark].values

    @property
    def opening(self) -> "NumberSurvey":
        return self if len(self.text) <= _OPENING_ROWS else self._first_rows

    @cached_property
    def _first_rows(self) -> "NumberSurvey":
        return NumberSurvey(self.text.head(_OPENING_ROWS))

    @cached_property
    def proofs(self) -> dict[str, int]:
        """How many cells only that mark can read."""
        both = (self.values(".") == self.values(",")).count()
        return {mark: self.values(mark).count() - both for mark in _OTHER}

    @property
    def likelier(self) -> str:
        return max(self.proofs, key=self.proofs.__getitem__)

    @cached_property
    def unclear(self) -> pl.Series:
        """The positions of cells such as 1.234, which both marks read, and differently."""
        return (self.values(".") != self.values(",")).arg_true()

    def proven(self) -> str | None:
        """The mark that the column shows by more than a few cells, which might be slips."""
        mark = self.clear_winner()
        return None if mark is None or stray(self.proofs[mark], len(self.unclear)) else mark

    def clear_winner(self) -> str | None:
        return self.likelier if stray(self.proofs[_OTHER[self.likelier]], self.proofs[self.likelier]) else None

    def unreadable(self, values: pl.Series) -> pl.Series:
        """The cells that have no value, and are not blank."""
        where, marks = _unread(self.text, values), nowhere(len(values))
        if where.is_empty():
            return marks
        return marks.scatter(where, ~self.text.gather(where).str.strip_chars().str.contains(BLANK))

    def kind(self) -> Literal["number", "text", "empty"]:
        values = self.values(".")
        if values.null_count() > self.text.null_count():
            values = values.fill_null(self.values(","))
        numbers, others = values.count(), int(self.unreadable(values).sum())
        return "number" if stray(others, numbers) else "text" if others else "empty"


def decimal_mark(
    cells: Cells,
    survey: NumberSurvey,
    others: Callable[[], Iterable[NumberSurvey]],
    separator: str | None,
    remarks: Remarks,
) -> str:
    """The column's own cells decide if they can, then the file's other columns, then its separator. Else ask."""
    # If the mark that the opening cells prove reads the whole column, no cell speaks for the other.
    if (mark := survey.opening.proven()) and not survey.unreadable(survey.values(mark)).any():
        return mark
    unclear = survey.unclear
    if unclear.is_empty() or survey.proven():
        return survey.likelier
    verdicts = {other.clear_winner() for other in others() if other.kind() == "number"} - {None}
    if not verdicts and (separator == "," or survey.text.gather(unclear).str.contains("[£$]").all()):
        verdicts = {"."}
    verdicts |= {mark for mark, count in survey.proofs.items() if count}
    if len(verdicts) == 1:
        mark = str(verdicts.pop())
        remarks.note(f'Numbers in "{cells.header}" could be read in two ways, and were taken to have {_NOTE[mark]}.')
        return mark
    sample = survey.text[unclear[0]].strip()
    readings = {mark: survey.values(mark)[unclear[0]] for mark in _OTHER}
    choices = tuple(Choice(value=m, label=f"{value:.10g} (the file uses {_NOTE[m]})") for m, value in readings.items())
    remarks.doubt(
        f"{cells.example(unclear[0])}, which is ambiguous: the mark may be for decimals or for thousands.",
        Question(
            text=f'What number is "{sample}"?',
            param=("decimal",),
            choices=choices,
            suggestion="," if separator == ";" else ".",
        ),
    )
    return "."


def parse(cells: Cells, survey: NumberSurvey, mark: str, remarks: Remarks, mixed: bool) -> Parsed:
    values = survey.values(mark)
    if mark == "," and survey.opening.proofs[","]:
        remarks.note(f'Numbers in "{cells.header}" have a decimal comma.')
    percent = survey.read[mark].percent
    if percent.any():
        remarks.note(f'Percentages in "{cells.header}" were read as fractions: 5% is 0.05.')
    if percent.any() and not mixed:
        # Beside 5%, a bare 4 may be 4% or 400%, so whichever way is the rarer is unreadable.
        bare = ~percent & (values != 0)
        values = blanked(values, min(bare, percent, key=pl.Series.sum))
    return Parsed(values, survey.unreadable(values))


def parse_lists(columns: Sequence[Cells], mark: str | None, remarks: Remarks) -> list[list[list[float | None] | None]]:
    """Cells of numbers joined by semicolons. The columns were typed together, so they share a decimal mark."""
    parts = [
        (at, row, part.strip())
        for at, cells in enumerate(columns)
        for row, cell in enumerate(trimmed(cells))
        if cell and not re.match(BLANK, cell)
        for part in cell.strip("[]; ").split(";")
    ]
    read: list[list[list[float | None] | None]] = [[None] * len(cells.raw) for cells in columns]
    if parts:
        text = pl.Series([part for *_, part in parts])
        joined = Cells(columns[0].header, text, lambda index: columns[parts[index][0]].place(parts[index][1]))
        survey = NumberSurvey(text)
        values = survey.values(survey.proven() or mark or decimal_mark(joined, survey, list, None, remarks))
        for (at, row, _), value in zip(parts, values, strict=True):
            read[at][row] = [*(read[at][row] or []), value]
    return read
