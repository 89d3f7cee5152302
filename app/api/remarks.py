"""Routes for what people say of a finding."""

from fastapi import APIRouter

from app.api.common import Calling, zoned
from app.review.remarks import Challenge, NewEstimate, NewOverride, NewResponse
from app.services import remarks

router = APIRouter(tags=["findings"])
FINDING = "/tests/{test_id}/findings/{finding_id}"


@router.put(f"{FINDING}/response", status_code=204)
def respond(caller: Calling, test_id: str, finding_id: str, response: NewResponse, to_related: bool = False) -> None:
    """With `to_related`, it also answers the test's other weaknesses that have no response, or had the same one."""
    remarks.respond(caller, test_id, finding_id, response, to_related=to_related)


@router.put(f"{FINDING}/amount", status_code=204)
def price(caller: Calling, test_id: str, finding_id: str, estimate: NewEstimate) -> None:
    remarks.price(caller, test_id, finding_id, estimate)


@router.delete(f"{FINDING}/amount", status_code=204)
def remove_price(caller: Calling, test_id: str, finding_id: str) -> None:
    remarks.price(caller, test_id, finding_id, None)


@router.put(f"{FINDING}/override", status_code=204)
def override(caller: Calling, test_id: str, finding_id: str, judged: NewOverride) -> None:
    remarks.override(caller, test_id, finding_id, judged)


@router.delete(f"{FINDING}/override", status_code=204)
def remove_override(caller: Calling, test_id: str, finding_id: str) -> None:
    remarks.override(caller, test_id, finding_id, None)


@router.post(f"{FINDING}/questions")
def ask(caller: Calling, test_id: str, finding_id: str, question: remarks.Words) -> Challenge:
    return zoned(Challenge.model_validate(remarks.ask(caller, test_id, finding_id, question), from_attributes=True))


@router.post("/questions/{question_id}/answer", status_code=204)
def answer(caller: Calling, question_id: str, words: remarks.Words) -> None:
    remarks.answer(caller, question_id, words)
