"""Proving who you are: passwords, one-time links, browser sessions and API tokens."""

import hashlib
import logging
import secrets
import threading
from datetime import timedelta
from functools import cache

from pwdlib import PasswordHash
from sqlalchemy import ColumnElement, delete, func, or_, select
from sqlalchemy.orm import Session

from app.services.access import Caller, NotSignedIn, TooOften
from app.services.site import Site
from app.settings import Settings
from app.store.models import Account, Credential, CredentialKind, Guess, now

log = logging.getLogger(__name__)

LIFETIMES: dict[CredentialKind, timedelta] = {"session": timedelta(hours=12), "link": timedelta(days=7)}
GUESS_MINUTES = 15
GUESSES_PER_ACCOUNT, GUESSES_PER_ADDRESS = 5, 50

PASSWORDS = PasswordHash.recommended()
# Each Argon2 hash takes 64 MiB, and anyone can ask for one.
_HASHING = threading.BoundedSemaphore(2)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def login_of(name: str) -> str:
    # PostgreSQL refuses even to look for a NUL.
    return " ".join(name.replace("\0", " ").split()).casefold()


def issue(db: Session, account_id: str, kind: CredentialKind, label: str | None = None) -> str:
    secret = f"tw_{secrets.token_urlsafe(32)}"
    expires_at = now() + LIFETIMES[kind] if kind in LIFETIMES else None
    db.execute(delete(Credential).where(Credential.expires_at < now()))
    db.add(Credential(digest=digest(secret), kind=kind, account_id=account_id, expires_at=expires_at, label=label))
    return secret


def revoke(db: Session, account_id: str, *kinds: CredentialKind) -> None:
    db.execute(delete(Credential).where(Credential.account_id == account_id, Credential.kind.in_(kinds)))


def admitted(settings: Settings) -> ColumnElement[bool]:
    """Accounts whose credentials count. A provider does not say when someone leaves, so its word lapses."""
    lately = Account.vouched_at > now() - timedelta(days=settings.oidc_token_days)
    return ~Account.disabled & (Account.issuer.is_(None) | ((Account.issuer == settings.oidc_issuer) & lately))


def in_date() -> ColumnElement[bool]:
    return or_(Credential.expires_at.is_(None), Credential.expires_at > now())


def _valid(secret: str, kind: CredentialKind) -> ColumnElement[bool]:
    return (Credential.digest == digest(secret)) & (Credential.kind == kind) & in_date()


def identify(site: Site, secret: str, kind: CredentialKind) -> Caller | None:
    with site.sessions() as db:
        account = db.scalar(select(Account).join(Credential).where(_valid(secret, kind), admitted(site.settings)))
    return Caller(site, account.id, account.name, account.role) if account else None


def with_link(site: Site, secret: str) -> str:
    """Spend a one-time link for a session. The account's other links end with it."""
    with site.sessions.begin() as db:
        account_id = db.scalar(delete(Credential).where(_valid(secret, "link")).returning(Credential.account_id))
        if account_id is None:
            log.warning("Refused a sign-in: the link is used, expired or unknown")
            raise NotSignedIn("That link has been used or has expired. Sign in, or ask your admin for a new link.")
        revoke(db, account_id, "link")
        return issue(db, account_id, "session")


def with_password(site: Site, name: str, password: str, address: str) -> str:
    account = check_password(site, name, password, address)
    with site.sessions.begin() as db:
        return issue(db, account.id, "session")


def check_password(site: Site, name: str, password: str, address: str) -> Account:
    guessed = Guess.login_digest == digest(login_of(name))
    with site.sessions.begin() as db:
        account = db.scalar(select(Account).where(Account.login == login_of(name), admitted(site.settings)))
        whose = f"account {account.id}" if account else "an unknown or disabled account"
        # Counted before it is checked, or many guesses at once would all get through.
        db.execute(delete(Guess).where(Guess.created_at < now() - timedelta(minutes=GUESS_MINUTES)))
        for same, most in ((guessed, GUESSES_PER_ACCOUNT), (Guess.address == address, GUESSES_PER_ADDRESS)):
            if (db.scalar(select(func.count(Guess.id)).where(same)) or 0) >= most:
                log.warning("Refused a sign-in: too many guesses, the last for %s", whose)
                raise TooOften(f"Too many wrong passwords. Try again in {GUESS_MINUTES} minutes.")
        db.add(Guess(login_digest=digest(login_of(name)), address=address))
    with _HASHING:
        # An unknown name takes as long as a wrong password, so timing does not tell who has an account.
        right = PASSWORDS.verify(password, (account and account.password_hash) or _unguessable_hash())
    if not (account and right):
        log.warning("Refused a sign-in: wrong password for %s", whose)
        raise NotSignedIn("That name and password do not match.")
    with site.sessions.begin() as db:
        db.execute(delete(Guess).where(guessed))
    return account


def sign_out(site: Site, secret: str) -> None:
    with site.sessions.begin() as db:
        db.execute(delete(Credential).where(_valid(secret, "session")))


@cache
def _unguessable_hash() -> str:
    return PASSWORDS.hash(secrets.token_urlsafe())
