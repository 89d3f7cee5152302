"""Groups, factors, shares and periods as a reader would say them."""

from datetime import date

from engine.wording import month, percent

NAMES = {"female": "women", "male": "men", "all": "all lives"}
# A name from a file is cut to this many characters in a sentence.
LONGEST_NAME = 32


def shortened(name: str, most: int = LONGEST_NAME) -> str:
    """Cut in the middle, since long names often differ only at their ends."""
    if len(name) <= most:
        return name
    ending = name[-(most // 3) :]
    ending = ending[max(ending.find(" "), 0) :]
    return f"{name[: most - len(ending) - 1].rstrip()}…{ending}"


def group_name(label: str) -> str:
    """As in "women, band 2"."""
    parts = (part.replace("_", " ") if part.startswith("band_") else part for part in label.split(", "))
    return ", ".join(shortened(NAMES.get(part, part)) for part in parts)


def quoted(label: str) -> str:
    return NAMES.get(label) or f"“{group_name(label)}”"


def factor_name(column: str) -> str:
    return shortened(column.replace("_", " "))


def share(part: float) -> str:
    """A whole percentage that never rounds a few to none, or most to all."""
    if 0 < part < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= part < 1 else percent(round(part, 2))


def period(first: date, last: date) -> str:
    """As in "January to April 2020"."""
    if month(first) == month(last):
        return month(last)
    return f"{f'{first:%B}' if first.year == last.year else month(first)} to {month(last)}"
