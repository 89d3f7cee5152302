"""What all stored rows have in common."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal

from sqlalchemy import JSON, Dialect, MetaData, String, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

State = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED = ("queued", "running")


def now() -> datetime:
    """Times are stored in UTC with no zone, which SQLite and PostgreSQL treat alike."""
    return datetime.now(UTC).replace(tzinfo=None)


def new_id() -> str:
    return secrets.token_hex(8)


Id = Annotated[str, mapped_column(primary_key=True, default=new_id)]
Created = Annotated[datetime, mapped_column(default=now)]
Json = dict[str, Any]


class Text(TypeDecorator[str]):
    """PostgreSQL cannot store NUL, which a file's cell can bring into a headline or a message."""

    impl, cache_ok = String, True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\N{REPLACEMENT CHARACTER}")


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
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        Json: JSON(none_as_null=True),
        list[Json]: JSON,
        list[str]: JSON,
        Literal: String,
        str: Text,
    }


class Queued(Base):
    """Work that is done in the background."""

    __abstract__ = True

    id: Mapped[Id]
    state: Mapped[State] = mapped_column(default="queued", index=True)
    progress: Mapped[float] = mapped_column(default=0.0)
    attempts: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    questions: Mapped[list[Json]] = mapped_column(default=list)
    created_at: Mapped[Created]
    finished_at: Mapped[datetime | None]
