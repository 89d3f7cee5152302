"""The board summary, which is the home page."""

from dash import html

from app.dashboard import evidence, parts
from app.dashboard.routes import Page, Query, page
from app.services import reviews, runs
from app.services.access import Caller
from engine import Finding, wording
from engine.findings import SEVERITY, lead

CHARTS = 4


@page("/", "/reviews/<review_id>")
def board_page(caller: Caller, _query: Query, review_id: str | None = None) -> Page:
    review = reviews.get(caller, review_id) if review_id else next(iter(reviews.listed(caller)), None)
    done = [run for run in reviews.runs_of(caller, review.id) if run.findings] if review else []
    if not review or not done:
        return Page("Board summary", "Board summary", _welcome(caller), review_id)
    leads = [(run, lead([Finding(**finding) for finding in run.findings])) for run in done]
    leads.sort(key=lambda pair: (not pair[1].is_weakness, -abs(pair[1].amount or 0), -SEVERITY[pair[1].status]))
    weak = sum(finding.is_weakness for _, finding in leads)
    rows = [
        (
            parts.status(finding),
            [html.A(finding.headline, href=f"/runs/{run.id}", className="strong"), parts.muted(run.name)],
            evidence.amount(finding, run.params) or "Not known",
        )
        for run, finding in leads
    ]
    results = [(run, runs.result(caller, run.id)) for run, _ in leads[:CHARTS]]
    edit = [parts.link_button("Runs and sharing", f"/reviews/{review.id}/plan")] if caller.is_analyst else []
    return Page(
        review.name,
        "Board summary",
        [
            parts.header(
                wording.sentence_case(
                    f"{wording.spelt(weak)} of {wording.count(len(leads), 'test', words=True)} found a weakness"
                ),
                above=review.name,
                actions=edit,
            ),
            parts.card(
                "What matters most, largest first", parts.table("Findings", ["Status", "Finding", "Effect"], rows)
            ),
            parts.grid(
                evidence.chart_card(result.charts[0], result.findings, evidence.Origin(run.name, run.id))
                for run, result in results
                if result.charts
            ),
        ],
        review.id,
    )


def _welcome(caller: Caller) -> list[object]:
    what_if = parts.link_button("Ask what if we are wrong", "/what-if")
    if not caller.is_analyst:
        message = "No results have been shared with you yet. Meanwhile, see how far a 1-in-200 estimate can be trusted."
        return [parts.header("Welcome to Tailwise"), parts.empty(message, what_if)]
    steps = [
        (
            "1. Upload a file",
            "A pension extract, a market history, or a proxy model's test results.",
            "Upload a file",
            "/data",
        ),
        ("2. Run a study", "Each one answers a question about a model, in plain words.", "Choose a study", "/studies"),
        (
            "3. Show the board",
            "Add the run to a review. Its findings then appear on this page.",
            "See the runs",
            "/runs",
        ),
    ]
    cards = [
        parts.card(title, html.P(text), parts.link_button(label, href, primary=not at))
        for at, (title, text, label, href) in enumerate(steps)
    ]
    return [
        parts.header(
            "Welcome to Tailwise", lead="Test your models, and show a board what the tests found.", actions=[what_if]
        ),
        parts.grid(cards, "small"),
    ]
