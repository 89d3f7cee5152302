"""What is stored. A change here needs a migration in alembic/versions."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal

from sqlalchemy import JSON, BigInteger, Column, ForeignKey, MetaData, String, Table
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

Role = Literal["viewer", "analyst", "admin"]
State = Literal["queued", "running", "done", "failed", "cancelled"]
CredentialKind = Literal["session", "token", "link"]
UNFINISHED = ("queued", "running")


def now() -> datetime:
    """Times are stored in UTC with no zone, which SQLite and PostgreSQL treat alike."""
    return datetime.now(UTC).replace(tzinfo=None)


def new_id() -> str:
    return secrets.token_hex(8)


Id = Annotated[str, mapped_column(primary_key=True, default=new_id)]
Created = Annotated[datetime, mapped_column(default=now)]
Json = dict[str, Any]


class Base(DeclarativeBase):
    # Named constraints can be altered by later migrations.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {Json: JSON, list[Json]: JSON, list[str]: JSON, Literal: String}


class Account(Base):
    __tablename__ = "accounts"

    id: Mapped[Id]
    name: Mapped[str]
    # The name without its letter case, as it is typed to sign in.
    login: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]
    password_hash: Mapped[str | None]
    created_at: Mapped[Created]


class Credential(Base):
    """A browser session, an API token or a one-time link. Only the secret's digest is kept."""

    __tablename__ = "credentials"

    id: Mapped[Id]
    digest: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[CredentialKind]
    account_id: Mapped[str] = mapped_column(ForeignKey("accounts.id"), index=True)
    created_at: Mapped[Created]
    expires_at: Mapped[datetime | None]

    account: Mapped[Account] = relationship(lazy="joined")


class Guess(Base):
    """A recent password attempt that has not succeeded."""

    __tablename__ = "guesses"

    id: Mapped[Id]
    # A digest, since people type passwords into the name box.
    login_digest: Mapped[str]
    address: Mapped[str]
    created_at: Mapped[Created]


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

    author: Mapped[Account] = relationship(lazy="joined")


class RunInput(Base):
    __tablename__ = "run_inputs"

    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)
    role: Mapped[str] = mapped_column(primary_key=True)
    dataset_id: Mapped[str] = mapped_column(ForeignKey("datasets.id"), index=True)

    dataset: Mapped[Dataset] = relationship(lazy="joined")


class Run(Base):
    __tablename__ = "runs"

    id: Mapped[Id]
    name: Mapped[str]
    study: Mapped[str]
    params: Mapped[Json]
    state: Mapped[State] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    attempts: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    questions: Mapped[list[Json]] = mapped_column(default=list)
    findings: Mapped[list[Json]] = mapped_column(default=list)
    charts: Mapped[list[Json]] = mapped_column(default=list, deferred=True)
    sources: Mapped[Json] = mapped_column(default=dict)
    versions: Mapped[Json] = mapped_column(default=dict)
    # For each live param that names columns, the further ones that viewers may choose.
    viewer_choices: Mapped[Json] = mapped_column(default=dict)
    author_id: Mapped[str] = mapped_column(ForeignKey("accounts.id"))
    created_at: Mapped[Created]
    finished_at: Mapped[datetime | None]

    author: Mapped[Account] = relationship(lazy="joined")
    inputs: Mapped[list[RunInput]] = relationship(lazy="selectin", cascade="all, delete-orphan")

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
    created_at: Mapped[Created]

    runs: Mapped[list[Run]] = relationship(secondary=review_runs, order_by=Run.created_at)
    viewers: Mapped[list[Account]] = relationship(secondary=review_viewers, order_by=Account.login, lazy="selectin")
