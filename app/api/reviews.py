"""Routes for reviews."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query

from app.api.common import Calling, Reply, Time, zoned
from app.review.dossier import Dossier, Tried
from app.review.remarks import Judgement, NewJudgement
from app.review.summary import summarise
from app.services import accounts, activity, dossiers, reviews
from app.store.models import Role

router = APIRouter(tags=["reviews"])


class AccountReply(Reply):
    id: str
    name: str
    role: Role


class ReviewReply(Reply):
    id: str
    name: str
    firm: str | None
    valuation_date: date
    currency: str
    scale: int
    materiality: float
    headline: str | None
    previous_id: str | None
    revision: int
    is_submitted: bool
    viewers: list[AccountReply]
    created_at: Time


class Weakness(Reply):
    test_id: str
    finding_id: str
    status: str
    headline: str
    amount: float | None
    material: bool


class SummaryReply(Reply):
    headline: str
    drafted: str | None
    caution: str | None
    weaknesses: list[Weakness]
    loosened: list[str]
    changed: list[str]
    decisions: list[str]
    not_tested: list[str]


class ActivityReply(Reply):
    at: Time
    who: str
    what: str
    review_id: str | None


@router.get("/accounts")
def list_accounts(caller: Calling) -> list[AccountReply]:
    return [AccountReply.model_validate(account) for account in accounts.listed(caller)]


@router.get("/activity")
def list_activity(
    caller: Calling,
    review: str | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 200,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> list[ActivityReply]:
    """Newest first. Viewers must name a review."""
    return [ActivityReply.model_validate(entry) for entry in activity.listed(caller, review, limit, offset)]


@router.get("/reviews")
def list_reviews(caller: Calling) -> list[ReviewReply]:
    return [ReviewReply.model_validate(review) for review in reviews.listed(caller)]


@router.post("/reviews")
def create_review(caller: Calling, details: reviews.ReviewDetails) -> ReviewReply:
    return ReviewReply.model_validate(reviews.create(caller, details))


@router.get("/reviews/{review_id}")
def get_review(caller: Calling, review_id: str) -> Dossier:
    """Its models, tests, findings, responses, questions and register, and what has moved."""
    return zoned(dossiers.gather(caller, review_id))


@router.get("/reviews/{review_id}/summary")
def get_summary(caller: Calling, review_id: str) -> SummaryReply:
    """The board summary's words, with every weakness in rank order."""
    review = dossiers.gather(caller, review_id)
    weaknesses = [
        {"test_id": test.id, "finding_id": item.finding.id, **vars(item.finding), **vars(item)}
        for test, item in review.weaknesses
    ]
    return SummaryReply.model_validate(vars(summarise(review)) | {"weaknesses": weaknesses})


@router.get("/reviews/{review_id}/runs")
def list_everything_tried(caller: Calling, review_id: str) -> list[Tried]:
    """Every run on the review's data: attached, replaced, unattached or deleted."""
    return zoned(dossiers.everything_tried(caller, review_id))


@router.put("/reviews/{review_id}")
def change_review(caller: Calling, review_id: str, details: reviews.ReviewDetails) -> ReviewReply:
    return ReviewReply.model_validate(reviews.change(caller, review_id, details))


@router.put("/reviews/{review_id}/viewers")
def share_review(caller: Calling, review_id: str, account_ids: list[str]) -> ReviewReply:
    return ReviewReply.model_validate(reviews.share(caller, review_id, account_ids))


@router.post("/reviews/{review_id}/roll-forward")
def roll_forward(caller: Calling, review_id: str, following: reviews.NextReview) -> ReviewReply:
    return ReviewReply.model_validate(reviews.roll_forward(caller, review_id, following))


@router.delete("/reviews/{review_id}", status_code=204)
def delete_review(caller: Calling, review_id: str) -> None:
    reviews.delete(caller, review_id)


@router.post("/reviews/{review_id}/judgements")
def register_judgement(caller: Calling, review_id: str, entry: NewJudgement) -> Judgement:
    return Judgement.model_validate(reviews.register(caller, review_id, entry), from_attributes=True)


@router.delete("/judgements/{judgement_id}", status_code=204)
def withdraw_judgement(caller: Calling, judgement_id: str) -> None:
    reviews.withdraw(caller, judgement_id)
