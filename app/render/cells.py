"""A table's cell or a param's value, in words."""

from collections.abc import Mapping
from typing import Any

from engine import wording


def cell_text(value: Any, labels: Mapping[Any, str] | None = None) -> str:
    match value:
        case str() | int() if labels and value in labels:
            return labels[value]
        case None:
            return "–"
        case bool():
            return "yes" if value else "no"
        case float() if value and abs(value) < 1e-6:
            return f"{value:.2e}"
        case float():
            return wording.figure(value, 6)
        case Mapping():
            said = {key: part for key, part in value.items() if is_said(part)}
            parts = (
                f"{key} ({cell_text(part, labels)})"
                if isinstance(part, Mapping)
                else f"{key} {cell_text(part, labels)}"
                for key, part in said.items()
            )
            return ", ".join(parts) or "none"
        case list() | tuple():
            return ", ".join(cell_text(part, labels) for part in value) or "none"
    return str(value)


def is_said(value: Any) -> bool:
    """Whether a param holds anything, at any depth."""
    return any(map(is_said, value.values())) if isinstance(value, Mapping) else value is not None
