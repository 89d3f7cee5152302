"""The form that starts a run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import ALL, Input, State, callback, html, set_props

from app.dashboard import param_fields, parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.pages.data import drop_zone, example_link
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import go, scroll_to
from app.review import pass_marks
from app.services import datasets, inputs, plan, reviews, runs
from app.services.access import Caller
from engine import InputError, Question, registry, study
from engine.params import UNITS, control_of, merged, validated
from engine.reading.spec import Reading
from engine.study import AnyStudy

READING = {"readings", *Reading.model_fields}
UNPRICED = "unpriced"


@dataclass(frozen=True)
class Draft:
    """What the form starts from. `test` is the planned test that the run will answer."""

    data: Mapping[str, str] = field(default_factory=dict)
    params: Values = field(default_factory=dict)
    name: str | None = None
    test: str | None = None
    asked: tuple[Question, ...] = ()


@page("/studies/<name>")
def study_page(caller: Caller, query: Query, name: str) -> Page:
    """The address names a dataset for each role, and a run to be `like` or a planned `test`."""
    caller.require("analyst")
    declared = registry.find(name)
    draft = _starting_point(caller, query)
    data = {**draft.data, **{file.role: query[file.role] for file in declared.inputs if query.get(file.role)}}
    if draft.data and data != draft.data:
        draft = replace(draft, params=inputs.for_another_file(declared, draft.params), asked=())
    if draft.test and not data:
        data = _only_suitable(caller, declared)
    draft = _in_currency(caller, replace(draft, data=data))
    cards = [_file_card(caller, declared, file, data, query) for file in declared.inputs]
    # Optional files that are not in use would push the questions off the screen.
    shown = [card for at, card in enumerate(cards) if at == 0 or declared.inputs[at].role in data]
    spare = {file.title: card for file, card in zip(declared.inputs, cards, strict=True) if card not in shown}
    ready = all(file.role in data for file in declared.inputs if file.required)
    above = [html.A("Studies", href="/studies"), f" · {declared.title}"]
    return Page(
        declared.title,
        "Studies",
        [
            parts.header(declared.question, above=above, lead=declared.summary),
            parts.notice(f"This run will answer the planned test “{draft.name}”.", "aside") if draft.test else None,
            *shown,
            parts.fold(f"Add more files: {'; '.join(spare).lower()}", *spare.values()) if spare else None,
            html.Div(_form(caller, declared, draft) if ready else None, id="study-form"),
        ],
    )


def _starting_point(caller: Caller, query: Query) -> Draft:
    test = plan.get_test(caller, query["test"]) if "test" in query else None
    run_id = test.run_id if test else query.get("like")
    run = runs.get(caller, run_id) if run_id else None
    asked = tuple(Question(**question) for question in run.questions) if run else ()
    if test:
        return Draft(test.data, test.params, test.name, test.id, asked)
    return Draft(run.data, inputs.own_params(run), run.name, asked=asked) if run else Draft()


def _only_suitable(caller: Caller, declared: AnyStudy) -> dict[str, str]:
    suitable = [dataset.id for dataset in datasets.listed(caller) if declared.name in dataset.suits]
    return {declared.inputs[0].role: suitable[0]} if len(suitable) == 1 and declared.inputs[0].required else {}


def _in_currency(caller: Caller, draft: Draft) -> Draft:
    """That of the latest review, so that the run can be ranked in it."""
    currencies = [{"currency": review.currency} for review in reviews.listed(caller)[:1]]
    return replace(draft, params=merged(*currencies, draft.params))


def _unit_question(caller: Caller, form: Form, declared: AnyStudy, data: Mapping[str, str]) -> Any:
    """Nothing is ticked, since a wrong guess is wrong by a thousand times. The main file keeps its answer."""
    name = datasets.get(caller, data[str(declared.money_in)]).name
    path = ("answers" if declared.money_in == declared.inputs[0].role else "params", "scale")
    options = [*UNITS.items(), (UNPRICED, "Its figures are not money")]
    return html.Div(
        [form.radios(path, f"In what unit is the money in {name}?", options), form.hidden("asks_unit", True)]
    )


def _file_card(caller: Caller, declared: AnyStudy, file: study.Input, data: Mapping[str, str], query: Query) -> Any:
    others = {key: value for key, value in query.items() if key != file.role}
    address = f"/studies/{declared.name}?{urlencode(others | {file.role: ''})}"
    stored = sorted(datasets.listed(caller), key=lambda dataset: declared.name not in dataset.suits)
    options = [
        {"value": address + dataset.id, "label": f"{dataset.name} ({parts.when(dataset.created_at)})"}
        for dataset in stored
        if not dataset.erased_at
    ]
    value = address + data[file.role] if file.role in data else None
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
        links.append(
            html.A("See how it is read", href=f"/data/{data[file.role]}?study={declared.name}&role={file.role}")
        )
    return parts.card(
        file.title + ("" if file.required else " (optional)"),
        parts.muted(f"{file.help} ", html.Span(links, className="links")),
        picker if options else None,
        parts.fold("Upload another", drop_zone(address)) if value else drop_zone(address),
    )


@callback(Input({"picks": ALL}, "value"), State({"picks": ALL}, "name"), prevent_initial_call=True)
def pick_file(addresses: list[str | None], drawn_with: list[str]) -> None:
    for address, before in zip(addresses, drawn_with, strict=True):
        if address and address != before:
            go(address)


def _form(caller: Caller, declared: AnyStudy, draft: Draft) -> html.Form:
    """Any questions come first, so that the run is not refused for something that could have been asked."""
    main_file = draft.data.get(declared.inputs[0].role) if declared.inputs else None
    form = Form(start_run, declared.name, memory=f"{draft.test} {draft.name} {main_file}")
    params, asked, problem, options = draft.params, draft.asked, "", {}
    try:
        if draft.data:
            gathered = inputs.gather(caller, inputs.Request(study=declared.name, params=params, data=dict(draft.data)))
            params = gathered.params.model_dump(mode="json", exclude_unset=True)
            if not gathered.is_large:
                options, asked = dict(gathered.options()), ()
                gathered.prepare()
    except InputError as error:
        problem, asked = _with_titles(declared, error.problem), error.questions
    # Those being asked for, and a plan's pass marks, are not offered as settings.
    skip = {question.param[0] for question in asked} | (pass_marks.param_names(declared) if draft.test else set())
    asks_unit = declared.money_in in draft.data and params.get("currency") and not params.get("scale")
    skip |= {"scale"} if asks_unit else {"currency", "scale"} if declared.inputs and not declared.money_in else set()
    main, expert = (
        param_fields.fields(form, declared.params, params, options, expert=flag, skip=skip) for flag in (False, True)
    )
    hidden = {name for name, declaration in declared.params.model_fields.items() if control_of(declaration).hidden}
    kept = {name: value for name, value in params.items() if name in (skip | hidden) - READING}
    questions = [param_fields.question(form, question) for question in asked]
    if asks_unit:
        questions.append(_unit_question(caller, form, declared, draft.data))
    if own_reading := {name: value for name, value in draft.params.items() if name in READING}:
        readings = [(own_reading, "As the earlier run read it"), ({}, "As the Data page now says")]
        questions.append(
            form.radios(
                "reading", "The file can be read in two ways. Which should this run use?", readings, own_reading
            )
        )
    return form(
        parts.card("Before we run it", parts.muted(problem) if asked else None, *questions, className="questions")
        if questions
        else None,
        parts.card(
            "Settings",
            parts.notice(problem) if problem and not asked else None,
            parts.grid(
                [*main, form.text("name", "Name of the run", draft.name, "How it is listed. Optional.")], "fields"
            ),
            parts.fold("Expert settings", parts.grid(expert, "fields")),
        ),
        form.hidden("data", draft.data),
        form.hidden("test", draft.test),
        form.hidden("kept", kept),
        submit="Run the study",
    )


def _with_titles(declared: AnyStudy, message: str) -> str:
    """A message names params as a program gives them. On the form they go by their labels."""
    titles = {name: part.title for name, part in declared.params.model_fields.items() if part.title}
    # A one-word name counts only where it opens a sentence, since elsewhere it may be the ordinary word.
    pattern = r"(?:^|(?<=\. ))\w+(?=:|\.\w+:)|(?<=\s)\w+_\w+\b(?!\.\w)"
    return re.sub(pattern, lambda found: f"“{titles[found[0]]}”" if found[0] in titles else found[0], message)


@action
def start_run(caller: Caller, name: str, values: Values) -> None:
    declared, data = registry.find(name), values.get("data") or {}
    answers = param_fields.given(values.get("answers", {}))
    settings = param_fields.cleared(declared.params, values.get("params", {}))
    unit = answers.get("scale") or settings.get("scale")
    if values.get("asks_unit") and not unit:
        raise InputError("Say in what unit the file's money is, under “Before we run it”.")
    if unit == UNPRICED:
        answers.pop("scale", None)
        settings |= {"currency": None, "scale": None}
    own_reading = values.get("reading") or {}
    params = merged(values.get("kept") or {}, own_reading, settings, answers)
    new = validated(runs.NewRun, {"study": name, "params": params, "data": data, "name": values.get("name")})
    try:
        # Checked first, so that a mistyped answer is not kept with the file.
        inputs.gather(caller, new)
        if answers and data:
            inputs.remember(caller, declared, data, answers)
        run = runs.submit(caller, new)
    except InputError as error:
        if not error.questions:
            raise InputError(_with_titles(declared, error.problem)) from None
        again = {key: value for key, value in params.items() if key not in READING or key in own_reading}
        set_props("study-form", {"children": _form(caller, declared, Draft(data, again, new.name, values.get("test")))})
        scroll_to("study-form")
        return
    if data:
        inputs.correct_answers(caller, declared, data, run.params)
    if values.get("test"):
        test = plan.attach(caller, values["test"], run.id)
        if answers:
            plan.run_waiting(caller, test.review_id)
    go(f"/runs/{run.id}")
