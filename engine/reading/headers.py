"""Which of a file's headers is which expected column."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate

from engine.reading.spec import Column

_CURRENCY = "gbp|eur|usd|chf"
_UNIT = (
    rf"{_CURRENCY}|millions?|thousands?|annum|annual|years?|yrs|yes|no|y/n|per|p\.?a|bps?|in|mn|bn|dd|mm|yy"
    r"|[kmsf\W_\d]"
)
_UNITS = re.compile(
    rf"(?:[(\[](?>{_UNIT}){{1,20}}[)\]]|[ _](?:{_CURRENCY})(?:[ _]?[km])?|[£$€](?:[km]|bn|'?000s?))\s*$"
)


def key(header: str) -> str:
    """A header without its case, spacing, accents or punctuation."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header).casefold()))
    return letters or header


@cache
def _keys(*names: str) -> frozenset[str]:
    return frozenset(map(key, names))


def _without_units(header: str) -> str:
    """Only units are dropped: "Pension (£ p.a.)" is a pension, but "Pension (spouse)" is something else."""
    return key(_UNITS.sub("", header.casefold()[:200]))


def candidates(headers: Iterable[str], columns: Sequence[Column]) -> dict[str, list[str]]:
    """The headers that best match each expected column: by its own name if any does, else by its title or a synonym."""
    spellings = {header: {key(header), _without_units(header)} for header in headers if header}
    matches: dict[str, list[str]] = {}
    present = set().union(*spellings.values())
    for by_name in (True, False):
        for column in columns:
            wanted = _keys(column.name) if by_name else _keys(column.title, *column.synonyms)
            if present.isdisjoint(wanted):
                continue
            taken = {header for found in matches.values() for header in found}
            found = [header for header, keys in spellings.items() if keys & wanted and header not in taken]
            if found:
                matches.setdefault(column.name, found)
    return matches


def likely(column: Column, headers: Iterable[str]) -> str | None:
    """The only header that has one of a column's names among its words. Fit to suggest, but not to take unasked."""
    names = _keys(column.name, column.title, *column.synonyms)
    found = [header for header in headers if not names.isdisjoint(_phrases(header))]
    return found[0] if len(found) == 1 else None


def _phrases(header: str) -> Iterator[str]:
    """The key of each run of whole words."""
    words = [key(word) for word in re.findall(r"[^\W_]+", header[:200])]
    for start in range(len(words)):
        yield from accumulate(words[start:])


def lookup(name: str, headers: Iterable[str]) -> str | None:
    """The one header that a user means by `name`."""
    headers = list(headers)
    for form in (str, str.casefold, key, _without_units):
        if len(found := [header for header in headers if form(header) == form(name)]) == 1:
            return found[0]
    return None


def unique(written: Sequence[str]) -> list[str]:
    """Name blank headers by their position, and number repeats: "Pension", "Pension (2)"."""
    headers: dict[str, None] = {}
    for position, header in enumerate(written, 1):
        name = base = header or f"Column {position}"
        repeat = 1
        while name in headers or (name != header and name in written):
            repeat += 1
            name = f"{base} ({repeat})"
        headers[name] = None
    return list(headers)
