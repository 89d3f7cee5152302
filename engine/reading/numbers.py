"""Numbers as people write them, and which decimal mark a column uses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import polars as pl

from engine.errors import Choice, Question
from engine.reading.cells import BLANK, Cells, Parsed, Remarks, stray

_OTHER = {".": ",", ",": "."}
_CURRENCY = r"(?:(?:US|[ACR]|AU|CA|NZ|HK)?\p{Sc}|GBP|EUR|USD|CHF|JPY|CAD|AUD|NZD|ZAR|SEK|NOK|DKK|PLN|INR|kr\b|zł)"
_MINUS = "[-−–‐‑]"
_GAP = "[ \u00a0\u202f\u2009'’]"
_NOTE = {".": "a decimal point", ",": "a decimal comma"}


def _pattern(mark: str) -> str:
    """A number with this decimal mark. Thousands come in threes, or in India's twos and then a three."""
    point, group = f"[{mark}]", f"[{_OTHER[mark]}]"
    whole = rf"[0-9]+|[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+|(?:{_GAP}\d{{3}})+)|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    if mark == ",":
        whole = whole.rpartition("|")[0]
    digits = rf"(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?".replace(r"\d", "[0-9]")
    money, unit = rf"(?:{_CURRENCY}\s*)?", rf"(?:\s*(?:{_CURRENCY}|%))?"
    forms = (
        rf"(?:[+]|{_MINUS})?\s*{money}{digits}{unit}",
        rf"{money}(?:[+]|{_MINUS})\s*{digits}",
        rf"{money}{digits}{unit}\s*{_MINUS}{unit}",
        rf"{money}\(\s*{money}{digits}{unit}\s*\){unit}",
    )
    return rf"^\s*'?(?:{'|'.join(forms)})\s*$"


_NUMBER = {mark: _pattern(mark) for mark in _OTHER}


@dataclass(frozen=True)
class NumberSurvey:
    """Which cells of a column are numbers under each decimal mark."""

    text: pl.Series
    fits: dict[str, pl.Series]

    @classmethod
    def of(cls, text: pl.Series) -> "NumberSurvey":
        return cls(text, {mark: text.str.contains(pattern).fill_null(False) for mark, pattern in _NUMBER.items()})

    def proof(self, mark: str) -> int:
        return int((self.fits[mark] & ~self.fits[_OTHER[mark]]).sum())

    def either_way(self) -> pl.Series:
        """The positions of cells such as 1.234, which both marks read, and differently."""
        both = (self.fits["."] & self.fits[","]).arg_true()
        return both.filter(self.text.gather(both).str.contains_any([".", ","]))

    def unreadable(self, read: pl.Series) -> pl.Series:
        """The cells that were not `read`, and are not blank."""
        left = ~read & self.text.is_not_null()
        where = left.arg_true()
        return left.scatter(where, ~self.text.gather(where).str.strip_chars().str.contains(BLANK))

    def numeric(self) -> bool:
        fits = self.fits["."] | self.fits[","]
        return stray(int(self.unreadable(fits).sum()), int(fits.sum()))


def _clear_winner(proofs: dict[str, int]) -> str | None:
    return next((mark for mark in proofs if stray(proofs[_OTHER[mark]], proofs[mark])), None)


def decimal_mark(
    cells: Cells,
    survey: NumberSurvey,
    others: Callable[[], Iterable[NumberSurvey]],
    separator: str | None,
    remarks: Remarks,
) -> str:
    """The column's own cells decide if they can, then the file's other columns, then its separator. Else ask."""
    proofs = {mark: survey.proof(mark) for mark in _OTHER}
    own, unclear = _clear_winner(proofs), survey.either_way()
    if unclear.is_empty() or (own and not stray(proofs[own], len(unclear))):
        return max(proofs, key=proofs.__getitem__)
    # A few telling cells among many unclear ones may be slips, so they need the rest of the file not to disagree.
    columns = [other for other in others() if other.numeric()]
    verdicts = {_clear_winner({mark: other.proof(mark) for mark in _OTHER}) for other in columns} - {None}
    if not verdicts and (separator == "," or survey.text.gather(unclear).str.contains("[£$]").all()):
        verdicts = {"."}
    verdicts |= {mark for mark, count in proofs.items() if count}
    if len(verdicts) == 1:
        return str(verdicts.pop())
    sample = survey.text[unclear[0]].strip()
    readings = {mark: _convert(pl.Series([sample]), mark)[0] for mark in _OTHER}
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


def parse(cells: Cells, survey: NumberSurvey, mark: str, remarks: Remarks) -> Parsed:
    fits = survey.fits[mark]
    text = survey.text.set(~fits, None)
    values = _convert(text, mark)
    if mark == "," and survey.text.str.contains_any([".", ","]).any():
        remarks.note(f'Numbers in "{cells.header}" have a decimal comma.')
    elif not survey.proof(mark) and len(survey.either_way()):
        remarks.note(f'Numbers in "{cells.header}" were taken to have a decimal point, and commas for thousands.')
    percent = text.str.contains("%", literal=True)
    if percent.any():
        remarks.note(f'Percentages in "{cells.header}" were read as fractions: 5% is 0.05.')
        # Beside 5%, a bare 4 may be 4% or 400%, so whichever way is the rarer is unreadable.
        bare = ~percent & (values != 0)
        values = (values / 100).zip_with(percent, values).set(min(bare, percent, key=pl.Series.sum), None)
    values = values.set(values.is_infinite(), None)
    return Parsed(values, survey.unreadable(values.is_not_null()))


def _convert(text: pl.Series, mark: str) -> pl.Series:
    """The values of cells that are known to fit `mark`. What a cast cannot read is stripped to its digits."""
    if mark == ",":
        text = text.str.replace_many({".": "", ",": "."})
    values = text.cast(pl.Float64, strict=False)
    where = (values.is_null() & text.is_not_null()).arg_true()
    dressed = text.gather(where)
    size = dressed.str.extract(r"([0-9.](?:.*[0-9])?)").str.replace_all(f",|{_GAP}", "").cast(pl.Float64, strict=False)
    negative = dressed.str.contains(rf"(?:^|[^eE]){_MINUS}|\(")
    return values.scatter(where, (-size).zip_with(negative, size))
