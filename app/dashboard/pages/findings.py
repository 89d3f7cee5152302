"""All of a review's findings, and what is being done about them."""

from datetime import date
from typing import Any

from dash import html

from app.dashboard import next_step, parts, review_parts
from app.dashboard.routes import Page, Query, page
from app.review import summary
from app.review.dossier import Dossier
from app.services import dossiers
from app.services.access import Caller
from engine import wording


@page("/reviews/<review_id>/findings")
def findings_page(caller: Caller, _query: Query, review_id: str) -> Page:
    review = dossiers.gather(caller, review_id)
    weak = review.weaknesses
    unanswered = sum(item.response is None for _, item in weak)
    title = wording.sentence_case(
        wording.count(len(weak), "finding is amber or red", "findings are amber or red", words=True)
    )
    if weak:
        title += (
            f", and {wording.spelt(unanswered)} still {'needs' if unanswered == 1 else 'need'} a response"
            if unanswered
            else ", and each has a response"
        )
    ranked = parts.card(None, review_parts.findings_table(review, weak)) if weak else None
    lead = (
        f"Above the limit of {review.limit} first, then those of unknown size, then the rest. Open one "
        "to see its evidence, or to ask about it."
    )
    cards = [ranked, _questions(review), _actions(review), _others(review)]
    return review_parts.review_page(review, "Findings", title, next_step.notice(caller, review), *cards, lead=lead)


def _questions(review: Dossier) -> Any:
    rows = [
        (
            [
                html.A(asked.text, href=review_parts.address(review, asked.test_id, asked.finding_id)),
                parts.muted(asked.asked_by),
            ],
            [html.P(asked.answer), parts.muted(asked.answered_by)]
            if asked.answer
            else html.Span("Open question", className="tag"),
        )
        for asked in review.challenges
    ]
    return (
        parts.card("Questions on the record", parts.table("Questions", ["Question", "Answer"], rows, "halves"))
        if rows
        else None
    )


def _actions(review: Dossier) -> Any:
    places = {test.id: review.place(test) for test in review.tests}
    rows = [
        (
            html.A(places[action.test_id], href=review_parts.address(review, action.test_id, action.finding_id)),
            action.response.words,
            action.response.standing(date.today()),
        )
        for action in summary.distinct_actions(review)
    ]
    return (
        parts.card("Open actions", parts.table("Open actions", ["Test", "Action", "Owner and date"], rows))
        if rows
        else None
    )


def _others(review: Dossier) -> Any:
    folds = []
    for test in review.tests:
        rows = [
            (
                review_parts.item_status(item),
                html.A(item.finding.headline, href=review_parts.address(review, test.id, item.finding.id)),
            )
            for item in test.items
            if not item.finding.is_weakness and not item.finding.for_comparison
        ]
        if rows:
            folds.append(
                parts.fold(
                    f"{review.place(test)} ({len(rows)})", parts.table(test.name, ["Status", "Finding"], rows, "runs")
                )
            )
    return parts.card("Passes, notes and checks that were not made", *folds) if folds else None
