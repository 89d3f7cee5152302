"""Accounts, and their links, tokens and passwords."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import case, delete, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.services import activity, sign_in
from app.services.access import Caller, Conflict, NotFound, find, needs
from app.shapes import Name, Named, Shape
from app.store.models import Account, Credential, Role, now
from engine import InputError
from engine.params import validated

FIRST_ADMIN = "Admin"
SHORTEST_PASSWORD = 12
STARTED_TOGETHER = timedelta(minutes=5)


class NewAccount(Shape):
    name: Name
    role: Role


class NewToken(Shape):
    label: Name | None = None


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
def with_standing(caller: Caller) -> list[tuple[Account, str]]:
    """Every account, with a word or two on whether it can get in."""
    live = select(Credential.account_id).where(sign_in.in_date())
    has_been_in = Account.id.in_(live.where(Credential.kind != "link"))
    standing = case(
        (Account.disabled, "Disabled"),
        (Account.issuer.is_not(None) & Account.vouched_at.is_(None), "In no group"),
        (sign_in.admitted(caller.site.settings) & Account.issuer.is_not(None), "Active"),
        (Account.issuer.is_not(None), "Not seen lately"),
        (Account.password_hash.is_not(None) | has_been_in, "Active"),
        (Account.id.in_(live), "Invited"),
        else_="Needs a link",
    )
    with caller.site.sessions() as db:
        return [(account, word) for account, word in db.execute(select(Account, standing).order_by(Account.login))]


@needs("viewer")
def own(caller: Caller) -> Account:
    with caller.site.sessions() as db:
        return db.get_one(Account, caller.id)


@needs("admin")
def name_of(caller: Caller, account_id: str) -> str:
    with caller.site.sessions() as db:
        return find(db, caller, Account, account_id).name


@needs("admin")
def invite(caller: Caller, name: str, *, reset: bool = False) -> str:
    """The path of a new one-time link, which replaces any earlier one. `reset` also ends the password and sessions."""
    with caller.site.sessions.begin() as db:
        account = _local(_named(db, name), "cannot be sent a link")
        _enable(db, caller, account)
        sign_in.revoke(db, account.id, "link")
        if reset:
            sign_in.revoke(db, account.id, "session")
            account.password_hash = None
        return _link(db, caller, account, ", and cleared their password" * reset)


@needs("admin")
def first_admin_link(caller: Caller) -> str | None:
    """A way in, for as long as no admin has a password and the provider makes nobody an admin."""
    if caller.site.settings.oidc_admin_groups:
        return None
    if not any(account.role == "admin" for account in listed(caller)):
        with suppress(Conflict):
            add(caller, NewAccount(name=FIRST_ADMIN, role="admin"))
    with caller.site.sessions.begin() as db:
        admins = {admin.name: admin for admin in db.scalars(select(Account).filter_by(role="admin", issuer=None))}
        first = admins.get(FIRST_ADMIN)
        if first is None or first.disabled or any(admin.password_hash for admin in admins.values()):
            return None
        # Web processes that start together each print a link, and any one of them must work.
        earlier = Credential.created_at < now() - STARTED_TOGETHER
        db.execute(delete(Credential).filter_by(account_id=first.id, kind="link").where(earlier))
        return _link(db, caller, first)


@needs("admin")
def disable(caller: Caller, name: str) -> None:
    """End every way in. The account stays, since the record names it."""
    with caller.site.sessions.begin() as db:
        account = _named(db, name)
        if account.id == caller.id:
            raise Conflict("You cannot disable your own account. Ask another admin.")
        account.disabled = True
        _end_ways_in(db, account)
        activity.record(db, caller, f"Disabled {account.name}")


@needs("admin")
def enable(caller: Caller, name: str) -> None:
    with caller.site.sessions.begin() as db:
        _enable(db, caller, _named(db, name))


@needs("admin")
def change_role(caller: Caller, changed: NewAccount) -> None:
    with caller.site.sessions.begin() as db:
        account = _local(_named(db, changed.name), "takes a role from their groups there")
        if account.id == caller.id:
            raise Conflict("You cannot change your own role. Ask another admin.")
        if account.role != changed.role:
            activity.record(db, caller, f"Changed the role of {account.name} from {account.role} to {changed.role}")
            account.role = changed.role


@needs("viewer")
def create_token(caller: Caller, name: str, label: str | None = None) -> str:
    with caller.site.sessions.begin() as db:
        account = _own_or_managed(db, caller, name)
        if account.disabled or (account.issuer and not account.vouched_at):
            raise Conflict(f"{account.name} has no access, so cannot have a token. See the People page.")
        activity.record(db, caller, f"Created an API token for {account.name}")
        return sign_in.issue(db, account.id, "token", label)


@needs("viewer")
def own_tokens(caller: Caller) -> Sequence[Credential]:
    """Newest first."""
    wanted = select(Credential).filter_by(account_id=caller.id, kind="token").order_by(Credential.created_at.desc())
    with caller.site.sessions() as db:
        return db.scalars(wanted).all()


@needs("viewer")
def revoke_own_token(caller: Caller, token_id: str) -> None:
    if token_id not in (token.id for token in own_tokens(caller)):
        raise NotFound("You have no such token. It may have been revoked already.")
    with caller.site.sessions.begin() as db:
        db.execute(delete(Credential).filter_by(id=token_id))
        activity.record(db, caller, "Revoked one of their API tokens")


@needs("viewer")
def revoke_tokens(caller: Caller, name: str) -> None:
    with caller.site.sessions.begin() as db:
        account = _own_or_managed(db, caller, name)
        sign_in.revoke(db, account.id, "token")
        activity.record(db, caller, f"Revoked the API tokens of {account.name}")


@needs("viewer")
def set_password(caller: Caller, current: str, new: str, address: str, name: str = "") -> str:
    """End the caller's sessions everywhere, and return a new one. The first admin may also take their own `name`."""
    account = _local(own(caller), "has no password here")
    if len(new) < SHORTEST_PASSWORD:
        raise InputError(f"Choose a password of at least {SHORTEST_PASSWORD} characters.")
    if account.password_hash:
        sign_in.check_password(caller.site, caller.name, current, address)
    password_hash = sign_in.PASSWORDS.hash(new)
    with caller.site.sessions.begin() as db:
        (account := db.get_one(Account, caller.id)).password_hash = password_hash
        if account.name == FIRST_ADMIN and name.strip() not in ("", FIRST_ADMIN):
            _rename(db, caller, account, validated(Named, {"name": name}).name)
        activity.record(db, caller, "Set their password")
        sign_in.revoke(db, caller.id, "session", "link")
        return sign_in.issue(db, caller.id, "session")


def _rename(db: Session, caller: Caller, account: Account, name: str) -> None:
    if db.scalar(select(Account.id).where(Account.login == sign_in.login_of(name), Account.id != account.id)):
        raise Conflict(f"There is already an account called {name}.")
    account.name, account.login = name, sign_in.login_of(name)
    activity.record(db, caller, f"Took the name {name}")


def _link(db: Session, caller: Caller, account: Account, also: str = "") -> str:
    activity.record(db, caller, f"Made a sign-in link for {account.name}{also}")
    return f"/welcome/{sign_in.issue(db, account.id, 'link')}"


def _enable(db: Session, caller: Caller, account: Account) -> None:
    if account.disabled:
        account.disabled = False
        # A request that was under way as they were disabled may have left a way in.
        _end_ways_in(db, account)
        activity.record(db, caller, f"Enabled {account.name}")


def _end_ways_in(db: Session, account: Account) -> None:
    account.password_hash = None
    sign_in.revoke(db, account.id, "session", "token", "link")


def _local(account: Account, consequence: str) -> Account:
    """Nothing done here may get round the provider."""
    if account.issuer:
        raise Conflict(f"{account.name} signs in through the firm's provider, and so {consequence}.")
    return account


def _own_or_managed(db: Session, caller: Caller, name: str) -> Account:
    if sign_in.login_of(name) != sign_in.login_of(caller.name):
        caller.require("admin")
    return _named(db, name)


def _named(db: Session, name: str) -> Account:
    account = db.scalar(select(Account).where(Account.login == sign_in.login_of(name)))
    if account is None:
        raise NotFound(f"There is no account called {name}.")
    return account
