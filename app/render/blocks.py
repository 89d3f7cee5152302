"""The blocks that static/pack/pack.typ sets. They travel as JSON, so no text in them is ever markup."""

from collections.abc import Iterable, Sequence
from typing import Any

from engine import wording

Block = dict[str, Any]


def text(words: str, style: str = "plain", aside: str = "") -> Block:
    """`style` is plain, strong, muted, code, caution or headline. `aside` runs on after the words, muted."""
    return {"kind": "text", "text": wording.printable(words), "style": style, "aside": aside}


def heading(words: str, level: int = 1, anchor: str | None = None) -> Block:
    """Levels 1 and 2 are numbered and listed in the contents."""
    return text(words) | {"kind": "heading", "level": level, "anchor": anchor}


def link(words: str, to: str) -> Block:
    """Words that lead to the heading with this anchor, and give its page."""
    return text(words) | {"kind": "link", "to": to}


def status(word: str) -> Block:
    return {"kind": "status", "text": word}


def bullets(lines: Iterable[str], otherwise: str) -> Block:
    items = [text(line) for line in lines]
    return {"kind": "bullets", "items": items} if items else text(otherwise, "muted")


def stack(*parts: Block | str | None, together: bool = False) -> Block:
    return {"kind": "stack", "items": [_block(part) for part in parts if part], "together": together}


def table(headings: Sequence[str], widths: Sequence[float], rows: Iterable[Sequence[Block | str]]) -> Block | None:
    """A width of 0 fits the longest status; the others share what is left."""
    headings = [wording.printable(words) for words in headings]
    cells = [_block(cell) for row in rows for cell in row]
    return {"kind": "table", "headings": headings, "widths": widths, "items": cells} if cells else None


def columns(parts: Iterable[Block]) -> Block:
    return {"kind": "columns", "items": list(parts)}


def picture(svg: str, description: str) -> Block:
    return {"kind": "picture", "svg": svg, "text": description}


def page_break() -> Block:
    return {"kind": "break"}


def _block(part: Block | str) -> Block:
    return text(part) if isinstance(part, str) else part
