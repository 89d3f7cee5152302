"""One run: its progress, then its findings, charts, tables and provenance."""

from typing import Any

from dash import html

from app.dashboard import evidence, fitted_worlds, parts, progress, tables, variations
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import go, refresh
from app.render.cells import cell_text, is_said
from app.services import plan, reviews, runs, what_if
from app.services.access import Caller
from app.store.models import UNFINISHED, Run
from engine import Result, registry, wording
from engine.findings import lead
from engine.params import control_of


@page("/runs/<run_id>")
def result_page(caller: Caller, _query: Query, run_id: str) -> Page:
    run = runs.get(caller, run_id)
    above = [html.A("Runs", href="/runs"), f" · {run.name}"]
    again = f"/studies/{run.study}?like={run.id}"
    if run.state in UNFINISHED:
        return Page(run.name, "Runs", [parts.header("Working on it", above=above), _progress(run)])
    if run.state != "done":
        title, label = (
            ("There is a question to answer", "Answer it") if run.questions
            else ("This run did not finish", "Change the settings and run again")
        )  # fmt: skip
        message = run.questions[0]["text"] if run.questions else run.error or "It was cancelled."
        body = parts.empty(message, parts.link_button(label, again, primary=True))
        return Page(run.name, "Runs", [parts.header(title, above=above), body, _delete(run)])
    result = runs.result(caller, run_id)
    actions = [parts.link_button("Run again with changes", again)] if caller.is_analyst else []
    if run.study == fitted_worlds.STUDY:
        actions.append(parts.link_button("What if we are wrong?", f"/what-if?run={run.id}", primary=True))
    return Page(
        run.name,
        "Runs",
        [
            parts.header(
                html.Span(lead(result.findings).headline, id="result-headline", className="follows headline-of-page"),
                above=above,
                actions=actions,
            ),
            html.Div(
                [
                    *variations.controls(caller, run),
                    html.Div(variations.shown(run, result, {}), id="result", className="stack follows"),
                ],
                className="stack",
            ),
            parts.grid(
                [
                    html.Div(
                        [_tables(caller, run), _sharing(caller, run) if caller.is_analyst else None], className="stack"
                    ),
                    _provenance(run, result),
                ]
            ),
        ],
    )


def _progress(run: Run) -> html.Section:
    return parts.card(
        None,
        *progress.bar(runs=[run.id]),
        parts.muted("You can leave this page. The run goes on, and will be under Runs."),
        Form(cancel_run, run.id)(submit="Cancel the run", primary=False),
    )


def _tables(caller: Caller, run: Run) -> html.Section:
    origin = evidence.Origin(run.name, run.id)
    rows = [
        (origin.table_button(table.name, table.title), f"{table.rows:,}", tables.downloads(run.id, table.name))
        for table in runs.tables(caller, run.id)
    ]
    return parts.card("Tables of the stored run", parts.table("Tables", ["Table", "Rows", "Download"], rows))


def _provenance(run: Run, result: Result) -> html.Section:
    fields = registry.find(run.study).params.model_fields
    settings = [
        (fields[name].title or wording.sentence_case(name), cell_text(value, control_of(fields[name]).labels))
        for name, value in result.params.items()
        if name in fields and is_said(value)
    ]
    files = [
        fact
        for source in result.sources.values()
        for fact in (
            ("File", f"{source.name}, {wording.count(source.rows, 'row')}"),
            ("SHA-256", html.Code(source.sha256)),
            ("How it was read", " ".join(source.notes) or "As it stands."),
        )
    ]
    run_facts = [("Run", html.Code(run.id)), ("Started", f"{parts.when(run.created_at)}, by {run.author.name}"), *files]
    return parts.card(
        "Where this came from",
        parts.facts([*run_facts, ("Software", cell_text(result.versions))]),
        html.H3("Settings"),
        parts.facts(settings),
    )


def _sharing(caller: Caller, run: Run) -> html.Section:
    offers = Form(offer_to_viewers, run.id)
    study = registry.find(run.study)
    choices = [
        offers.ticks(
            param,
            f"{study.params.model_fields[param].title}: what else may viewers choose?",
            {name: name for name in what_if.choices(caller, run, param)},
            run.viewer_choices.get(param),
        )
        for param in study.live_columns
        if not run.is_erased
    ]
    return parts.card(
        "Show it to the board",
        _attaching(caller, run),
        parts.fold("Viewers' what-ifs", offers(*choices, submit="Save", primary=False)) if choices else None,
        _delete(run),
    )


def _attaching(caller: Caller, run: Run) -> Any:
    targets = {}
    for review in reviews.listed(caller):
        tests = [test for test in plan.tests(caller, review.id) if test.study == run.study]
        for model in plan.models(caller, review.id):
            own = [test for test in tests if test.model_id == model.id]
            if any(test.run_id == run.id for test in own):
                return html.P(
                    ["It tests “", model.name, "” in ", html.A(review.name, href=f"/reviews/{review.id}"), "."]
                )
            targets[f"model:{model.id}"] = f"{review.name}: {model.name}"
            targets |= {
                f"test:{test.id}": f"{review.name}: {model.name}, in place of “{test.name}”"
                for test in own
                if test.run_id
            }
    if not targets:
        return html.P(
            [
                "The board sees a run as a test of a model. ",
                html.A("Start a review, and list your models", href="/reviews"),
                ".",
            ]
        )
    form = Form(attach_run, run.id)
    return form(
        form.select("target", "Which model does it test?", targets, next(iter(targets))),
        submit="Attach it to the review",
    )


def _delete(run: Run) -> html.Details:
    return Form(delete_run, run.id).confirmed(
        "Delete this run",
        "This cannot be undone. Any review that holds it loses its findings, and records that you deleted it.",
    )


@action
def attach_run(caller: Caller, run_id: str, values: Values) -> None:
    kind, _, target = str(values.get("target")).partition(":")
    test = (plan.attach if kind == "test" else plan.attach_to_model)(caller, target, run_id)
    go(f"/reviews/{test.review_id}")


@action
def offer_to_viewers(caller: Caller, run_id: str, values: Values) -> html.Div:
    runs.offer_to_viewers(caller, run_id, values)
    return parts.notice("Saved.", "done")


@action
def cancel_run(caller: Caller, run_id: str, _values: Values) -> None:
    runs.cancel(caller, run_id)
    refresh()


@action
def delete_run(caller: Caller, run_id: str, _values: Values) -> None:
    runs.delete(caller, run_id)
    go("/runs")
