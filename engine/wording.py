"""Figures as a director would say them."""

import math
import re
from collections.abc import Iterable
from datetime import date

_SMALL = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_SIGNS = {"GBP": "£", "USD": "$", "EUR": "€", "JPY": "¥"}


def figure(value: float, digits: int = 3) -> str:
    """Round to `digits` significant figures, but never within the units: 1,060, 12.3, 0.0045."""
    if value == 0:
        return "0"
    if not 1e-9 <= abs(value) < 1e16:
        return f"{value:.{min(digits, 3)}g}".replace("-", "−", value < 0)
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return (text.rstrip("0").rstrip(".") if decimals else text).replace("-", "−")


def rounded(value: float, digits: int) -> float:
    """To `digits` significant figures."""
    return float(f"{value:.{digits}g}")


def about(value: float, digits: int = 3) -> str:
    """An estimate, rounded within the units too: 1,510,000. A count or a table's cell takes `figure`."""
    return figure(rounded(value, digits), digits)


def percent(share: float, digits: int = 2) -> str:
    return f"{figure(100 * share, digits)}%"


def currency_sign(currency: str) -> str:
    return currency if len(currency) == 1 else _SIGNS.get(currency.upper(), f"{currency.upper()} ")


def money_unit(size: float) -> tuple[float, str]:
    """The largest unit that an amount of this size reaches, and its suffix."""
    return next(((unit, suffix) for unit, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")) if size >= unit), (1, ""))


def money(value: float, currency: str, digits: int = 3) -> str:
    """Whole currency units in short form: £18.4m, −€950k."""
    size = rounded(abs(value), digits)
    unit, suffix = money_unit(size)
    return f"{'−' if value < 0 else ''}{currency_sign(currency)}{figure(size / unit, digits)}{suffix}"


def return_period(chance: float) -> str:
    """The N of "1 in N". From 100 it has three figures, so that 99.2% is still 1 in 125."""
    return about(1 / chance, 2 if chance > 0.01 else 3)


def one_in(chance: float) -> str:
    return f"1 in {return_period(chance)}"


def spelt(number: int) -> str:
    """A whole number, in words up to ten."""
    return _SMALL[number] if 0 <= number < len(_SMALL) else f"{number:,}"


def count(number: int, singular: str, plural: str | None = None, *, words: bool = False) -> str:
    """A number and its noun: "1 row", "2,615 deaths", or with `words` "ten years"."""
    noun = singular if number == 1 else plural or f"{singular}s"
    return f"{spelt(number) if words else f'{number:,}'} {noun}"


def month(day: date) -> str:
    return f"{day:%B} {day.year}"


def full_date(day: date) -> str:
    return f"{day.day} {month(day)}"


def listing(items: Iterable[str], last: str = "and") -> str:
    *rest, final = list(items) or [""]
    return f"{', '.join(rest)} {last} {final}" if rest else final


def sentences(*parts: str | None) -> str:
    """Those that are not empty, as a paragraph."""
    return " ".join(filter(None, parts))


def sentence_case(text: str) -> str:
    """Raise the first letter only; `str.capitalize` would lower "SCR"."""
    return text[:1].upper() + text[1:]


def printable(text: str) -> str:
    """Text from a file must not carry control codes to a terminal or a document."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)
