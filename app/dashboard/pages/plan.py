"""A review's plan: its models, their tests and the pass marks."""

from typing import Any

from dash import html

from app.dashboard import next_step, param_fields, parts, progress, review_parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import go, refresh
from app.review import dossier, pass_marks, summary
from app.services import datasets, dossiers, plan, runs
from app.services.access import Caller
from app.store.models import UNFINISHED, Model, Test
from engine import registry, runner, wording
from engine.areas import AREAS
from engine.findings import USES
from engine.params import validated


@page("/reviews/<review_id>/plan")
def plan_page(caller: Caller, _query: Query, review_id: str) -> Page:
    review = dossiers.gather(caller, review_id)
    stored = {test.id: test for test in plan.tests(caller, review_id)}
    running = [str(test.run_id) for test in review.tests if test.state in UNFINISHED]
    cards = [_model_card(caller, review, model, stored) for model in review.models]
    lead = f"Fix the tests and their pass marks before you see the results. The materiality limit is {review.limit}."
    if not caller.is_analyst:
        return review_parts.review_page(review, "Plan", "What is tested, and how it is judged", *cards)
    adding = Form(add_model, review_id)
    return review_parts.review_page(
        review,
        "Plan",
        "What is tested, and how it is judged",
        next_step.notice(caller, review, here=f"/reviews/{review_id}/plan"),
        parts.card("Running the plan", *progress.bar(runs=running))
        if running
        else _run_card(caller, review_id, stored),
        *cards,
        parts.card("Add a model", adding(*_model_fields(adding, None), submit="Add the model", primary=not cards)),
        lead=lead,
        actions=[parts.link_button("Settings, sharing and next year", f"/reviews/{review_id}/settings")],
    )


def _run_card(caller: Caller, review_id: str, tests: dict[str, Test]) -> Any:
    # A test that takes a file must first be given one.
    if not any(test.run_id or test.data or not registry.find(test.study).inputs for test in tests.values()):
        return None
    form, uploaded = Form(run_plan, review_id), datasets.listed(caller)
    used = {dataset_id: test.study for test in tests.values() for dataset_id in test.data.values()}
    swaps = [
        form.select(
            ("swap", old.id),
            f"In place of {old.name}",
            {
                new.id: f"{new.name} ({parts.when(new.created_at)})"
                for new in uploaded
                if used[old.id] in new.suits or not new.suits
            }
            | {old.id: "Keep this file"},
            old.id,
        )
        for old in uploaded
        if old.id in used
    ]
    hint = parts.muted(html.A("Upload", href="/data"), " any new or corrected files, and choose them here.")
    return parts.card(
        "Run the plan", hint if swaps else None, form(parts.grid(swaps, "fields"), submit="Run every test")
    )


def _model_card(caller: Caller, review: dossier.Dossier, model: dossier.Model, stored: dict[str, Test]) -> Any:
    rows = [_test_row(caller, review, test, stored[test.id]) for test in review.tests if test.model_id == model.id]
    uses = wording.listing(USES[part.use].lower() for part in model.reliance)
    planning, changing = Form(plan_test, model.id), Form(change_model, model.id)
    studies = {study.name: f"{area.title}: {study.title}" for area in AREAS for study in area.studies}
    editing = [
        parts.fold(
            "Plan a test",
            planning(
                parts.grid(
                    [
                        planning.select(
                            "study", "Study", studies, help="The Studies page gives the question that each answers."
                        ),
                        planning.text("name", "Name of the test", help="Optional."),
                    ],
                    "fields",
                ),
                submit="Add the test",
                primary=False,
            ),
        ),
        parts.fold(
            "Change this model",
            changing(*_model_fields(changing, model), submit="Save the model", primary=False),
            Form(remove_model, model.id).confirmed(
                "Remove this model", "Its tests and responses go. Its runs stay on the record."
            ),
        ),
    ]
    return parts.card(
        model.name,
        parts.muted(f"Owned by {model.owner}. Used for {uses}."),
        parts.table(f"Tests of {model.name}", ["Status", "Test", "Next"], rows, "runs")
        if rows
        else html.P([parts.pill("Not tested"), " No test is planned."]),
        html.Div(editing, className="folds") if caller.is_analyst else None,
        className="model",
    )


def _test_row(caller: Caller, review: dossier.Dossier, test: dossier.Test, stored: Test) -> list[Any]:
    lead, links = (
        test.lead,
        [html.A("Edit, and pass marks" if caller.is_analyst else "Pass marks", href=f"/tests/{test.id}")],
    )
    if run_id := (caller.is_analyst and test.run_id) or (test.run and test.run.id):
        links.append(html.A("Result", href=f"/runs/{run_id}"))
    if caller.is_analyst:
        label = "Answer and run" if stored.problem and stored.data else "Run again" if test.run_id else "Set up and run"
        links.append(html.A(label, href=f"/studies/{test.study}?test={test.id}"))
    note = stored.problem if stored.problem and caller.is_analyst else lead.finding.headline if lead else None
    tags = {
        "Waiting for an answer; this status is from an earlier run": stored.problem and lead,
        "Added after it was run": not test.planned,
        "Looser pass mark": test.loosened,
        f"Run {test.state}": test.run_id and test.state != "done",
    }
    return [
        review_parts.item_status(lead) if lead else parts.pill("Not tested"),
        [
            html.Strong(test.name),
            *(html.Span(tag, className="tag") for tag, holds in tags.items() if holds),
            parts.muted(note),
        ],
        html.Span(links, className="links nowrap"),
    ]


def _model_fields(form: Form, model: dossier.Model | None) -> list[Any]:
    names = [form.text("name", "Model", model and model.name), form.text("owner", "Owner", model and model.owner)]
    return [
        parts.grid(names, "fields"),
        form.ticks("uses", "What it is used for", USES, model and [part.use for part in model.reliance]),
    ]


@page("/tests/<test_id>")
def marks_page(caller: Caller, _query: Query, test_id: str) -> Page:
    test = plan.get_test(caller, test_id)
    review, study, form = (
        dossiers.gather(caller, test.review_id),
        registry.find(test.study),
        Form(set_pass_marks, test_id),
    )
    marks, planned = pass_marks.marks_of(study.rules), pass_marks.planned(study, test.params)
    params, rules = runner.check_params(study, test.params), []
    for rule in study.rules:
        fields = [
            form.text(
                ("marks", *path),
                pass_marks.label(study, mark),
                planned[path],
                f"By default {mark.value:g}; {mark.looser} is looser. 2% and 0.02 are the same.",
                kind="number",
            )
            for path, (owner, mark) in marks.items()
            if owner is rule and caller.is_analyst
        ]
        rules += [
            html.H3(wording.sentence_case(rule.measure)),
            html.P(rule.under(params).text),
            parts.fold("Change", parts.grid(fields, "fields")) if fields else None,
        ]
    loosened = review_parts.loosened(
        sentence for other in review.tests if other.id == test.id for sentence in other.loosened
    )
    body: list[Any] = [parts.card(None, *rules, None if loosened else parts.muted(summary.NONE_LOOSER))]
    if caller.is_analyst:
        models = {model.id: model.name for model in review.models}
        about = [
            form.text("name", "Name of the test", test.name),
            form.select("model", "Its model", models, test.model_id),
        ]
        body = [
            parts.card(None, form(parts.grid(about, "fields"), *rules, submit="Save the test")),
            Form(remove_test, test_id).confirmed("Remove this test", "Its responses go. Its runs stay on the record."),
        ]
    lead = "These pass marks are our own, not a regulator's."
    lead += " A change applies from the test's next run, and is logged." * caller.is_analyst
    return review_parts.review_page(review, "Plan", f"Pass marks for “{test.name}”", *loosened, *body, lead=lead)


@action
def add_model(caller: Caller, review_id: str, values: Values) -> None:
    plan.add_model(caller, review_id, validated(plan.ModelDetails, values))
    refresh()


@action
def change_model(caller: Caller, model_id: str, values: Values) -> None:
    plan.change_model(caller, model_id, validated(plan.ModelDetails, values))
    refresh()


@action
def remove_model(caller: Caller, model_id: str, _values: Values) -> None:
    plan.remove(caller, Model, model_id)
    refresh()


@action
def plan_test(caller: Caller, model_id: str, values: Values) -> None:
    plan.add_test(caller, model_id, validated(runs.NewRun, values))
    refresh()


@action
def set_pass_marks(caller: Caller, test_id: str, values: Values) -> None:
    test = plan.get_test(caller, test_id)
    settings = {
        name: value
        for name, value in test.params.items()
        if name not in pass_marks.param_names(registry.find(test.study))
    }
    params = settings | param_fields.given(values.get("marks", {}))
    planned = {"study": test.study, "params": params, "data": test.data, "name": values.get("name")}
    plan.move(caller, test_id, values.get("model") or test.model_id)
    go(f"/reviews/{plan.change_test(caller, test_id, validated(runs.NewRun, planned)).review_id}/plan")


@action
def remove_test(caller: Caller, test_id: str, _values: Values) -> None:
    review_id = plan.get_test(caller, test_id).review_id
    plan.remove(caller, Test, test_id)
    go(f"/reviews/{review_id}/plan")


@action
def run_plan(caller: Caller, review_id: str, values: Values) -> None:
    plan.run_all(caller, review_id, param_fields.given(values.get("swap", {})))
    refresh()
