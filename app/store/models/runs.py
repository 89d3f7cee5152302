"""Datasets, runs and results."""

from datetime import datetime
from typing import Literal

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.store.models.accounts import Account
from app.store.models.base import Base, Created, Id, Json, Queued


class Dataset(Base):
    __tablename__ = "datasets"

    id: Mapped[Id]
    name: Mapped[str]
    sha256: Mapped[str] = mapped_column(index=True)
    size: Mapped[int] = mapped_column(BigInteger)
    reading: Mapped[Json] = mapped_column(default=dict)
    # Answers to studies' questions about this file, as params.
    answers: Mapped[Json] = mapped_column(default=dict)
    suits: Mapped[list[str]] = mapped_column(default=list)
    author_id: Mapped[str] = mapped_column(ForeignKey("accounts.id"))
    created_at: Mapped[Created]
    erased_at: Mapped[datetime | None]

    author: Mapped[Account] = relationship(lazy="joined")


class RunInput(Base):
    __tablename__ = "run_inputs"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    role: Mapped[str] = mapped_column(primary_key=True)
    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id"), index=True)

    dataset: Mapped[Dataset] = relationship(lazy="joined")


class Run(Queued):
    __tablename__ = "runs"

    name: Mapped[str]
    study: Mapped[str]
    params: Mapped[Json]
    findings: Mapped[list[Json]] = mapped_column(default=list)
    charts: Mapped[list[Json]] = mapped_column(default=list, deferred=True)
    sources: Mapped[Json] = mapped_column(default=dict)
    versions: Mapped[Json] = mapped_column(default=dict)
    # For each live param that names columns, the further ones that viewers may choose.
    viewer_choices: Mapped[Json] = mapped_column(default=dict)
    author_id: Mapped[str] = mapped_column(ForeignKey("accounts.id"))

    author: Mapped[Account] = relationship(lazy="joined")
    inputs: Mapped[list[RunInput]] = relationship(lazy="selectin", cascade="all, delete-orphan")

    @property
    def is_erased(self) -> bool:
        return any(used.dataset.erased_at for used in self.inputs)

    @property
    def data(self) -> dict[str, str]:
        return {used.role: used.dataset_id for used in self.inputs}


class RunTable(Base):
    """One table of a result, as Parquet. One that viewers get in a reduced form is stored twice."""

    __tablename__ = "run_tables"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    title: Mapped[str]
    audience: Mapped[Literal["everyone", "analysts", "viewers"]]
    rows: Mapped[int]
    parquet: Mapped[bytes] = mapped_column(deferred=True)


class DeletedRun(Base):
    """What is left of a deleted run, so that a review can still say that it was tried."""

    __tablename__ = "deleted_runs"

    id: Mapped[Id]
    # A `Tried`, as the review lists it.
    record: Mapped[Json]
    fingerprints: Mapped[list[str]]
    review_ids: Mapped[list[str]]
