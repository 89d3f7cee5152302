"""Routes for a review's models and tests."""

from typing import Any

from fastapi import APIRouter
from pydantic import Field

from app.api.common import Calling, Reply
from app.services import plan, runs
from app.shapes import Shape
from app.store.models import Model, Test

router = APIRouter(tags=["plan"])


class ModelReply(Reply):
    id: str
    name: str
    owner: str
    uses: list[str]


class TestReply(Reply):
    id: str
    model_id: str
    name: str
    study: str
    params: dict[str, Any]
    data: dict[str, str]
    planned: bool
    run_id: str | None
    problem: str | None


class Attachment(Shape):
    run: str


class Rerun(Shape):
    swap: dict[str, str] = Field({}, description="{old dataset id: new dataset id}.")


@router.post("/reviews/{review_id}/models")
def add_model(caller: Calling, review_id: str, details: plan.ModelDetails) -> ModelReply:
    return ModelReply.model_validate(plan.add_model(caller, review_id, details))


@router.put("/models/{model_id}")
def change_model(caller: Calling, model_id: str, details: plan.ModelDetails) -> ModelReply:
    return ModelReply.model_validate(plan.change_model(caller, model_id, details))


@router.delete("/models/{model_id}", status_code=204)
def remove_model(caller: Calling, model_id: str) -> None:
    plan.remove(caller, Model, model_id)


@router.post("/models/{model_id}/tests")
def plan_test(caller: Calling, model_id: str, planned: runs.NewRun) -> TestReply:
    """The body is a run's. Its `params` hold the pass marks, and its data can come later."""
    return TestReply.model_validate(plan.add_test(caller, model_id, planned))


@router.post("/models/{model_id}/runs")
def attach_to_model(caller: Calling, model_id: str, attachment: Attachment) -> TestReply:
    """The run answers the model's first open test of that study, or else becomes a test that was not planned."""
    return TestReply.model_validate(plan.attach_to_model(caller, model_id, attachment.run))


@router.put("/tests/{test_id}")
def change_test(caller: Calling, test_id: str, planned: runs.NewRun) -> TestReply:
    return TestReply.model_validate(plan.change_test(caller, test_id, planned))


@router.put("/tests/{test_id}/run")
def attach_to_test(caller: Calling, test_id: str, attachment: Attachment) -> TestReply:
    return TestReply.model_validate(plan.attach(caller, test_id, attachment.run))


@router.delete("/tests/{test_id}", status_code=204)
def remove_test(caller: Calling, test_id: str) -> None:
    plan.remove(caller, Test, test_id)


@router.post("/reviews/{review_id}/run")
def run_plan(caller: Calling, review_id: str, rerun: Rerun | None = None) -> list[TestReply]:
    """Start every test. One that cannot start has a `problem`."""
    return [TestReply.model_validate(test) for test in plan.run_all(caller, review_id, rerun.swap if rerun else {})]
