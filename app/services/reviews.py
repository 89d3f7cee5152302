"""Reviews: the runs that a board is shown, and who may see them."""

from collections.abc import Sequence

from sqlalchemy import select

from app.services.access import Caller, find, needs, visible
from app.services.shapes import Name, Shape
from app.store.models import Account, Review, Run
from engine.params import validated


class ReviewDetails(Shape):
    name: Name
    runs: tuple[str, ...] = ()
    viewers: tuple[str, ...] = ()


@needs("analyst")
def save(caller: Caller, details: ReviewDetails, review_id: str | None = None) -> Review:
    with caller.site.sessions.begin() as db:
        runs = [find(db, caller, Run, run_id) for run_id in dict.fromkeys(details.runs)]
        viewers = [find(db, caller, Account, account_id) for account_id in dict.fromkeys(details.viewers)]
        review = find(db, caller, Review, review_id) if review_id else Review()
        review.name, review.runs, review.viewers = details.name, runs, viewers
        db.add(review)
    return review


@needs("viewer")
def listed(caller: Caller) -> Sequence[Review]:
    """Newest first."""
    with caller.site.sessions() as db:
        return db.scalars(select(Review).where(visible(caller, Review)).order_by(Review.created_at.desc())).all()


@needs("viewer")
def get(caller: Caller, review_id: str) -> Review:
    with caller.site.sessions() as db:
        return find(db, caller, Review, review_id)


@needs("viewer")
def runs_of(caller: Caller, review_id: str) -> Sequence[Run]:
    with caller.site.sessions() as db:
        return [run for run in find(db, caller, Review, review_id).runs if caller.is_analyst or run.state == "done"]


@needs("analyst")
def delete(caller: Caller, review_id: str) -> None:
    with caller.site.sessions.begin() as db:
        db.delete(find(db, caller, Review, review_id))


@needs("analyst")
def add_run(caller: Caller, run_id: str, review_id: str | None, new_name: str | None = None) -> Review:
    """Add a run to a review, or to a new one."""
    review_id = review_id or save(caller, validated(ReviewDetails, {"name": new_name})).id
    with caller.site.sessions.begin() as db:
        review, run = find(db, caller, Review, review_id), find(db, caller, Run, run_id)
        if run not in review.runs:
            review.runs.append(run)
    return review
