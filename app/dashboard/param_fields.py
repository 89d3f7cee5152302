"""A study's params, and its questions, as the fields of a form."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from datetime import date
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from dash import html
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from app.dashboard import parts
from app.dashboard.forms import Form
from engine import Question
from engine.params import Params, control_of

Options = Mapping[str, Sequence[str]]
AUTOMATIC = "Automatic"
# In a list of models: the blank rows on offer, and the fields that are not folded away.
SPARE_ROWS, ROW_FIELDS = 5, ("shape", "label")


def fields(
    form: Form, model: type[BaseModel], values: Mapping[str, Any], options: Options, *, expert: bool, skip: set[str]
) -> list[Any]:
    """The main or the expert fields, with the study's own before those that every study has."""
    names = sorted(model.model_fields, key=lambda name: name in Params.model_fields)
    return [
        widget
        for name in names
        if name not in skip
        and not (control := control_of(model.model_fields[name])).hidden
        and control.expert == expert
        for widget in _widgets(form, ("params", name), model.model_fields[name], values, options)
    ]


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """A form's values without its blanks, which stand for the defaults."""
    pruned = {key: given(value) or None if isinstance(value, Mapping) else value for key, value in values.items()}
    return {key: value for key, value in pruned.items() if value is not None}


def cleared(model: type[BaseModel], values: Mapping[str, Any]) -> dict[str, Any]:
    """The params that a form gives. A blank where none is the default also overrides a remembered answer."""
    optional = [name for name in values if name in model.model_fields and model.model_fields[name].default is None]
    params: dict[str, Any] = dict.fromkeys(optional) | given(values)
    for name, rows in params.items():
        if (
            isinstance(rows, Mapping)
            and name in model.model_fields
            and get_origin(kind := _plain_type(model.model_fields[name].annotation)) is list
        ):
            first = next(iter(get_args(kind)[0].model_fields))
            params[name] = [row for row in rows.values() if first in row]
    for name in optional:
        # An empty list of columns is an answer only if it was ticked as one.
        if params[name] == []:
            params[name] = None
        elif isinstance(params[name], list):
            params[name] = [part for part in params[name] if part is not None]
    return params


def question(form: Form, asked: Question) -> Any:
    path, options = ("answers", *asked.param), [(choice.value, choice.label) for choice in asked.choices]
    if asked.kind in ("date", "number"):
        return form.text(path, asked.text, asked.suggestion, kind=asked.kind)
    widget = form.ticks if asked.kind == "several" else form.radios if len(options) <= 6 else form.select
    return widget(path, asked.text, options, asked.suggestion)


def _widgets(
    form: Form, path: tuple[str, ...], field: FieldInfo, values: Mapping[str, Any], options: Options
) -> Iterator[Any]:
    control, label, help = control_of(field), field.title or path[-1], field.description
    value = values.get(path[-1], None if field.is_required() else field.get_default(call_default_factory=True))
    kind, columns = _plain_type(field.annotation), options.get(path[-1], ())
    many = get_origin(kind) in (list, tuple)
    item = _plain_type(get_args(kind)[0]) if many else kind
    optional = [(None, AUTOMATIC if path[-1] not in Params.model_fields else "Not stated")] * (field.default is None)
    if control.widget == "grid":
        yield form.text(path, label, _pasted(value), help, kind="lines")
    elif control.widget == "per_column":
        chosen = value if isinstance(value, Mapping) else dict.fromkeys(columns, value)
        selects = []
        for column in columns:
            levels = control.labels or {level: level for level in options.get(f"{path[-1]}.{column}", ())}
            place = (*path, column)
            selects.append(
                form.select(place, column, [(None, AUTOMATIC), *levels.items()], chosen.get(column))
                if levels
                else form.text(place, column, chosen.get(column), kind="number")
            )
        if selects:
            yield _group(label, help, selects)
    elif control.widget == "columns":
        names = [(name, name) for name in dict.fromkeys([*columns, *(value or () if many else ())])]
        if names and many:
            yield _several(form, path, field, names, value)
        elif names:
            yield form.select(path, label, optional + names, value, help)
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        inner = value if isinstance(value, Mapping) else {}
        nested = kind.model_fields.items()
        yield _group(label, help, [w for name, part in nested for w in _widgets(form, (*path, name), part, inner, {})])
    elif isinstance(item, type) and issubclass(item, BaseModel):
        yield html.Fieldset([html.Legend(label), parts.muted(help), *_rows(form, path, item, value or [])])
    elif item is bool or get_origin(item) is Literal or control.labels:
        labels = control.labels or ({True: "Yes", False: "No"} if item is bool else {v: str(v) for v in get_args(item)})
        if many:
            # The labels may name only the usual values of a param that takes others.
            others = [(part, str(part)) for part in value or () if part not in labels]
            yield _several(form, path, field, [*labels.items(), *others], value)
        else:
            yield form.select(path, label, [*optional, *labels.items()], value, help)
    else:
        typed = "list" if many else "date" if item is date else "number" if item in (int, float) else "text"
        yield form.text(path, label, value, help, kind=typed)


def _several(form: Form, path: tuple[str, ...], field: FieldInfo, options: list[tuple[Any, str]], value: Any) -> Any:
    """Where leaving it empty means the default, choosing none is a choice of its own."""
    none = [(None, "None of them")] * (field.default is None)
    chosen = [None] if none and value == [] else value
    return form.several(path, field.title or path[-1], options + none, chosen, field.description)


def _rows(form: Form, path: tuple[str, ...], model: type[BaseModel], rows: Sequence[Mapping[str, Any]]) -> list[Any]:
    """A list of models, with spare rows. A row counts if its first field, a choice, is made."""
    (first, choice), *rest = model.model_fields.items()
    options = [(None, "Not used"), *control_of(choice).labels.items()]
    # The help would be repeated on every row.
    plain = {name: copy(part) for name, part in rest}
    for part in plain.values():
        part.description = None
    drawn = []
    for number, row in enumerate([*rows, *[None] * SPARE_ROWS]):
        place = (*path, str(number))
        picked = None if row is None else row.get(first, choice.default)
        widgets = {name: list(_widgets(form, (*place, name), part, row or {}, {})) for name, part in plain.items()}
        main = [widget for name in widgets if name in ROW_FIELDS for widget in widgets[name]]
        others = [widget for name in widgets if name not in ROW_FIELDS for widget in widgets[name]]
        chooser = form.select((*place, first), f"{choice.title} {number + 1}", options, picked)
        drawn.append(html.Div([chooser, *main, parts.fold("More", parts.grid(others, "fields"))], className="row"))
    return [*drawn[: len(rows) + 1], parts.fold("Add more", *drawn[len(rows) + 1 :])]


def _plain_type(annotation: Any) -> Any:
    """The type without `None` or annotations."""
    if get_origin(annotation) in (Union, UnionType, Annotated):
        return _plain_type(next(part for part in get_args(annotation) if part is not NoneType))
    return annotation


def _group(label: str, help: str | None, widgets: list[Any]) -> html.Fieldset:
    return html.Fieldset([html.Legend(label), parts.muted(help), parts.grid(widgets, "fields")])


def _pasted(matrix: Any) -> str | None:
    if not isinstance(matrix, Mapping):
        return None if matrix is None else str(matrix)
    if "factors" not in matrix:
        columns = list(dict.fromkeys(key for row in matrix.values() for key in row))
        cells = [[name, *(row.get(key, "") for key in columns)] for name, row in matrix.items()]
        return "\n".join("\t".join(map(str, row)) for row in [["name", *columns], *cells]) if cells else None
    rows = [["factor", *matrix["factors"]]]
    rows += [[name, *row] for name, row in zip(matrix["factors"], matrix["values"], strict=True)]
    return "\n".join("\t".join(map(str, row)) for row in rows)
