"""Who may sign in."""

from dash import ctx, html

from app.dashboard import parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import refresh
from app.services import accounts
from app.services.access import Caller
from app.store.models import Account
from engine.params import validated

ROLES = {
    "viewer": "Viewer: reads the reviews shared with them",
    "analyst": "Analyst: sees all data, runs studies and signs",
    "admin": "Admin: also manages people",
}


@page("/people")
def people_page(caller: Caller, _query: Query) -> Page:
    enabled = accounts.enabled(caller)
    rows = [_row(caller, account, is_enabled=account.id in enabled) for account in accounts.listed(caller)]
    form = Form(invite_person)
    fields = [form.text("name", "Name"), form.select("role", "Role", ROLES, "viewer")]
    return Page(
        "People",
        "People",
        [
            parts.header("People", lead="A disabled person is signed out at once. What they did stays on the record."),
            parts.card("Invite someone", form(parts.grid(fields), submit="Make their link")),
            parts.card(None, parts.table("People", ["Name", "Role", "Access", "Let in", "Shut out"], rows)),
        ],
    )


def _row(caller: Caller, account: Account, *, is_enabled: bool) -> list[object]:
    facts: list[object] = [account.name, account.role.capitalize(), "Active" if is_enabled else "None"]
    if account.id == caller.id:
        return [*facts, "", ""]
    relink = Form(reset_person, account.id).confirmed("Make a new link", "Their password and sessions will end.")
    disable = Form(disable_person, account.id).confirmed("Disable", "Their password, sessions and tokens will end.")
    return [*facts, relink, disable if is_enabled else ""]


def _link(name: str, path: str) -> html.Div:
    # Plain text, so that the admin does not spend it by following it.
    words = f"Send {name} this link. It works once, within a week. "
    return parts.notice([words, html.Code(f"{ctx.origin or ''}{path}")], "done")


@action
def invite_person(caller: Caller, _key: str, values: Values) -> html.Div:
    account = accounts.add(caller, validated(accounts.NewAccount, values))
    return _link(account.name, accounts.invite(caller, account.name))


@action
def reset_person(caller: Caller, account_id: str, _values: Values) -> html.Div:
    name = accounts.name_of(caller, account_id)
    return _link(name, accounts.invite(caller, name, reset=True))


@action
def disable_person(caller: Caller, account_id: str, _values: Values) -> None:
    accounts.disable(caller, accounts.name_of(caller, account_id))
    refresh()
