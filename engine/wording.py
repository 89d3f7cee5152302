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


def percent(share: float, digits: int = 2) -> str:
    return f"{figure(100 * share, digits)}%"


def currency_sign(currency: str) -> str:
    return currency if len(currency) == 1 else _SIGNS.get(currency.upper(), f"{currency.upper()} ")


def money(value: float, currency: str, digits: int = 3) -> str:
    """Whole currency units in short form: £18.4m, −€950k."""
    size = float(f"{abs(value):.{digits}g}")
    unit, suffix = next(((u, s) for u, s in ((1e9, "bn"), (1e6, "m"), (1e3, "k")) if size >= u), (1, ""))
    return f"{'−' if value < 0 else ''}{currency_sign(currency)}{figure(abs(value) / unit, digits)}{suffix}"


def one_in(chance: float) -> str:
    return f"1 in {figure(1 / chance, 2)}"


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


def sentence_case(text: str) -> str:
    """Raise the first letter only; `str.capitalize` would lower "SCR"."""
    return text[:1].upper() + text[1:]


def printable(text: str) -> str:
    """Text from a file must not carry control codes to a terminal or a document."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)
