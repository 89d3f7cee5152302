"""Choosing a study, and the form that starts one."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import ALL, Input, State, callback, html, set_props

from app.dashboard import param_fields, parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.pages.data import drop_zone, example_link
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import go
from app.services import datasets, inputs, runs
from app.services.access import Caller
from engine import InputError, Question, registry, study
from engine.params import merged, validated
from engine.reading.spec import Reading
from engine.study import AnyStudy


@page("/studies")
def studies_page(caller: Caller, _query: Query) -> Page:
    caller.require("analyst")
    cards = [
        html.A(
            [
                parts.muted(declared.title),
                html.H2(declared.question),
                html.P(declared.summary),
                parts.muted(_needs(declared)),
            ],
            href=f"/studies/{declared.name}",
            className="card choice",
        )
        for declared in registry.studies()
    ]
    return Page("Studies", "Studies", [parts.header("What do you want to know?", above="Studies"), parts.grid(cards)])


def _needs(declared: AnyStudy) -> str:
    if not declared.inputs:
        return "Needs no file"
    return f"{'Needs' if declared.inputs[0].required else 'Takes'}: {declared.inputs[0].title.lower()}"


@page("/studies/<name>")
def study_page(caller: Caller, query: Query, name: str) -> Page:
    """The address names a dataset for each role, or with `like` a run to start from."""
    caller.require("analyst")
    declared = registry.find(name)
    like = runs.get(caller, query["like"]) if "like" in query else None
    data = {file.role: query.get(file.role) or (like.data.get(file.role) if like else None) for file in declared.inputs}
    chosen = {role: dataset_id for role, dataset_id in data.items() if dataset_id}
    # The reading is the dataset's, as it now stands.
    params = {
        key: value
        for key, value in (like.params if like else {}).items()
        if key not in ("readings", *Reading.model_fields)
    }
    ready = all(file.role in chosen for file in declared.inputs if file.required)
    asked = [Question(**question) for question in like.questions] if like else []
    return Page(
        declared.title,
        "Studies",
        [
            parts.header(
                declared.question,
                above=[html.A("Studies", href="/studies"), f" · {declared.title}"],
                lead=declared.summary,
            ),
            *(_file_card(caller, declared, file, chosen) for file in declared.inputs),
            html.Div(_form(caller, declared, chosen, params, None, asked) if ready else None, id="study-form"),
        ],
    )


def _file_card(caller: Caller, declared: AnyStudy, file: study.Input, chosen: Mapping[str, str]) -> html.Section:
    others = {role: dataset_id for role, dataset_id in chosen.items() if role != file.role}
    address = f"/studies/{declared.name}?{urlencode(others | {file.role: ''})}"
    stored = sorted(datasets.listed(caller), key=lambda dataset: declared.name not in dataset.suits)
    options = [
        {"value": address + dataset.id, "label": f"{dataset.name} ({parts.when(dataset.created_at)})"}
        for dataset in stored
    ]
    value = address + chosen[file.role] if file.role in chosen else None
    picker = dmc.Select(
        id={"picks": file.role},
        label="File",
        data=options,
        value=value,
        name=value or "",
        placeholder="Choose one already uploaded…",
        allowDeselect=False,
    )
    links = [example_link(declared, file)]
    if value:
        links.append(html.A("See how it is read", href=f"/data/{chosen[file.role]}?study={declared.name}"))
    return parts.card(
        file.title + ("" if file.required else " (optional)"),
        parts.muted(f"{file.help} ", html.Span(links, className="links")),
        picker if options else None,
        None if value else drop_zone(address),
    )


@callback(Input({"picks": ALL}, "value"), State({"picks": ALL}, "name"), prevent_initial_call=True)
def pick_file(addresses: list[str | None], drawn_with: list[str]) -> None:
    for address, before in zip(addresses, drawn_with, strict=True):
        if address and address != before:
            go(address)


def _form(
    caller: Caller, declared: AnyStudy, data: Mapping[str, str], params: Values, name: str | None, asked: list[Question]
) -> html.Form:
    """Any questions come first, so that the run is not refused for something that could have been asked."""
    form, problem, options = Form(start_run, declared.name), "", {}
    try:
        gathered = inputs.gather(caller, inputs.Request(study=declared.name, params=params, data=dict(data)))
        params = gathered.params.model_dump(mode="json", exclude_unset=True) if data else params
        if data and not gathered.is_large:
            options = dict(gathered.options())
            asked = []
            gathered.prepare()
    except InputError as error:
        problem, asked = error.problem, list(error.questions)
    skip = {question.param[0] for question in asked}
    main, expert = (
        param_fields.fields(form, declared.params, params, options, expert=flag, skip=skip) for flag in (False, True)
    )
    kept = {key: value for key, value in params.items() if key in skip or key == "pass_marks"}
    settings = [
        parts.grid([*main, form.text("name", "Name of the run", name, "How it is listed. Optional.")], "fields"),
        parts.fold("Expert settings", parts.grid(expert, "fields")),
    ]
    if asked:
        questions = (param_fields.question(form, question) for question in asked)
        cards = [
            parts.card(
                "Before we run it", parts.muted(problem) if problem else None, *questions, className="questions"
            ),
            parts.card(None, parts.fold("Other settings", *settings)),
        ]
    else:
        cards = [parts.card("Settings", parts.notice(problem) if problem else None, *settings)]
    return form(*cards, form.hidden("data", data), form.hidden("kept", kept), submit="Run the study")


@action
def start_run(caller: Caller, name: str, values: Values) -> Any:
    declared, data = registry.find(name), values.get("data") or {}
    answers = param_fields.given(values.get("answers", {}))
    params = merged(values.get("kept") or {}, param_fields.cleared(declared.params, values.get("params", {})), answers)
    if answers and data:
        inputs.remember(caller, declared, data, answers)
    try:
        run = runs.submit(
            caller, validated(runs.NewRun, {"study": name, "params": params, "data": data, "name": values.get("name")})
        )
    except InputError as error:
        if not error.questions:
            raise
        set_props("study-form", {"children": _form(caller, declared, data, params, values.get("name"), [])})
        return None
    go(f"/runs/{run.id}")
    return None
