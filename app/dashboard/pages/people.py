"""Who may sign in."""

from typing import Any

from dash import ctx, html, set_props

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
THROUGH_PROVIDER = (
    "People with a firm’s account need no invitation: they appear below once they sign in, in their groups’ role."
)


@page("/people")
def people_page(caller: Caller, _query: Query) -> Page:
    form = Form(invite_person)
    fields = [form.text("name", "Name"), form.select("role", "Role", ROLES, "viewer")]
    return Page(
        "People",
        "People",
        [
            parts.header(
                "People",
                lead="Disabling an account signs it out at once. What it did stays on the record.",
            ),
            parts.card(
                "Invite someone",
                html.P(THROUGH_PROVIDER) if caller.site.settings.oidc_issuer else None,
                form(parts.grid(fields), submit="Make their link"),
            ),
            parts.card(None, html.Div(_table(caller), id="people")),
        ],
    )


def _table(caller: Caller) -> html.Div:
    rows = [
        [
            html.Div([account.name, parts.muted("Single sign-on") if account.issuer else None]),
            account.role.capitalize(),
            standing,
            parts.muted("This is you.") if account.id == caller.id else _folds(account),
        ]
        for account, standing in accounts.with_standing(caller)
    ]
    return parts.table("People", ["Name", "Role", "Access", "Manage"], rows, "managed")


def _folds(account: Account) -> html.Div:
    # A new id closes the folds once one of them has done its work.
    return html.Div(_forms(account), id=f"{account.id}-{account.role}-{account.disabled}", className="folds")


def _forms(account: Account) -> list[Any]:
    if account.disabled:
        then = "They can sign in again." if account.issuer else "They will then need a new link."
        return [Form(enable_person, account.id).confirmed("Enable", then)]
    disable = Form(disable_person, account.id)
    if account.issuer:
        return [disable.confirmed("Disable", "Their sessions and tokens will end, and they cannot sign in.")]
    form = Form(change_role, account.id)
    role = form.radios("role", "Role", {role: role.capitalize() for role in ROLES}, account.role)
    return [
        disable.confirmed("Disable", "Their password, sessions and tokens will end."),
        parts.fold("Change role", form(role, submit="Save", primary=False)),
        Form(reset_person, account.id).confirmed("Make a new link", "Their password and sessions will end."),
    ]


def _link(caller: Caller, name: str, path: str) -> html.Div:
    # Plain text, so that the admin does not spend it by following it.
    words = f"Send {name} this link. It works once, within a week. "
    link = f"{caller.site.settings.public_url or ctx.origin or ''}{path}"
    copy = html.Button("Copy the link", type="button", className="button", **parts.data(copy=link))
    return parts.notice([words, html.Code(link), copy], "done")


@action
def invite_person(caller: Caller, _key: str, values: Values) -> html.Div:
    account = accounts.add(caller, validated(accounts.NewAccount, values))
    link = _link(caller, account.name, accounts.invite(caller, account.name))
    # Drawing the whole page again would take the link away before it is copied.
    set_props("people", {"children": _table(caller)})
    return link


@action
def reset_person(caller: Caller, account_id: str, _values: Values) -> html.Div:
    name = accounts.name_of(caller, account_id)
    return _link(caller, name, accounts.invite(caller, name, reset=True))


@action
def change_role(caller: Caller, account_id: str, values: Values) -> None:
    name = accounts.name_of(caller, account_id)
    accounts.change_role(caller, validated(accounts.NewAccount, values | {"name": name}))
    refresh()


@action
def disable_person(caller: Caller, account_id: str, _values: Values) -> None:
    accounts.disable(caller, accounts.name_of(caller, account_id))
    refresh()


@action
def enable_person(caller: Caller, account_id: str, _values: Values) -> None:
    accounts.enable(caller, accounts.name_of(caller, account_id))
    refresh()
