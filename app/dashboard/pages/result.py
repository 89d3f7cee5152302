"""One run: its progress, then its findings, charts, tables and provenance."""

from typing import Any

from dash import Input, Output, State, callback, dcc, html

from app.dashboard import evidence, parts, tables, variations
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import CALLER, go, refresh
from app.render.cells import cell_text, is_said
from app.services import reviews, runs, what_if
from app.services.access import Caller
from app.store.models import UNFINISHED, Run
from engine import Result, registry, wording
from engine.findings import lead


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
    return Page(
        run.name,
        "Runs",
        [
            parts.header(lead(result.findings).headline, above=above, actions=actions),
            html.Div(
                [
                    *variations.controls(caller, run),
                    html.Div(variations.shown(run, result, {}), id="result", className="stack"),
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
        html.Progress(id="progress-bar", max=1, **parts.aria(label="Progress")),
        html.P("Starting…", id="progress-words", role="status"),
        parts.muted("You can leave this page. The run goes on, and will be under Runs."),
        Form(cancel_run, run.id)(submit="Cancel the run", primary=False),
        dcc.Interval(id="progress-clock", interval=250),
        dcc.Store(id="progress-run", data=run.id),
    )


@callback(
    Output("progress-bar", "value"),
    Output("progress-words", "children"),
    Output("progress-clock", "disabled"),
    Input("progress-clock", "n_intervals"),
    State("progress-run", "data"),
    running=[(Output("progress-clock", "max_intervals"), 0, -1)],
)
def follow_progress(_ticks: int | None, run_id: str) -> tuple[Any, ...]:
    run = runs.get(CALLER.get(), run_id)
    if run.state not in UNFINISHED:
        refresh()
        return "1", "Finished.", True
    # In tens, since each change is read aloud to those who use a screen reader.
    words = "Waiting for its turn…" if run.state == "queued" else f"Running: {run.progress // 0.1 * 10:.0f}% done."
    return str(run.progress), words, False


def _tables(caller: Caller, run: Run) -> html.Section:
    origin = evidence.Origin(run.name, run.id)
    rows = [
        (origin.table_button(table.name, table.title), f"{table.rows:,}", tables.downloads(run.id, table.name))
        for table in runs.tables(caller, run.id)
    ]
    return parts.card("Tables", parts.table("Tables", ["Table", "Rows", "Download"], rows))


def _provenance(run: Run, result: Result) -> html.Section:
    fields = registry.find(run.study).params.model_fields
    settings = [
        (fields[name].title or name if name in fields else name, cell_text(value))
        for name, value in result.params.items()
        if is_said(value)
    ]
    files = [
        fact
        for source in result.sources.values()
        for fact in (
            ("File", f"{source.name}, {wording.count(source.rows, 'row')}"),
            ("SHA-256", html.Code(source.sha256)),
            ("How it was read", " ".join(source.notes)),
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
    form, offers = Form(add_to_review, run.id), Form(offer_to_viewers, run.id)
    study = registry.find(run.study)
    choices = [
        offers.ticks(
            param,
            f"{study.params.model_fields[param].title}: what else may viewers choose?",
            {name: name for name in what_if.choices(caller, run, param)},
            run.viewer_choices.get(param),
        )
        for param in study.live_columns
    ]
    listed = {review.id: review.name for review in reviews.listed(caller)}
    target = (
        form.select("review", "Review", listed, next(iter(listed)))
        if listed
        else form.text("name", "Name a first review", "Year-end review")
    )
    return parts.card(
        "Show it to the board",
        form(target, submit="Add to the review"),
        parts.fold("Viewers' what-ifs", offers(*choices, submit="Save", primary=False)) if choices else None,
        _delete(run),
    )


def _delete(run: Run) -> html.Details:
    return Form(delete_run, run.id).confirmed("Delete this run", "This cannot be undone.")


@action
def add_to_review(caller: Caller, run_id: str, values: Values) -> None:
    go(f"/reviews/{reviews.add_run(caller, run_id, values.get('review'), values.get('name')).id}")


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
