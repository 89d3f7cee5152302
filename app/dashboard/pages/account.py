"""Your own account."""

from dash import html

from app.dashboard import parts
from app.dashboard.forms import Form, Values, action
from app.dashboard.routes import Page, Query, page
from app.services import accounts
from app.services.access import Caller


@page("/account")
def account_page(caller: Caller, _query: Query) -> Page:
    sign_out = html.Form(html.Button("Sign out", className="button"), action="/sign-out", method="post")
    password = (
        ("Changing your password signs you out everywhere else.", "Change password")
        if accounts.has_password(caller)
        else ("You have no password yet. Choose one, so that you can sign in again.", "Choose a password")
    )
    cards = [
        parts.card("Password", html.P(password[0]), html.A(password[1], href="/password", className="button")),
        parts.card(
            "API tokens",
            html.P(
                ["A token lets a program use the ", html.A("HTTP interface", href="/docs", target="_blank"), " as you."]
            ),
            Form(create_token)(submit="Create a token", primary=False),
            Form(revoke_tokens).confirmed("Revoke all my tokens", "Programs that use them will stop working."),
        ),
    ]
    return Page(
        "Account",
        "Account",
        [parts.header(caller.name, above=caller.role.capitalize(), actions=[sign_out]), parts.grid(cards)],
    )


@action
def create_token(caller: Caller, _key: str, _values: Values) -> html.Div:
    return parts.notice(
        ["Copy it now; it is not shown again. ", html.Code(accounts.create_token(caller, caller.name))], "done"
    )


@action
def revoke_tokens(caller: Caller, _key: str, _values: Values) -> html.Div:
    accounts.revoke_tokens(caller, caller.name)
    return parts.notice("Your tokens no longer work.", "done")
