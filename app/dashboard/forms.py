"""Forms. One callback serves them all: it gathers the fields and calls the form's action."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, MATCH, Input, Output, State, callback, ctx, html, no_update

from app.dashboard import parts
from app.dashboard.visitor import CALLER
from app.services.access import Caller, Forbidden
from app.shapes import check_plain
from engine import wording
from engine.errors import Refusal
from engine.params import merged, nested

Values = dict[str, Any]
# Takes the caller, the form's key and its values. What it returns is shown under the form.
Action = Callable[[Caller, str, Values], Any]
Path = str | tuple[str, ...]
Options = Mapping[Any, str] | Iterable[tuple[Any, str]]

ACTIONS: dict[str, Action] = {}
LONGEST_LIST_PIXELS = 520
# A message names a field by its key, which is its label as a program would write it.
_KEY = re.compile(r"(?:^|(?<=\. ))[a-z_]+(?=: )")


def action(act: Action) -> Action:
    assert act.__name__ not in ACTIONS
    ACTIONS[act.__name__] = act
    return act


@dataclass(frozen=True)
class Form:
    """`key` says what the form is about, such as a run's id. A field's path places it within the values.

    What has been typed outlasts the form being drawn again with the same `memory`.
    """

    act: Action
    key: str = ""
    memory: str | None = None

    def __call__(self, *fields: Any, submit: str, primary: bool = True, beside: Any = None) -> html.Form:
        button = html.Button(submit, id=self._part("submit"), className="button primary" if primary else "button")
        reply = html.Div(id=self._part("reply"), role="status", className="reply")
        return html.Form([*fields, html.Div([button, beside], className="actions"), reply], className="stack")

    def confirmed(self, label: str, warning: str) -> html.Details:
        """For what cannot be undone."""
        return parts.fold(label, self(html.P(warning), submit=f"Yes, {label[0].lower()}{label[1:]}", primary=False))

    def text(self, path: Path, label: str, value: Any = None, help: str | None = None, *, kind: str = "text") -> Any:
        """`kind` is text, lines, date, number or list."""
        shown = ", ".join(map(_typed, value)) if isinstance(value, list | tuple) else _typed(value)
        common = {**self._named(path, kind), "label": label, "description": help, "value": shown}
        if kind == "lines":
            return dmc.Textarea(autosize=True, minRows=2, **common)
        return dmc.TextInput(inputProps={"type": "date" if kind == "date" else "text"}, **common)

    def select(self, path: Path, label: str, options: Options, value: Any = None, help: str | None = None) -> Any:
        data = _encoded(options)
        return dmc.Select(
            **self._named(path, "one"),
            label=label,
            description=help,
            data=data,
            value=_encode(value) if any(option["value"] == _encode(value) for option in data) else None,
            placeholder="Choose…",
            allowDeselect=False,
            searchable=len(data) > 12,
            maxDropdownHeight=LONGEST_LIST_PIXELS,
        )

    def several(self, path: Path, label: str, options: Options, value: Any = None, help: str | None = None) -> Any:
        """The order of choosing is kept."""
        chosen = [_encode(part) for part in value or ()]
        return dmc.MultiSelect(
            **self._named(path, "several"), label=label, description=help, data=_encoded(options), value=chosen
        )

    def radios(self, path: Path, label: str, options: Options, value: Any = None, help: str | None = None) -> Any:
        radios = html.Div([dmc.Radio(**option) for option in _encoded(options)], className="choices")
        return dmc.RadioGroup(radios, **self._named(path, "one"), label=label, description=help, value=_encode(value))

    def ticks(self, path: Path, label: str, options: Options, value: Any = None, help: str | None = None) -> Any:
        boxes = html.Div([dmc.Checkbox(**option) for option in _encoded(options)], className="choices")
        chosen = [_encode(part) for part in value or ()]
        return dmc.CheckboxGroup(boxes, **self._named(path, "several"), label=label, description=help, value=chosen)

    def hidden(self, path: Path, value: Any) -> html.Data:
        return html.Data(id=self._field(path, "one"), value=_encode(value), hidden=True)

    def _part(self, part: str) -> dict[str, str]:
        return {"form": f"{self.act.__name__}:{self.key}", "part": part}

    def _named(self, path: Path, kind: str) -> dict[str, Any]:
        kept = {"persistence": self.memory, "persistence_type": "memory"} if self.memory else {}
        return {"id": self._field(path, kind), **kept}

    def _field(self, path: Path, kind: str) -> dict[str, str]:
        # In hexadecimal, since a path may hold a file's own words and an id is no place for them.
        place = json.dumps([path] if isinstance(path, str) else path).encode().hex()
        return {"form": f"{self.act.__name__}:{self.key}", "field": place, "kind": kind}


def _typed(value: Any) -> str:
    return "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _encode(value: Any) -> str:
    """The widgets hold only text."""
    return json.dumps(value, default=str)


def _encoded(options: Options) -> list[dict[str, str]]:
    pairs = options.items() if isinstance(options, Mapping) else options
    return [{"value": value, "label": label} for value, label in {_encode(v): label for v, label in pairs}.items()]


def _decode(kind: str, value: Any) -> Any:
    if kind == "several":
        return [json.loads(part) for part in value or ()]
    if not (value := (value or "").strip("\r\n " if kind == "lines" else None)):
        return None
    if kind == "one":
        return json.loads(value)
    if kind == "list":
        parts = (_number(part) for part in re.split(r",?[\s;]+", value.strip(",; ")))
        return [number for part in parts for number in part.split(",")]
    return _number(value) if kind == "number" else value


def _number(typed: str) -> str:
    """Only commas that are plainly thousands are dropped. The rest is for the params' own checks."""
    if re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", typed):
        return typed.replace(",", "")
    percent = re.fullmatch(r"(-?\d+\.?\d*) ?%", typed)
    return str(Decimal(percent[1]) / 100) if percent else typed


@callback(
    Output({"form": MATCH, "part": "reply"}, "children"),
    Input({"form": MATCH, "part": "submit"}, "n_clicks"),
    State({"form": MATCH, "field": ALL, "kind": ALL}, "value"),
    running=[(Output({"form": MATCH, "part": "submit"}, "disabled"), True, False)],
    prevent_initial_call=True,
)
def submit_form(clicks: int | None, _values: list[Any]) -> Any:
    if not clicks:
        return no_update
    name, _, key = ctx.inputs_list[0]["id"]["form"].partition(":")
    values = merged(
        *(
            nested(json.loads(bytes.fromhex(field["id"]["field"])), _decode(field["id"]["kind"], field.get("value")))
            for field in ctx.states_list[0]
        )
    )
    try:
        # Choices travel as JSON within the JSON that has been checked.
        check_plain(values)
        return ACTIONS[name](CALLER.get(), key, values)
    except Forbidden:
        raise
    except Refusal as refusal:
        return parts.notice(_KEY.sub(lambda key: wording.sentence_case(key[0].replace("_", " ")), str(refusal)))
