"""The list of runs."""

from collections.abc import Container, Iterable

from dash import html

from app.dashboard import parts
from app.dashboard.routes import Page, Query, offset_in, page
from app.review.dossier import Tried
from app.services import dossiers, runs
from app.services.access import Caller
from engine import wording

PAGE_LENGTH = 50


@page("/runs")
def runs_page(caller: Caller, query: Query) -> Page:
    offset = offset_in(query)
    listed = runs.listed(caller, PAGE_LENGTH + 1, offset)
    start = [parts.link_button("Run a study", "/studies", primary=True)] if caller.is_analyst else []
    if listed:
        older = html.A("Older runs", href=f"/runs?from={offset + PAGE_LENGTH}") if listed[PAGE_LENGTH:] else None
        body = parts.card(
            None,
            runs_table((dossiers.tried(run, "") for run in listed[:PAGE_LENGTH]), [run.id for run in listed]),
            older,
        )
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


def runs_table(listed: Iterable[Tried], opens: Container[str]) -> html.Div:
    """A run links to its page if its id is in `opens`."""
    rows = (
        (
            parts.pill(run.word),
            [
                html.A(run.name, href=f"/runs/{run.id}", className="strong")
                if run.id in opens
                else html.Strong(run.name),
                html.Span(run.standing, className="tag") if run.standing else None,
                parts.muted(run.headline),
                parts.muted(f"It differs from the review's run in {wording.listing(run.differs)}.")
                if run.differs
                else None,
            ],
            [html.Span(parts.when(run.at), className="nowrap"), parts.muted(run.by)],
        )
        for run in listed
    )
    return parts.table("Runs", ["Status", "Run", "Started"], rows, "runs")
