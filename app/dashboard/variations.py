"""A result page's live controls, which rerun the study without storing anything."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, dcc, html, no_update

from app.dashboard import evidence, live, parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.visitor import CALLER, go
from app.services import runs, what_if
from app.services.access import Caller, Forbidden
from app.store.models import Run
from engine import Result, registry, wording
from engine.errors import Refusal
from engine.findings import lead
from engine.params import control_of
from engine.study import Live

PACE = live.Pace("variation")


def controls(caller: Caller, run: Run) -> list[Any]:
    if run.is_erased:
        return [parts.notice("Its data has been erased, so no what-if can be tried on it.", "aside")]
    study = registry.find(run.study)
    left_to_data = any(run.params.get(declared.param) is None for declared in study.live)
    tables = runs.small_tables(caller, run.id) if left_to_data else {}
    widgets = []
    for declared in study.live:
        name, value = declared.param, run.params.get(declared.param)
        label = study.params.model_fields[name].title or name
        if name in study.live_columns:
            columns = what_if.choices(caller, run, name)
            if columns:
                widgets.append(
                    dmc.MultiSelect(
                        id={"live": name}, label=label, data=list(columns), value=value or [], placeholder="Choose…"
                    )
                )
        elif declared.low is None:
            labels = control_of(study.params.model_fields[name]).labels
            options = [{"value": option, "label": words} for option, words in labels.items()]
            widget = dmc.MultiSelect if isinstance(value, list) else partial(dmc.Select, allowDeselect=False)
            widgets.append(widget(id={"live": name}, label=label, data=options, value=value))
        elif (value := declared.resolved(tables) if value is None else value) is not None:
            scale = {"min": declared.low, "max": declared.high, "step": declared.step}
            widgets.append(
                live.slider(
                    {"live": name},
                    {"reads": name},
                    label,
                    _reading(declared, value),
                    value,
                    **scale,
                )
            )
    if not widgets:
        return []
    reset = html.Button("Reset", className="button", **parts.sends("refresh", {}))
    bar = html.Section([html.H2("What if…"), *widgets, reset], className="card live-controls")
    return [bar, *PACE.stores({"run": run.id, "changes": {}}), dcc.Store(id="variation-study", data=run.study)]


def shown(run: Run, result: Result, changes: Mapping[str, Any]) -> list[Any]:
    origin = evidence.Origin(f"A what-if on {run.name}" if changes else run.name, run.id, params=changes)
    return [
        evidence.findings_card(result),
        parts.grid(evidence.chart_card(chart, result.findings, origin) for chart in result.charts),
    ]


def _reading(declared: Live, value: float) -> str:
    return wording.percent(value, 3) if declared.percent else wording.figure(value)


@callback(
    Output(PACE.wanted, "data"),
    Output({"reads": ALL}, "children"),
    Input({"live": ALL}, "value"),
    State(PACE.wanted, "data"),
    State("variation-study", "data"),
    prevent_initial_call=True,
)
def move_control(_values: list[Any], wanted: dict[str, Any], study: str) -> tuple[Any, ...]:
    """Only controls that have been moved count as changes: the others may be left to the data."""
    declared = {control.param: control for control in registry.find(study).live}
    moved = {control["live"] for control in ctx.triggered_prop_ids.values()} | wanted["changes"].keys()
    changes = {item["id"]["live"]: item.get("value") for item in ctx.inputs_list[0] if item["id"]["live"] in moved}
    names = [output["id"]["reads"] for output in ctx.outputs_list[1]]
    return wanted | {"changes": changes}, [
        _reading(declared[name], changes[name]) if name in changes else no_update for name in names
    ]


@callback(
    Output("result-headline", "children"),
    Output("result", "children"),
    Input(PACE.asked, "data"),
    running=PACE.running,
    prevent_initial_call=True,
)
def vary_result(asked: dict[str, Any]) -> tuple[str, list[Any]]:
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
        return "We cannot answer that what-if", [
            parts.notice([html.P(getattr(refusal, "problem", "") or str(refusal)), keep])
        ]
    return f"What if: {lead(result.findings).headline}", [
        parts.notice([html.P("This is a what-if. The stored run is unchanged."), keep], "aside"),
        *shown(run, result, changes),
    ]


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
