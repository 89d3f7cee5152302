"""The register of expert judgements and limitations."""

from typing import Any

from app.dashboard import parts, review_parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import refresh
from app.review.remarks import REGISTER, Judgement, NewJudgement
from app.services import dossiers, reviews
from app.services.access import Caller
from engine.params import validated


@page("/reviews/<review_id>/judgements")
def judgements_page(caller: Caller, _query: Query, review_id: str) -> Page:
    review, form = dossiers.gather(caller, review_id), Form(register_judgement, review_id)
    fields = form(
        form.radios("kind", "It is", REGISTER, "judgement"),
        form.text("what", "What was judged, or what the limit is", kind="lines"),
        form.text("by", "By whom"),
        form.text("why", "Why", kind="lines"),
        form.text(
            "beyond_tests",
            "What no statistical test can reach",
            help="Such as a committee's decision or a vendor's model. Optional.",
            kind="lines",
        ),
        submit="Add to the register",
    )
    return review_parts.review_page(
        review,
        "Judgements",
        "Where judgement stands in for data",
        parts.grid(_entry(caller, entry) for entry in review.judgements)
        if review.judgements
        else parts.empty("Nothing is in the register yet."),
        parts.card("Add an entry", fields) if caller.is_analyst else None,
        lead="Only a calibration that can be rerun by program can be tested. The rest is recorded here.",
    )


def _entry(caller: Caller, entry: Judgement) -> Any:
    facts = {REGISTER[entry.kind]: entry.by, "Why": entry.why, "Beyond any test": entry.beyond_tests}
    withdraw = Form(withdraw_judgement, entry.id).confirmed("Withdraw it", "The activity log keeps its words.")
    return parts.card(
        entry.what, parts.facts(fact for fact in facts.items() if fact[1]), withdraw if caller.is_analyst else None
    )


@action
def register_judgement(caller: Caller, review_id: str, values: Values) -> None:
    reviews.register(caller, review_id, validated(NewJudgement, values))
    refresh()


@action
def withdraw_judgement(caller: Caller, judgement_id: str, _values: Values) -> None:
    reviews.withdraw(caller, judgement_id)
    refresh()
