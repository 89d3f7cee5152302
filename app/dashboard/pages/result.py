"""One run: its progress, then its findings, charts, tables and provenance."""

from typing import Any

from dash import html

from app.dashboard import evidence, fitted_worlds, parts, progress, tables, variations
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import go, refresh
from app.render.cells import cell_text, settings
from app.services import plan, reviews, runs, what_if
from app.services.access import Caller
from app.store.models import UNFINISHED, Run, Test
from engine import InputError, Result, registry, wording
from engine.findings import lead
from engine.params import control_of


@page("/runs/<run_id>")
def result_page(caller: Caller, _query: Query, run_id: str) -> Page:
    run = runs.get(caller, run_id)
    above = [html.A("Runs", href="/runs"), f" · {run.name}"]
    test = plan.answered_by(caller, run.id) if caller.is_analyst else None
    # Running a test again must replace its result, not leave it behind.
    again = f"/studies/{run.study}?" + (f"test={test.id}" if test else f"like={run.id}")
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
    actions += fitted_worlds.buttons(run)
    return Page(
        run.name,
        "Runs",
        [
            parts.header(
                html.Span(lead(result.findings).headline, id="result-headline", className="follows headline-of-page"),
                above=above,
                actions=actions,
            ),
            _place(caller, run, test) if caller.is_analyst else None,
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
    files = [
        fact
        for source in result.sources.values()
        for fact in (
            ("File", f"{source.name}, {wording.count(source.rows, 'row')}"),
            ("SHA-256", html.Code(source.sha256)),
            ("How it was read", " ".join(source.notes) or "As it stands."),
        )
    ]
    chosen, fields = settings(run.study, result.params), registry.find(run.study).params.model_fields
    expert = [name for name in chosen if control_of(fields[name]).expert or control_of(fields[name]).hidden]
    run_facts = [("Run", html.Code(run.id)), ("Started", f"{parts.when(run.created_at)}, by {run.author.name}"), *files]
    return parts.card(
        "Where this came from",
        parts.facts([*run_facts, ("Software", cell_text(result.versions))]),
        html.H3("Settings"),
        parts.facts(said for name, said in chosen.items() if name not in expert),
        parts.fold("Expert settings and the seed", parts.facts(chosen[name] for name in expert)),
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
        "Manage this run",
        parts.fold("Viewers' what-ifs", offers(*choices, submit="Save", primary=False)) if choices else None,
        _delete(run),
    )


def _place(caller: Caller, run: Run, test: Test | None) -> Any:
    """Where the board will see this run or, if nowhere, the way to show it."""
    if test:
        review = reviews.get(caller, test.review_id)
        words = html.P(f"This is the result of “{test.name}” in {review.name}.")
        return parts.notice([words, parts.link_button("Back to the plan", f"/reviews/{review.id}/plan")], "aside")
    targets, likely = {}, []
    for review in reviews.listed(caller):
        tests = [test for test in plan.tests(caller, review.id) if test.study == run.study]
        for model in plan.models(caller, review.id):
            targets[f"model:{model.id}"] = f"{review.name}: {model.name}"
            for own in (test for test in tests if test.model_id == model.id):
                how = "in place of the result of" if own.run_id else "as"
                targets[f"test:{own.id}"] = f"{review.name}: {model.name}, {how} “{own.name}”"
                likely.append(f"test:{own.id}")
    if not targets:
        start = html.A("Start a review, and list your models", href="/reviews")
        return parts.notice(html.P(["The board sees a run as a test of a model. ", start, "."]), "aside")
    form, unpriced = Form(attach_run, run.id), not (run.params["currency"] and run.params["scale"])
    attaching = form(
        form.select("target", "Which model does it test?", targets, next(iter(likely), None)),
        parts.muted("It has no currency and unit, so its findings have no amounts. Run it again to give them.")
        if unpriced and run.data.get(str(registry.find(run.study).money_in))
        else None,
        submit="Attach it to the review",
    )
    return parts.card(None, parts.fold("This run is in no review. Show it to the board", attaching))


def _delete(run: Run) -> html.Details:
    return Form(delete_run, run.id).confirmed(
        "Delete this run",
        "This cannot be undone. Any review that holds it loses its findings, and records that you deleted it.",
    )


@action
def attach_run(caller: Caller, run_id: str, values: Values) -> None:
    if not values.get("target"):
        raise InputError("Choose the model that it tests.")
    kind, _, target = str(values["target"]).partition(":")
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
