"""The permanent record. Triggers refuse any change to a pack or to the activity log."""

from sqlalchemy import Column, ForeignKey, Table, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.store.models.base import Base, Created, Id, Json, Queued
from app.store.models.runs import Run

# With no cascade, so that the database itself refuses to delete a signed run.
pack_runs = Table(
    "pack_runs",
    Base.metadata,
    Column("pack_id", ForeignKey("packs.id"), primary_key=True),
    Column("run_id", ForeignKey("runs.id"), primary_key=True, index=True),
)


class Pack(Base):
    __tablename__ = "packs"
    __table_args__ = (UniqueConstraint("review_id", "number"),)

    id: Mapped[Id]
    review_id: Mapped[str] = mapped_column(ForeignKey("reviews.id"))
    number: Mapped[int]
    revision: Mapped[int]
    name: Mapped[str]
    headline: Mapped[str]
    prepared_by: Mapped[str]
    signed_by: Mapped[str]
    signed_at: Mapped[Created]
    sha256: Mapped[str]
    manifest: Mapped[str] = mapped_column(deferred=True)
    archive: Mapped[bytes] = mapped_column(deferred=True)

    runs: Mapped[list[Run]] = relationship(secondary=pack_runs)


class Replay(Queued):
    __tablename__ = "replays"

    pack_id: Mapped[str] = mapped_column(ForeignKey("packs.id"), index=True)
    asked_by: Mapped[str]
    report: Mapped[Json | None]


class Activity(Base):
    __tablename__ = "activity"

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[Created]
    who: Mapped[str]
    what: Mapped[str]
    # No foreign key: the log outlives what it speaks of.
    review_id: Mapped[str | None] = mapped_column(index=True)
