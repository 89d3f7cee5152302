"""A review: its plan, and what people have said about its findings."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Annotated

from sqlalchemy import Column, ForeignKey, Table
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.store.models.accounts import Account
from app.store.models.base import Base, Created, Id, Json, new_id
from app.store.models.runs import Run
from engine.findings import Status

OfReview = Annotated[str, mapped_column(ForeignKey("reviews.id", ondelete="CASCADE"), index=True)]
OptionalRun = Annotated[str | None, mapped_column(ForeignKey("runs.id", ondelete="SET NULL"), index=True)]

# Every run that was ever attached, so that replacing one does not hide it.
review_runs = Table(
    "review_runs",
    Base.metadata,
    Column("review_id", ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True),
    Column("run_id", ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True, index=True),
)
review_viewers = Table(
    "review_viewers",
    Base.metadata,
    Column("review_id", ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True),
    Column("account_id", ForeignKey("accounts.id"), primary_key=True, index=True),
)


class Review(Base):
    __tablename__ = "reviews"

    id: Mapped[Id]
    name: Mapped[str]
    firm: Mapped[str | None]
    valuation_date: Mapped[date]
    currency: Mapped[str]
    scale: Mapped[int]
    # In units of `scale`.
    materiality: Mapped[float]
    headline: Mapped[str | None]
    previous_id: Mapped[str | None] = mapped_column(ForeignKey("reviews.id"))
    # In sentences, the tests and results that were taken out.
    removals: Mapped[list[str]] = mapped_column(default=list)
    # Counts every change, so that a signature is known to cover exactly what was submitted.
    revision: Mapped[int] = mapped_column(default=0)
    submitted_revision: Mapped[int | None]
    submitter_id: Mapped[str | None] = mapped_column(ForeignKey("accounts.id"))
    created_at: Mapped[Created]

    runs: Mapped[list[Run]] = relationship(secondary=review_runs)
    viewers: Mapped[list[Account]] = relationship(secondary=review_viewers, order_by=Account.login, lazy="selectin")
    submitter: Mapped[Account | None] = relationship(lazy="joined")

    @property
    def is_submitted(self) -> bool:
        return self.submitted_revision == self.revision


class Model(Base):
    """One of the insurer's models."""

    __tablename__ = "models"

    id: Mapped[Id]
    review_id: Mapped[OfReview]
    name: Mapped[str]
    owner: Mapped[str]
    uses: Mapped[list[str]]
    created_at: Mapped[Created]


class Test(Base):
    """A study to be run on a model, and the run that now answers it."""

    __tablename__ = "tests"

    id: Mapped[Id]
    review_id: Mapped[OfReview]
    model_id: Mapped[str] = mapped_column(ForeignKey("models.id", ondelete="CASCADE"), index=True)
    # The same from year to year.
    lineage: Mapped[str] = mapped_column(default=new_id)
    name: Mapped[str]
    study: Mapped[str]
    params: Mapped[Json]
    data: Mapped[Json]
    # False if it was added with its result already known.
    planned: Mapped[bool]
    # Why the plan could not start it. It may quote a cell.
    problem: Mapped[str | None]
    run_id: Mapped[OptionalRun]
    earlier_run_id: Mapped[OptionalRun]
    # The worst status that a run since replaced had shown.
    worst_replaced: Mapped[Status | None]
    created_at: Mapped[Created]

    def answer(self, run_by_id: Callable[[str], Run | None]) -> Run | None:
        """Its latest finished run. A result stands until another has finished, so cancelling a rerun hides nothing."""
        runs = (run_by_id(run_id) for run_id in (self.run_id, self.earlier_run_id) if run_id)
        return next((run for run in runs if run and run.state == "done"), None)


class Remark(Base):
    """What analysts have added to one finding of a test. Each part is a value from `app.review.remarks`."""

    __tablename__ = "remarks"

    test_id: Mapped[str] = mapped_column(ForeignKey("tests.id", ondelete="CASCADE"), primary_key=True)
    finding_id: Mapped[str] = mapped_column(primary_key=True)
    response: Mapped[Json | None]
    estimate: Mapped[Json | None]
    override: Mapped[Json | None]


class Challenge(Base):
    """A question on a finding, and its answer. Neither is ever edited."""

    __tablename__ = "challenges"

    id: Mapped[Id]
    review_id: Mapped[OfReview]
    test_id: Mapped[str] = mapped_column(ForeignKey("tests.id"), index=True)
    finding_id: Mapped[str]
    # The finding's words at the time.
    about: Mapped[str]
    text: Mapped[str]
    asked_by: Mapped[str]
    created_at: Mapped[Created]
    answer: Mapped[str | None]
    answered_by: Mapped[str | None]
    answered_at: Mapped[datetime | None]


class Judgement(Base):
    """An entry in the register of expert judgements and limitations."""

    __tablename__ = "judgements"

    id: Mapped[Id]
    review_id: Mapped[OfReview]
    kind: Mapped[str]
    what: Mapped[str]
    by: Mapped[str]
    why: Mapped[str]
    beyond_tests: Mapped[str | None]
    created_at: Mapped[Created]
