"""The append-only log of who did what."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.services.access import Caller, find, needs
from app.store.models import Activity, Review


def record(db: Session, caller: Caller, what: str, review_id: str | None = None) -> None:
    """In the same transaction as the deed, so that there is never one without the other."""
    db.add(Activity(who=caller.name, what=what, review_id=review_id))


def record_change(db: Session, caller: Caller, what: str, review_id: str) -> None:
    """A change to what a pack would say. The review must be submitted again before it can be signed."""
    db.execute(update(Review).filter_by(id=review_id).values(revision=Review.revision + 1))
    record(db, caller, what, review_id)


@needs("viewer")
def listed(caller: Caller, review_id: str | None, limit: int = 200, offset: int = 0) -> Sequence[Activity]:
    """Newest first: one review's, or for analysts everything."""
    wanted = select(Activity).order_by(Activity.id.desc()).limit(limit).offset(offset)
    with caller.site.sessions() as db:
        if review_id is None:
            caller.require("analyst")
            return db.scalars(wanted).all()
        return db.scalars(wanted.filter_by(review_id=find(db, caller, Review, review_id).id)).all()
