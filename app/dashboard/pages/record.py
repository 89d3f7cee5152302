"""For a supervisor: what changed, everything that was tried, and who did what."""

from typing import Any

from dash import html

from app.dashboard import parts, review_parts
from app.dashboard.pages.runs import runs_table
from app.dashboard.routes import Page, Query, offset_in, page
from app.review import summary
from app.review.dossier import Comparison, Dossier, Test
from app.services import activity, dossiers, runs
from app.services.access import Caller

PAGE_LENGTH = 100


@page("/reviews/<review_id>/changes")
def changes_page(caller: Caller, _query: Query, review_id: str) -> Page:
    review = dossiers.gather(caller, review_id)
    said = summary.summarise(review)
    comparisons = [
        (test, compared, since)
        for test in review.tests
        for compared, since in (
            (test.since_last_year, f"since {review.last_year}"),
            (test.since_last_run, "since its previous run in this review"),
        )
        if compared
    ]
    moved_first = sorted(comparisons, key=lambda comparison: not comparison[1].moves)
    return review_parts.review_page(
        review,
        "The record",
        f"What changed since {review.last_year}" if review.last_year else "What changed",
        *review_parts.loosened(said.loosened),
        parts.card(
            "In brief",
            parts.bullets(said.changed, summary.unchanged(review)),
            None if said.loosened else parts.muted(summary.NONE_LOOSER),
        ),
        *(_moved(review, *comparison) for comparison in moved_first),
    )


def _moved(review: Dossier, test: Test, compared: Comparison, since: str) -> Any:
    def state(word: str, amount: float | None) -> list[Any]:
        return [parts.pill(word), html.P(review.money(amount)) if amount is not None else None]

    rows = [
        (state(move.before, move.amount_before), state(move.after, move.amount_after), parts.glossed(move.headline))
        for move in compared.moves
    ]
    return parts.card(
        f"{review.place(test)}, {since}",
        parts.muted(summary.what_differed(compared.causes)),
        parts.table(test.name, ["Before", "Now", "Finding"], rows, "moves") if rows else html.P("No finding moved."),
    )


@page("/reviews/<review_id>/record")
def record_page(caller: Caller, query: Query, review_id: str) -> Page:
    review, tried = dossiers.gather(caller, review_id), dossiers.everything_tried(caller, review_id)
    listed = runs_table(tried, {run.id for run in runs.listed(caller)}) if tried else html.P("There is none yet.")
    return review_parts.review_page(
        review,
        "The record",
        "Everything that was tried, and who did what",
        parts.card("Every run on this review's data", parts.muted("Chosen or not, and deleted ones too."), listed),
        _log(caller, query, review_id, f"/reviews/{review_id}/record"),
        actions=[parts.link_button("What changed", f"/reviews/{review_id}/changes")],
    )


@page("/activity")
def activity_page(caller: Caller, query: Query) -> Page:
    return Page("Activity", "Reviews", [parts.header("Who did what"), _log(caller, query, None, "/activity")])


def _log(caller: Caller, query: Query, review_id: str | None, path: str) -> Any:
    offset = offset_in(query)
    entries = activity.listed(caller, review_id, PAGE_LENGTH + 1, offset)
    rows = [
        (html.Span(parts.when(entry.at), className="nowrap"), entry.who, entry.what) for entry in entries[:PAGE_LENGTH]
    ]
    older = html.A("Older entries", href=f"{path}?from={offset + PAGE_LENGTH}") if entries[PAGE_LENGTH:] else None
    return parts.card(
        "Activity log",
        parts.muted("Entries are only ever added."),
        parts.table("Activity", ["When", "Who", "What"], rows, "log"),
        older,
    )
