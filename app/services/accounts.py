"""Accounts, and their links, tokens and passwords."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.services import activity, sign_in
from app.services.access import Caller, Conflict, NotFound, needs
from app.shapes import Name, Shape
from app.store.models import Account, Credential, Role
from engine import InputError

FIRST_ADMIN = "Admin"
SHORTEST_PASSWORD = 12


class NewAccount(Shape):
    name: Name
    role: Role


@needs("admin")
def add(caller: Caller, new: NewAccount) -> Account:
    account = Account(name=new.name, login=sign_in.login_of(new.name), role=new.role)
    try:
        with caller.site.sessions.begin() as db:
            db.add(account)
            activity.record(db, caller, f"Added the {new.role} {new.name}")
    except IntegrityError:
        raise Conflict(f"There is already an account called {new.name}.") from None
    return account


@needs("analyst")
def listed(caller: Caller) -> Sequence[Account]:
    with caller.site.sessions() as db:
        return db.scalars(select(Account).order_by(Account.login)).all()


@needs("admin")
def invite(caller: Caller, name: str, *, reset: bool = False) -> str:
    """The path of a new one-time link, which replaces any earlier one. `reset` also ends the password and sessions."""
    with caller.site.sessions.begin() as db:
        account = _named(db, name)
        ended = ("link", "session") if reset else ("link",)
        db.execute(delete(Credential).where(Credential.account_id == account.id, Credential.kind.in_(ended)))
        if reset:
            account.password_hash = None
        activity.record(db, caller, f"Made a sign-in link for {account.name}" + ", and cleared their password" * reset)
        return f"/welcome/{sign_in.issue(db, account.id, 'link')}"


@needs("admin")
def disable(caller: Caller, name: str) -> None:
    """End every way in. The account stays, since the record names it, and a new link lets them back."""
    with caller.site.sessions.begin() as db:
        account = _named(db, name)
        if account.id == caller.id:
            raise Conflict("You cannot disable your own account. Ask another admin.")
        account.password_hash = None
        db.execute(delete(Credential).filter_by(account_id=account.id))
        activity.record(db, caller, f"Disabled {account.name}")


@needs("admin")
def enabled(caller: Caller) -> set[str]:
    """The ids of the accounts that have a password, a session, a token or a link."""
    has_way_in = Account.password_hash.is_not(None) | Account.id.in_(select(Credential.account_id))
    with caller.site.sessions() as db:
        return set(db.scalars(select(Account.id).where(has_way_in)))


@needs("admin")
def name_of(caller: Caller, account_id: str) -> str:
    with caller.site.sessions() as db:
        if account := db.get(Account, account_id):
            return account.name
    raise NotFound("There is no such account.")


@needs("admin")
def first_admin_link(caller: Caller) -> str | None:
    """A way in, for as long as no admin has a password."""
    admins = [account for account in listed(caller) if account.role == "admin"]
    if any(admin.password_hash for admin in admins):
        return None
    if not admins:
        add(caller, NewAccount(name=FIRST_ADMIN, role="admin"))
    elif not any(admin.name == FIRST_ADMIN for admin in admins):
        return None
    return invite(caller, FIRST_ADMIN)


@needs("viewer")
def create_token(caller: Caller, name: str) -> str:
    with caller.site.sessions.begin() as db:
        activity.record(db, caller, f"Created an API token for {name}")
        return sign_in.issue(db, _own_or_managed(db, caller, name).id, "token")


@needs("viewer")
def revoke_tokens(caller: Caller, name: str) -> None:
    with caller.site.sessions.begin() as db:
        account = _own_or_managed(db, caller, name)
        db.execute(delete(Credential).where(Credential.account_id == account.id, Credential.kind == "token"))
        activity.record(db, caller, f"Revoked the API tokens of {account.name}")


@needs("viewer")
def has_password(caller: Caller) -> bool:
    with caller.site.sessions() as db:
        return db.get_one(Account, caller.id).password_hash is not None


@needs("viewer")
def set_password(caller: Caller, current: str, new: str, address: str) -> str:
    """End the caller's sessions everywhere, and return a new one."""
    if len(new) < SHORTEST_PASSWORD:
        raise InputError(f"Choose a password of at least {SHORTEST_PASSWORD} characters.")
    if has_password(caller):
        sign_in.check_password(caller.site, caller.name, current, address)
    password_hash = sign_in.PASSWORDS.hash(new)
    with caller.site.sessions.begin() as db:
        db.get_one(Account, caller.id).password_hash = password_hash
        activity.record(db, caller, "Set their password")
        db.execute(delete(Credential).where(Credential.account_id == caller.id, Credential.kind != "token"))
        return sign_in.issue(db, caller.id, "session")


def _own_or_managed(db: Session, caller: Caller, name: str) -> Account:
    if sign_in.login_of(name) != sign_in.login_of(caller.name):
        caller.require("admin")
    return _named(db, name)


def _named(db: Session, name: str) -> Account:
    account = db.scalar(select(Account).where(Account.login == sign_in.login_of(name)))
    if account is None:
        raise NotFound(f"There is no account called {name}.")
    return account
