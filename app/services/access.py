"""Who may do what. Every rule about roles and sharing is here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar, get_args

from sqlalchemy import ColumnElement, select, true
from sqlalchemy.orm import Session

from app.services.site import Site
from app.store.models import Base, Pack, Review, Role, Run, Test, review_runs, review_viewers
from engine.errors import Refusal

Args = ParamSpec("Args")
Returned = TypeVar("Returned")
Stored = TypeVar("Stored", bound=Base)
ROLES: tuple[Role, ...] = get_args(Role)


class NotSignedIn(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooOften(Refusal):
    status = 429


@dataclass(frozen=True)
class Caller:
    site: Site
    id: str
    name: str
    role: Role

    def is_at_least(self, role: Role) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    @property
    def is_analyst(self) -> bool:
        return self.is_at_least("analyst")

    def require(self, role: Role) -> None:
        if not self.is_at_least(role):
            raise Forbidden(f"This is for {role}s. Your account's role is {self.role}.")


def operator(site: Site) -> Caller:
    """Whoever runs the command line beside the database, and so needs no account."""
    return Caller(site, "", "Command line", "admin")


def needs(
    role: Role,
) -> Callable[[Callable[Concatenate[Caller, Args], Returned]], Callable[Concatenate[Caller, Args], Returned]]:
    """Mark a service with the least role that may call it."""

    def guard(service: Callable[Concatenate[Caller, Args], Returned]) -> Callable[Concatenate[Caller, Args], Returned]:
        @wraps(service)
        def guarded(caller: Caller, /, *args: Args.args, **kwargs: Args.kwargs) -> Returned:
            caller.require(role)
            return service(caller, *args, **kwargs)

        return guarded

    return guard


def visible(caller: Caller, kind: type[Base]) -> ColumnElement[bool]:
    """Analysts see everything. A viewer sees the reviews shared with them and those reviews' tests, packs and runs."""
    if caller.is_analyst:
        return true()
    shared = select(review_viewers.c.review_id).where(review_viewers.c.account_id == caller.id)
    shared_runs = select(review_runs.c.run_id).where(review_runs.c.review_id.in_(shared))
    rules: dict[type[Base], ColumnElement[bool]] = {
        Review: Review.id.in_(shared),
        Test: Test.review_id.in_(shared),
        Pack: Pack.review_id.in_(shared),
        Run: Run.id.in_(shared_runs) & (Run.state == "done"),
    }
    return rules.get(kind, ~true())


def find(db: Session, caller: Caller, kind: type[Stored], stored_id: str) -> Stored:
    """What is hidden from the caller answers just as what does not exist."""
    wanted = select(kind).filter_by(id=stored_id).where(visible(caller, kind))
    found = db.scalar(wanted) if isinstance(stored_id, str) and stored_id.isalnum() else None
    if found is None:
        hidden = "" if caller.is_analyst else ", or it has not been shared with you"
        raise NotFound(f"There is no such {kind.__name__.lower()}{hidden}.")
    return found
