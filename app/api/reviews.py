"""Routes for reviews."""

from fastapi import APIRouter

from app.api.common import Calling, Reply, Time
from app.services import accounts, reviews
from app.store.models import Role

router = APIRouter(tags=["reviews"])


class AccountReply(Reply):
    id: str
    name: str
    role: Role


class ReviewReply(Reply):
    id: str
    name: str
    viewers: list[AccountReply]
    created_at: Time


@router.get("/accounts")
def list_accounts(caller: Calling) -> list[AccountReply]:
    return [AccountReply.model_validate(account) for account in accounts.listed(caller)]


@router.get("/reviews")
def list_reviews(caller: Calling) -> list[ReviewReply]:
    return [ReviewReply.model_validate(review) for review in reviews.listed(caller)]


@router.post("/reviews")
def create_review(caller: Calling, details: reviews.ReviewDetails) -> ReviewReply:
    return ReviewReply.model_validate(reviews.save(caller, details))


@router.put("/reviews/{review_id}")
def change_review(caller: Calling, review_id: str, details: reviews.ReviewDetails) -> ReviewReply:
    return ReviewReply.model_validate(reviews.save(caller, details, review_id))


@router.delete("/reviews/{review_id}", status_code=204)
def delete_review(caller: Calling, review_id: str) -> None:
    reviews.delete(caller, review_id)
