"""A result page's live controls, which rerun the study without storing anything."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, dcc, html, no_update, set_props

from app.dashboard import evidence, live, parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.visitor import CALLER, go
from app.render.screen import key_text
from app.services import runs, turns, what_if
from app.services.access import Caller, Forbidden
from app.store.models import Run
from engine import Result, registry, wording
from engine.errors import Refusal
from engine.findings import lead
from engine.params import control_of, merged, nested
from engine.study import Live, Tables

PACE = live.Pace("variation")


def controls(caller: Caller, run: Run) -> list[Any]:
    if run.is_erased:
        return [parts.notice("Its data has been erased, so no what-if can be tried on it.", "aside")]
    tables = runs.small_tables(caller, run.id)
    declared = what_if.live_controls(run, tables)
    groups: dict[str | None, list[Any]] = {None: []}
    for number, control in enumerate(declared):
        if (widget := _widget(caller, run, control, number, tables)) is not None:
            groups.setdefault(control.group, []).append(widget)
    if not any(groups.values()):
        return []
    reset = html.Button("Reset", className="button", **parts.sends("refresh", {}))
    folds = [parts.fold(name, parts.grid(widgets, "small")) for name, widgets in groups.items() if name]
    focus = html.P(id="result-focus", className="strong follows", role="status")
    plain = [
        {"path": control.path, "percent": control.percent, "finding": control.finding, "as_json": bool(control.choices)}
        for control in declared
    ]
    return [
        html.Section([html.H2("What if…"), *groups[None], reset, *folds, focus], className="card live-controls"),
        *PACE.stores({"run": run.id, "changes": {}, "finding": None}),
        dcc.Store(
            id="variation-controls",
            data={"controls": plain, "params": {control.param: run.params.get(control.param) for control in declared}},
        ),
    ]


def _widget(caller: Caller, run: Run, control: Live, number: int, tables: Tables) -> Any:
    study, value, named = registry.find(run.study), control.value_in(run.params), {"live": number}
    field = study.params.model_fields[control.param]
    label = control.label or field.title or control.param
    if control.choices:
        options = [{"value": key_text(choice.value), "label": choice.label} for choice in control.choices]
        chosen = [key_text(part) for part in value or ()]
        return dmc.MultiSelect(
            id=named,
            label=label,
            data=options,
            value=chosen,
            searchable=True,
            placeholder="Choose, or click the chart…",
        )
    if control.param in study.live_columns and control.low is None:
        columns = list(what_if.choices(caller, run, control.param))
        return (
            dmc.MultiSelect(id=named, label=label, data=columns, value=value or [], placeholder="Choose…")
            if columns
            else None
        )
    if control.low is None:
        options = [{"value": option, "label": words} for option, words in control_of(field).labels.items()]
        widget = dmc.MultiSelect if isinstance(value, list) else partial(dmc.Select, allowDeselect=False)
        return widget(id=named, label=label, data=options, value=value, placeholder=None if value else "As it was run")
    if (value := control.resolved(tables) if value is None else value) is None:
        return None
    reading = _reading(value, percent=control.percent)
    return live.slider(
        named, {"reads": number}, label, reading, value, min=control.low, max=control.high, step=control.step
    )


def shown(run: Run, result: Result, changes: Mapping[str, Any]) -> list[Any]:
    origin = evidence.Origin(f"A what-if on {run.name}" if changes else run.name, run.id, params=changes)
    return [
        evidence.findings_card(result),
        parts.grid(evidence.chart_card(chart, result.findings, origin, clickable=True) for chart in result.charts),
    ]


def _reading(value: float, *, percent: bool) -> str:
    return wording.percent(value, 3) if percent else wording.figure(value, 4)


@callback(
    Output(PACE.wanted, "data"),
    Output({"reads": ALL}, "children"),
    Input({"live": ALL}, "value"),
    State(PACE.wanted, "data"),
    State("variation-controls", "data"),
    prevent_initial_call=True,
)
def move_control(_values: list[Any], wanted: dict[str, Any], page: dict[str, Any]) -> tuple[Any, ...]:
    """Only controls that have been moved count as changes: the others may be left to the data."""
    turns.take("move")
    values = {item["id"]["live"]: item.get("value") for item in ctx.inputs_list[0]}
    moved = sorted({control["live"] for control in ctx.triggered_prop_ids.values()} | set(wanted.get("moved", ())))
    changes: dict[str, Any] = {}
    for number in moved:
        path = page["controls"][number]["path"]
        value = (
            [json.loads(part) for part in values[number] or ()]
            if page["controls"][number]["as_json"]
            else values[number]
        )
        changes = merged({path[0]: page["params"][path[0]]}, changes, nested(path, value))
    readings = [
        _reading(values[number], percent=page["controls"][number]["percent"]) if number in moved else no_update
        for number in (output["id"]["reads"] for output in ctx.outputs_list[1])
    ]
    finding = page["controls"][ctx.triggered_id["live"]]["finding"] if ctx.triggered_id else None
    return wanted | {"changes": changes, "moved": moved, "finding": finding}, readings


@callback(
    Output("result-focus", "children"),
    Output("result-headline", "children"),
    Output("result", "children"),
    Input(PACE.asked, "data"),
    running=PACE.running,
    prevent_initial_call=True,
)
def vary_result(asked: dict[str, Any]) -> tuple[str | None, str, list[Any]]:
    caller, changes = CALLER.get(), asked["changes"]
    run, form = runs.get(caller, asked["run"]), Form(keep_variation, asked["run"])
    keep = (
        form(form.hidden("changes", changes), submit="Keep it as a run", primary=False) if caller.is_analyst else None
    )
    try:
        result = what_if.vary(caller, run.id, changes)
    except Forbidden:
        raise
    except Refusal as refusal:
        return (
            None,
            live.apology(refusal),
            [parts.notice([html.P(getattr(refusal, "problem", "") or str(refusal)), keep])],
        )
    focus = next((finding.headline for finding in result.findings if finding.id == asked.get("finding")), None)
    return (
        focus,
        f"What if: {lead(result.findings).headline}",
        [
            parts.notice([html.P("This is a what-if. The stored run is unchanged."), keep], "aside"),
            *shown(run, result, changes),
        ],
    )


@callback(
    Input({"toggles": ALL, "chart": ALL}, "clickData"),
    State({"live": ALL}, "value"),
    State("variation-controls", "data"),
    prevent_initial_call=True,
)
def click_chart(_clicks: list[Any], _values: list[Any], page: dict[str, Any]) -> None:
    """A click is a short cut to the list of choices, which the keyboard can reach."""
    click = ctx.triggered[0]["value"] if ctx.triggered_id else None
    key = click["points"][0].get("customdata") if click else None
    for control in ctx.states_list[0] if key not in (None, key_text(None)) else ():
        if page["controls"][control["id"]["live"]]["path"] == [ctx.triggered_id["toggles"]]:
            chosen = control.get("value") or []
            set_props(
                control["id"], {"value": [part for part in chosen if part != key] if key in chosen else [*chosen, key]}
            )


@action
def keep_variation(caller: Caller, run_id: str, values: Values) -> None:
    run = runs.get(caller, run_id)
    new = runs.NewRun(
        study=run.study,
        params=run.params | (values.get("changes") or {}),
        data=run.data,
        name=f"{run.name[:180]}, what-if",
    )
    go(f"/runs/{runs.submit(caller, new).id}")
