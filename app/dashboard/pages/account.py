"""Your own account."""

from typing import Any

from dash import html, set_props

from app.dashboard import parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import refresh
from app.services import accounts
from app.services.access import Caller
from app.store.models import Account
from engine.params import validated


@page("/account")
def account_page(caller: Caller, _query: Query) -> Page:
    account, form = accounts.own(caller), Form(create_token)
    sign_out = html.Form(html.Button("Sign out", className="button"), action="/sign-out", method="post")
    docs, days = html.A("HTTP interface", href="/docs", target="_blank"), caller.site.settings.oidc_token_days
    pause = f" Your tokens pause when you have not signed in for {days} day{'s' * (days != 1)}."
    label = parts.grid([form.text("label", "Label", help="What will use it, such as “Quarterly reserving script”.")])
    return Page(
        "Account",
        "Account",
        [
            parts.header(caller.name, above=caller.role.capitalize(), actions=[sign_out]),
            _signing_in(account),
            parts.card(
                "API tokens",
                html.P(["A token lets a program use the ", docs, " as you.", pause if account.issuer else None]),
                form(label, submit="Create a token", primary=False),
                html.Div(_tokens(caller), id="own-tokens", className="stack"),
            ),
        ],
    )


def _signing_in(account: Account) -> html.Section:
    if account.issuer:
        words = "You sign in with your firm’s account, and your groups there set your role. You have no password here."
        return parts.card("Single sign-on", html.P(words))
    words, label = (
        ("Changing your password signs you out everywhere else.", "Change password")
        if account.password_hash
        else ("You have no password yet. Choose one, so that you can sign in again.", "Choose a password")
    )
    return parts.card("Password", html.P(words), parts.link_button(label, "/password"))


def _tokens(caller: Caller) -> list[Any]:
    rows = [
        [
            token.label or "No label",
            parts.when(token.created_at),
            # With no id, an open fold would pass to the token that takes this row next.
            html.Div(Form(revoke_token, token.id).confirmed("Revoke", "Its program will stop working."), id=token.id),
        ]
        for token in accounts.own_tokens(caller)
    ]
    if not rows:
        return [parts.muted("You have no tokens.")]
    revoke_all = Form(revoke_tokens).confirmed("Revoke all my tokens", "Programs that use them will stop working.")
    return [parts.table("Your tokens", ["Label", "Made", "Manage"], rows, "managed"), revoke_all if rows[1:] else None]


@action
def create_token(caller: Caller, _key: str, values: Values) -> html.Div:
    token = accounts.create_token(caller, caller.name, validated(accounts.NewToken, values).label)
    # Drawing the whole page again would take the token away before it is copied.
    set_props("own-tokens", {"children": _tokens(caller)})
    return parts.notice(["Copy it now; it is not shown again. ", html.Code(token)], "done")


@action
def revoke_token(caller: Caller, token_id: str, _values: Values) -> None:
    accounts.revoke_own_token(caller, token_id)
    refresh()


@action
def revoke_tokens(caller: Caller, _key: str, _values: Values) -> None:
    accounts.revoke_tokens(caller, caller.name)
    refresh()
