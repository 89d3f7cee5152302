"""The board summary, which is the home page."""

from typing import Any

from dash import html

from app.dashboard import evidence, next_step, parts, review_parts
from app.dashboard.routes import Page, Query, page
from app.review import summary
from app.review.dossier import Dossier, Item, Model, Test
from app.services import dossiers, packs, reviews, runs
from app.services.access import Caller
from app.store.models import Review
from engine import wording
from engine.findings import USES

CHARTS, LINES = 4, 4


@page("/", "/reviews/<review_id>")
def board_page(caller: Caller, _query: Query, review_id: str | None = None) -> Page:
    stored = reviews.get(caller, review_id) if review_id else next(iter(reviews.listed(caller)), None)
    if stored is None:
        return Page("Board summary", "Board summary", _welcome(caller))
    review = dossiers.gather(caller, stored.id)
    said, base = summary.summarise(review), f"/reviews/{review.id}"
    standing, pack = _standing(caller, stored)
    above = " · ".join(
        filter(None, [review.firm, review.name, f"at {wording.full_date(review.valuation_date)}", standing])
    )
    compare = [parts.link_button("What changed", f"{base}/changes")] * bool(review.last_year)
    drafted = f"As drafted from the findings: {said.drafted}." if said.drafted else None
    content: list[Any] = [
        parts.header(parts.glossed(said.headline), above=above, lead=drafted, actions=[*compare, *pack])
    ]
    if not review.models:
        content.append(
            parts.empty(
                "This review lists no models yet.", parts.link_button("Go to the plan", f"{base}/plan", primary=True)
            )
        )
        return Page(review.name, "Board summary", content, review.id)
    lists = [
        _list("What we are asked to decide", said.decisions, "Nothing is put to the board."),
        _list("What changed", said.changed, summary.unchanged(review)),
        _list("What was not tested", said.not_tested, summary.ALL_RUN),
    ]
    largest = parts.card(
        "What matters most, largest first",
        review_parts.findings_table(review, said.largest, leads=True),
        parts.muted(
            html.A(
                f"All {wording.count(len(review.weaknesses), 'amber or red finding', 'amber and red findings')}",
                href=f"{base}/findings",
            )
        ),
    )
    return Page(
        review.name,
        "Board summary",
        [
            *content,
            next_step.notice(caller, review),
            parts.notice(said.caution, "caution") if said.caution else None,
            html.Section(
                [
                    html.H2("Can we rely on each model, and for what?"),
                    parts.grid(map(_reliance, review.models), "small"),
                ],
                className="stack reliance",
            ),
            largest if said.largest else None,
            *review_parts.loosened(said.loosened),
            parts.grid(lists, "thirds"),
            parts.grid(filter(None, (_chart(caller, review, test, item) for test, item in review.leads[:CHARTS]))),
        ],
        review.id,
    )


def _standing(caller: Caller, review: Review) -> tuple[str, list[Any]]:
    """Whether this page is what was signed, and the buttons for its PDFs."""
    latest = next(iter(packs.listed(caller, review.id)), None)
    draft = parts.link_button("Draft pack (PDF)", f"/api/reviews/{review.id}/draft/pdf", primary=latest is None)
    if latest is None:
        return "Draft", [draft]
    signed = parts.link_button("Board pack (PDF)", f"/api/packs/{latest.id}/pdf", primary=True)
    if latest.revision == review.revision:
        return f"Signed, version {latest.number}", [signed]
    return f"Changed since version {latest.number} was signed", [draft, signed]


def _reliance(model: Model) -> html.Section:
    uses = [
        html.Div([html.Span(USES[part.use]), html.Div(review_parts.status(part.word, part.judged))])
        for part in model.reliance
    ]
    return html.Section([html.H3(model.name), *uses], className="card")


def _list(title: str, lines: list[str], otherwise: str) -> html.Section:
    rest = lines[LINES:] if len(lines) > LINES + 1 else []
    more = parts.fold(f"{len(rest)} more", parts.bullets(rest, "")) if rest else None
    return parts.card(title, parts.bullets(lines[: len(lines) - len(rest)], otherwise), more)


def _chart(caller: Caller, review: Dossier, test: Test, item: Item) -> html.Section | None:
    result = runs.result(caller, test.result_id)
    for chart in summary.evidence(item.finding, result.charts)[:1]:
        # The board gets the main panel; the run's own page has the rest.
        main = chart.model_copy(update={"panels": chart.panels[:1]})
        return evidence.chart_card(main, result.findings, evidence.Origin(review.place(test), test.result_id))
    return None


def _welcome(caller: Caller) -> list[object]:
    what_if = parts.link_button("Ask what if we are wrong", "/what-if")
    if not caller.is_analyst:
        message = "No results have been shared with you yet. Meanwhile, see how far a 1-in-200 estimate can be trusted."
        return [parts.header("Welcome to Tailwise"), parts.empty(message, what_if)]
    steps = [
        (
            "1. Plan",
            "Start a review, list your models, and choose their tests before you see results.",
            "Start a review",
            "/reviews",
        ),
        (
            "2. Bring your files",
            "Losses, a pension extract, a capital model or a claims triangle, as you keep them.",
            "Upload a file",
            "/data",
        ),
        (
            "3. Test",
            "Each study answers a question in plain words. Its findings then appear here.",
            "Choose a study",
            "/studies",
        ),
    ]
    cards = [
        parts.card(title, html.P(text), parts.link_button(label, href, primary=not at))
        for at, (title, text, label, href) in enumerate(steps)
    ]
    lead = "Test your models, and show a board what the tests found."
    return [parts.header("Welcome to Tailwise", lead=lead, actions=[what_if]), parts.grid(cards, "small")]
