"""Reviews: starting one, sharing it, and rolling it forward."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field
from sqlalchemy import delete as delete_rows
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.review.remarks import NewJudgement, Response
from app.services import activity
from app.services.access import Caller, Conflict, find, needs, visible
from app.shapes import Day, Money, Name, Shape
from app.store.models import Account, Base, Challenge, Judgement, Model, Remark, Review, Test, new_id
from engine import wording
from engine.params import Currency, Scale


class NextReview(Shape):
    name: Name
    valuation_date: Day


class ReviewDetails(NextReview):
    firm: Name | None = None
    currency: Currency
    scale: Scale = Field(description="The unit of the materiality limit and of amounts that analysts enter.")
    materiality: Money
    headline: Name | None = Field(None, description="Replaces the one drafted from the findings.")


@needs("analyst")
def create(caller: Caller, details: ReviewDetails) -> Review:
    review = Review(id=new_id(), **details.model_dump())
    with caller.site.sessions.begin() as db:
        db.add(review)
        activity.record(db, caller, f"Started the review “{review.name}”", review.id)
    return get(caller, review.id)


@needs("analyst")
def change(caller: Caller, review_id: str, details: ReviewDetails) -> Review:
    with caller.site.sessions.begin() as db:
        review = find(db, caller, Review, review_id)
        changes = {name: value for name, value in details if value != getattr(review, name)}
        priced = select(Remark).join(Test).where(Test.review_id == review_id, Remark.estimate.is_not(None))
        if changes.keys() & {"currency", "scale"} and db.scalar(priced):
            raise Conflict("Amounts have been entered in this currency and unit. Remove them before changing either.")
        for name, value in changes.items():
            what = f"Changed the {name.replace('_', ' ')} from {_said(getattr(review, name))} to {_said(value)}"
            setattr(review, name, value)
            activity.record_change(db, caller, what, review_id)
    return get(caller, review_id)


@needs("analyst")
def share(caller: Caller, review_id: str, account_ids: Sequence[str]) -> Review:
    with caller.site.sessions.begin() as db:
        viewers = [find(db, caller, Account, account_id) for account_id in dict.fromkeys(account_ids)]
        find(db, caller, Review, review_id).viewers = viewers
        activity.record(db, caller, f"Shared it with {wording.listing(v.name for v in viewers) or 'nobody'}", review_id)
    return get(caller, review_id)


@needs("viewer")
def listed(caller: Caller) -> Sequence[Review]:
    """Latest first."""
    wanted = select(Review).where(visible(caller, Review))
    with caller.site.sessions() as db:
        return db.scalars(wanted.order_by(Review.valuation_date.desc(), Review.created_at.desc())).all()


@needs("viewer")
def get(caller: Caller, review_id: str) -> Review:
    with caller.site.sessions() as db:
        return find(db, caller, Review, review_id)


@needs("analyst")
def delete(caller: Caller, review_id: str) -> None:
    try:
        with caller.site.sessions.begin() as db:
            review = find(db, caller, Review, review_id)
            if db.scalar(select(Challenge).filter_by(review_id=review_id)):
                raise Conflict("A review with a question on its record cannot be deleted.")
            activity.record(db, caller, f"Deleted the review “{review.name}”", review_id)
            db.execute(delete_rows(Review).filter_by(id=review_id))
    except IntegrityError:
        raise Conflict("A review that has been signed or rolled forward cannot be deleted.") from None


@needs("analyst")
def roll_forward(caller: Caller, review_id: str, following: NextReview) -> Review:
    """Copy the models, plan, register and open actions. Results stay behind, and so does the list of viewers."""
    with caller.site.sessions.begin() as db:
        old = find(db, caller, Review, review_id)
        new = _copy(db, old, "firm", "currency", "scale", "materiality", previous_id=old.id, **following.model_dump())
        models = {
            model.id: _copy(db, model, "name", "owner", "uses", "created_at", review_id=new.id).id
            for model in db.scalars(select(Model).filter_by(review_id=old.id)).all()
        }
        for test in db.scalars(select(Test).filter_by(review_id=old.id)).all():
            kept = ("lineage", "name", "study", "params", "data", "created_at")
            copy = _copy(db, test, *kept, review_id=new.id, model_id=models[test.model_id], planned=True)
            for remark in db.scalars(select(Remark).filter_by(test_id=test.id)).all():
                if remark.response and Response(**remark.response).is_open_action:
                    # The board has had its say on last year's decision.
                    carried = {"carried_from": remark.response["carried_from"] or old.name, "decision": None}
                    db.add(Remark(test_id=copy.id, finding_id=remark.finding_id, response=remark.response | carried))
        for entry in db.scalars(select(Judgement).filter_by(review_id=old.id)).all():
            _copy(db, entry, *NewJudgement.model_fields, "created_at", review_id=new.id)
        activity.record(db, caller, f"Rolled “{old.name}” forward to “{new.name}”", new.id)
    return get(caller, new.id)


@needs("analyst")
def register(caller: Caller, review_id: str, entry: NewJudgement) -> Judgement:
    judgement = Judgement(review_id=review_id, **entry.model_dump())
    with caller.site.sessions.begin() as db:
        find(db, caller, Review, review_id)
        db.add(judgement)
        activity.record_change(db, caller, f"Added to the register: {entry.what}", review_id)
    return judgement


@needs("analyst")
def withdraw(caller: Caller, judgement_id: str) -> None:
    with caller.site.sessions.begin() as db:
        judgement = find(db, caller, Judgement, judgement_id)
        db.delete(judgement)
        activity.record_change(db, caller, f"Withdrew from the register: {judgement.what}", judgement.review_id)


def _copy(db: Session, row: Base, /, *kept: str, **changed: Any) -> Any:
    copy = type(row)(**{name: getattr(row, name) for name in kept} | changed)
    db.add(copy)
    db.flush()
    return copy


def _said(value: Any) -> str:
    return "none" if value is None else f"“{value}”" if isinstance(value, str) else str(value).removesuffix(".0")
