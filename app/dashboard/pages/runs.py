"""The list of runs."""

from typing import Any

from dash import html

from app.dashboard import parts
from app.dashboard.routes import Page, Query, page
from app.services import runs
from app.services.access import Caller
from app.store.models import Run
from engine import Finding
from engine.findings import lead

PAGE_LENGTH = 50


@page("/runs")
def runs_page(caller: Caller, query: Query) -> Page:
    offset = int(query["from"][:9]) if query.get("from", "").isdecimal() else 0
    listed = runs.listed(caller, PAGE_LENGTH + 1, offset)
    start = [parts.link_button("Run a study", "/studies", primary=True)] if caller.is_analyst else []
    if listed:
        older = html.A("Older runs", href=f"/runs?from={offset + PAGE_LENGTH}") if listed[PAGE_LENGTH:] else None
        body = parts.card(None, runs_table(listed[:PAGE_LENGTH]), older)
    elif caller.is_analyst:
        body = parts.empty(
            "No study has been run yet. Upload a file, or choose a study that needs none.",
            parts.link_button("Upload a file", "/data"),
        )
    else:
        body = parts.empty("No runs have been shared with you yet. Ask the analyst who prepares the review.")
    return Page(
        "Runs",
        "Runs",
        [parts.header("Runs", lead="Each run is kept as it finished, and is never edited.", actions=start), body],
    )


def runs_table(listed: Any) -> html.Div:
    return parts.table("Runs", ["Status", "Run", "Started"], map(_row, listed), "runs")


def _row(run: Run) -> tuple[Any, ...]:
    finding = lead([Finding(**finding) for finding in run.findings]) if run.findings else None
    return (
        parts.status(finding) if finding else parts.pill(run.state.capitalize()),
        [
            html.A(run.name, href=f"/runs/{run.id}", className="strong"),
            parts.muted(finding.headline) if finding else None,
        ],
        [html.Span(parts.when(run.created_at), className="nowrap"), parts.muted(run.author.name)],
    )
