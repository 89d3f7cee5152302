"""A table's cell or a param's value, in words."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from engine import registry, wording
from engine.params import UNITS, control_of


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
            between = "; " if any(isinstance(part, Mapping | list | tuple) for part in value) else ", "
            return between.join(cell_text(part, labels) for part in value) or "none"
    return str(value)


def settings(study: str, params: Mapping[str, Any]) -> dict[str, tuple[str, str]]:
    """For each param that holds anything, its title and its value in words."""
    declared = registry.find(study)
    fields, shares = declared.params.model_fields, {live.param for live in declared.live if live.percent}
    return {
        name: (
            fields[name].title or wording.sentence_case(name),
            wording.percent(value, 6)
            if name in shares and isinstance(value, float)
            else _param_text(fields[name], value),
        )
        for name, value in params.items()
        if name in fields and is_said(value)
    }


def _param_text(field: FieldInfo, value: Any) -> str:
    """The parts of a nested param go by their titles too."""
    model = field.annotation
    if not (isinstance(model, type) and issubclass(model, BaseModel) and isinstance(value, Mapping)):
        return cell_text(value, control_of(field).labels)
    parts = [(part, name) for name, part in model.model_fields.items() if is_said(value.get(name))]
    return "; ".join(f"{part.title or name}: {_param_text(part, value[name])}" for part, name in parts)


def money_unit(params: Mapping[str, Any]) -> str:
    return " ".join(filter(None, [params.get("currency"), UNITS.get(params.get("scale") or 0, "").lower()]))


def is_said(value: Any) -> bool:
    """Whether a param holds anything, at any depth."""
    return any(map(is_said, value.values())) if isinstance(value, Mapping) else value is not None
