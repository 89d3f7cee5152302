"""People, and how they prove who they are."""

from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Index, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.store.models.base import Base, Created, Id

Role = Literal["viewer", "analyst", "admin"]
CredentialKind = Literal["session", "token", "link"]


class Account(Base):
    __tablename__ = "accounts"
    __table_args__ = (Index("ix_accounts_issuer", "issuer", "subject", unique=True),)

    id: Mapped[Id]
    name: Mapped[str]
    # The name without its letter case, as it is typed to sign in.
    login: Mapped[str] = mapped_column(unique=True)
    role: Mapped[Role]
    password_hash: Mapped[str | None]
    created_at: Mapped[Created]
    disabled: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Who this is at the sign-on provider. A local account has neither.
    issuer: Mapped[str | None]
    subject: Mapped[str | None]
    # When the provider last put them in a mapped group. None once it has said otherwise.
    vouched_at: Mapped[datetime | None]


class Credential(Base):
    """A browser session, an API token or a one-time link. Only the secret's digest is kept."""

    __tablename__ = "credentials"

    id: Mapped[Id]
    digest: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[CredentialKind]
    account_id: Mapped[str] = mapped_column(ForeignKey("accounts.id"), index=True)
    created_at: Mapped[Created]
    expires_at: Mapped[datetime | None]
    label: Mapped[str | None]

    account: Mapped[Account] = relationship(lazy="joined")


class Guess(Base):
    """A recent password attempt that has not succeeded."""

    __tablename__ = "guesses"

    id: Mapped[Id]
    # A digest, since people type passwords into the name box.
    login_digest: Mapped[str]
    address: Mapped[str]
    created_at: Mapped[Created]
