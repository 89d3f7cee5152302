"""The pieces that a review's pages share."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from dash import html

from app.dashboard import parts
from app.dashboard.routes import Page
from app.review import summary
from app.review.dossier import Dossier, Item, Test
from engine.result import status_word


def review_page(
    review: Dossier, section: str, title: Any, *content: Any, lead: Any = None, actions: Sequence[Any] = ()
) -> Page:
    above = [html.A(review.name, href=f"/reviews/{review.id}"), f" · {section}"]
    header = parts.header(title, above=above, lead=lead, actions=actions)
    return Page(f"{section} · {review.name}", section, [header, *content], review.id)


def address(review: Dossier, test_id: str, finding_id: str) -> str:
    return f"/reviews/{review.id}/findings/{test_id}/{finding_id}"


def status(word: str, judged: str | None) -> list[Any]:
    """An override sits beside the computed status."""
    return [parts.pill(word), html.P(f"Judged {judged.lower()}", className="muted judged") if judged else None]


def item_status(item: Item) -> list[Any]:
    return status(status_word(item.finding), item.override.status if item.override else None)


def loosened(sentences: Iterable[str]) -> list[Any]:
    return [parts.notice(html.P([html.Strong("▲ Looser pass mark. "), sentence]), "caution") for sentence in sentences]


def findings_table(review: Dossier, pairs: Iterable[tuple[Test, Item]], *, leads: bool = False) -> html.Div:
    """With `leads`, each row speaks for its whole test."""
    headings = ["Status", "Finding", "Effect", "Response", *["Since last time"] * bool(review.last_year)]
    open_questions = [(asked.test_id, asked.finding_id) for asked in review.challenges if asked.answer is None]
    rows = []
    for test, item in pairs:
        finding, response = item.finding, item.response
        headline = html.A(finding.headline, href=address(review, test.id, finding.id), className="strong opens")
        asked = html.Span("Open question", className="tag") if (test.id, finding.id) in open_questions else None
        size = (
            "Estimated"
            if item.estimate
            else "Within the limit"
            if item.amount is not None and not item.material
            else None
        )
        row = [
            item_status(item),
            [headline, parts.muted(review.place(test), summary.related(test) * leads, asked)],
            [html.P(review.money(item.amount), className="strong nowrap"), parts.muted(size) if size else None],
            [html.P(response.words), parts.muted(summary.response_note(item, date.today()))]
            if response
            else parts.muted("None yet"),
            parts.muted(item.since),
        ]
        rows.append(row[: len(headings)])
    return parts.table("Findings", headings, rows, "ranked")
