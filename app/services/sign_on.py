"""Letting in the people whom the firm's provider vouches for."""

import logging
from collections.abc import Mapping
from itertools import chain, count
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.services import activity, sign_in
from app.services.access import Caller, Forbidden, operator
from app.services.site import Site
from app.settings import Settings
from app.store.models import Account, Role, now

log = logging.getLogger(__name__)

Claims = Mapping[str, Any]
# Two of these fit in an account's name.
LONGEST_CLAIM = 90


def admit(site: Site, claims: Claims) -> str:
    """A session for the subject of verified claims, in the role that their groups now give."""
    role = _role(site.settings, claims)
    provider = Caller(site, "", "Single sign-on", "admin")
    known = select(Account).filter_by(issuer=site.settings.oidc_issuer, subject=claims["sub"])
    with site.sessions.begin() as db:
        account = db.scalar(known)
        if role and not (account and account.disabled):
            account = account or _add(db, provider, claims, role)
            if account.role != role:
                activity.record(db, provider, f"Changed the role of {account.name} from {account.role} to {role}")
            account.role, account.vouched_at = role, now()
            return sign_in.issue(db, account.id, "session")
        if account and account.vouched_at and not role:
            account.vouched_at = None
            sign_in.revoke(db, account.id, "session", "token")
            activity.record(db, provider, f"Shut out {account.name}, who is in no group that has access")
    if account and account.disabled:
        log.warning("Refused a single sign-on: account %s is disabled", account.id)
        raise Forbidden("Your Tailwise account has been disabled. Ask an admin to enable it.")
    claim = site.settings.oidc_groups_claim
    reason = "is in no mapped group" if claim in claims else f"came with no {claim!r} claim"
    log.warning("Refused a single sign-on: %s %s", f"account {account.id}" if account else "a newcomer", reason)
    raise Forbidden(
        "Your firm has signed you in, but you are in no group that may use Tailwise. "
        "Ask your admin to add you to one, then sign in again."
    )


def _role(settings: Settings, claims: Claims) -> Role | None:
    claimed = claims.get(settings.oidc_groups_claim)
    # Some providers send a lone group as plain text.
    groups = claimed if isinstance(claimed, list) else [claimed]
    mapped: dict[Role, tuple[str, ...]] = {
        "admin": settings.oidc_admin_groups,
        "analyst": settings.oidc_analyst_groups,
        "viewer": settings.oidc_viewer_groups,
    }
    return next((role for role, names in mapped.items() if any(name in groups for name in names)), None)


def _add(db: Session, provider: Caller, claims: Claims, role: Role) -> Account:
    """The record and signatures know people by name, so a name that is taken is told apart, never shared."""
    said = (_one_line(claims.get(claim)) for claim in ("name", "email", "preferred_username", "sub"))
    name, *handles = [words for words in said if words] or ["Unnamed"]
    taken = {*db.scalars(select(Account.login)), *map(sign_in.login_of, (provider.name, operator(provider.site).name))}
    choices = chain([name], (f"{name} ({mark})" for mark in chain(handles[:-1], count(2))))
    name = next(choice for choice in choices if sign_in.login_of(choice) not in taken)
    issuer = provider.site.settings.oidc_issuer
    db.add(account := Account(name=name, login=sign_in.login_of(name), role=role, issuer=issuer, subject=claims["sub"]))
    activity.record(db, provider, f"Added the {role} {name}")
    db.flush()
    return account


def _one_line(claim: object) -> str:
    spaced = " ".join(claim.split()) if isinstance(claim, str) else ""
    return "".join(filter(str.isprintable, spaced))[:LONGEST_CLAIM].strip()
