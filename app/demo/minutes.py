"""What Example Life's people made of the findings."""

from datetime import date
from typing import Any

from app.review.remarks import NewJudgement, NewResponse
from app.services import dossiers, remarks, reviews
from app.services.access import Caller

REGISTER = (
    NewJudgement(
        what="The correlation between shares and credit is set at 50%.",
        by="Capital committee",
        why="It lies between the long-run figure and that of the worst years.",
    ),
    NewJudgement(
        kind="limitation",
        what="Pandemic and terrorism losses come from a vendor's model.",
        by="Chief risk officer",
        why="We have too few events of our own to calibrate one.",
        beyond_tests="How the vendor calibrated the catastrophe model. We cannot rerun it.",
    ),
)


def last_year(head: Caller, review_id: str, year: int) -> None:
    for entry in REGISTER:
        reviews.register(head, review_id, entry)
    responses = {
        "Shares and credit": _response("fix", "Build and test a t copula.", "Head of capital", date(year + 1, 9, 30)),
        "1-in-200 promise": _response(
            "capital", "Load the estimate until the method is replaced.", "Chief risk officer", date(year + 2, 6, 30)
        ),
    }
    _respond(head, review_id, responses)


def this_year(head: Caller, director: Caller, review_id: str, year: int) -> None:
    responses = {
        "Proxy fit": _response(
            "fix",
            "Refit with the missing term; hold extra capital until then.",
            "Head of capital",
            date(year + 1, 3, 31),
            decision="Approve extra capital to cover the proxy's error until it is refitted.",
        ),
        "Annuity data": _response(
            "restrict",
            "No new pricing on this basis until a corrected extract arrives.",
            "Head of longevity",
            date(year + 1, 2, 28),
            decision="Confirm the pause on annuity repricing.",
        ),
    }
    leads = _respond(head, review_id, responses)
    asked = remarks.ask(
        director, *leads["Proxy fit"], remarks.Words(text="Were the monthly solvency reports wrong too?")
    )
    reply = "Their month-to-month movements hold: the proxy passes for everyday changes. The SCR in them was too low."
    remarks.answer(head, asked.id, remarks.Words(text=reply))
    remarks.ask(
        director,
        *leads["Shares and credit"],
        remarks.Words(text="This action was due in September. What is holding it up?"),
    )


def _response(kind: Any, reason: str, owner: str, due: date, decision: str | None = None) -> NewResponse:
    return NewResponse(kind=kind, reason=reason, owner=owner, due=due, decision=decision)


def _respond(head: Caller, review_id: str, responses: dict[str, NewResponse]) -> dict[str, tuple[str, str]]:
    """Answer each test's weaknesses, and return where each test's lead finding is."""
    leads = {}
    for test, lead in dossiers.gather(head, review_id).leads:
        leads[test.name] = (test.id, lead.finding.id)
        if test.name in responses:
            remarks.respond(head, *leads[test.name], responses[test.name], to_related=True)
    return leads
