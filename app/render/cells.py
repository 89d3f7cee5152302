"""A table's cell or a param's value, in words."""

from collections.abc import Mapping
from typing import Any

from engine import wording


def cell_text(value: Any) -> str:
    match value:
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case float() if value and abs(value) < 1e-6:
            return f"{value:.2e}"
        case float():
            return wording.figure(value, 5)
        case Mapping():
            said = {key: part for key, part in value.items() if is_said(part)}
            parts = (
                f"{key} ({cell_text(part)})" if isinstance(part, Mapping) else f"{key} {cell_text(part)}"
                for key, part in said.items()
            )
            return ", ".join(parts) or "none"
        case list() | tuple():
            return ", ".join(map(cell_text, value)) or "none"
    return str(value)


def is_said(value: Any) -> bool:
    """Whether a param holds anything, at any depth."""
    return any(map(is_said, value.values())) if isinstance(value, Mapping) else value is not None
