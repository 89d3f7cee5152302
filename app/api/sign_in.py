"""Signing in and out. These are plain HTML forms, which password managers understand."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.templating import Jinja2Templates

from app import resources
from app.api.proxy import cookie_name, set_cookie, site_of
from app.services import accounts, sign_in
from engine.errors import Refusal

router = APIRouter(include_in_schema=False)
templates = Jinja2Templates(resources.folder("static") / "templates")
Field = Annotated[str, Form()]


@router.get("/sign-in")
def sign_in_page(request: Request, destination: Annotated[str, Query(alias="next")] = "/") -> Response:
    return page(request, "sign_in.html", destination=destination)


@router.post("/sign-in")
def sign_in_with_password(
    request: Request, name: Field = "", password: Field = "", destination: Field = "/"
) -> Response:
    try:
        session = sign_in.with_password(site_of(request), name, password, _address(request))
    except Refusal as refusal:
        return page(request, "sign_in.html", refusal.status, problem=refusal, name=name, destination=destination)
    return signed_in(request, session, destination)


@router.get("/welcome/{secret}")
def sign_in_with_link(request: Request, secret: str, destination: Annotated[str, Query(alias="next")] = "") -> Response:
    """An invitation waits for a click, since mail scanners open links. One printed at start-up says where to go."""
    if not destination:
        return page(request, "welcome.html")
    return _spend_link(request, secret, destination)


@router.post("/welcome/{secret}")
def accept_invitation(request: Request, secret: str) -> Response:
    return _spend_link(request, secret, "/password")


@router.get("/password")
def password_page(request: Request) -> Response:
    return _password_page(request)


@router.post("/password")
def set_password(request: Request, current: Field = "", new: Field = "", name: Field = "") -> Response:
    try:
        return signed_in(
            request, accounts.set_password(request.state.caller, current, new, _address(request), name), "/"
        )
    except Refusal as problem:
        return _password_page(request, 422, problem=problem)


@router.post("/sign-out")
def sign_out(request: Request) -> Response:
    cookie = cookie_name(site_of(request))
    sign_in.sign_out(site_of(request), request.cookies.get(cookie, ""))
    response = RedirectResponse("/sign-in", 303)
    set_cookie(request, response, cookie, "", seconds=0)
    return response


def _address(request: Request) -> str:
    return request.client.host if request.client else ""


def page(request: Request, template: str, status: int = 200, **context: Any) -> Response:
    settings = site_of(request).settings
    # At the public address, since the provider sends the browser back there and its cookie must be there too.
    sign_on = settings.oidc_issuer and f"{settings.public_url}/sign-in/provider"
    return templates.TemplateResponse(request, template, context | {"sign_on": sign_on}, status)


def _password_page(request: Request, status: int = 200, **context: Any) -> Response:
    account = accounts.own(request.state.caller)
    if account.issuer:
        problem = "You sign in through your firm, so you have no password here."
        return page(request, "refused.html", 409, heading="No password is needed", problem=problem)
    context |= {"name": account.name, "has_password": account.password_hash is not None}
    context["may_rename"] = account.name == accounts.FIRST_ADMIN
    return page(request, "password.html", status, shortest=accounts.SHORTEST_PASSWORD, **context)


def _spend_link(request: Request, secret: str, destination: str) -> Response:
    try:
        return signed_in(request, sign_in.with_link(site_of(request), secret), destination)
    except Refusal as refusal:
        return page(request, "sign_in.html", refusal.status, problem=refusal, destination="/")


def signed_in(request: Request, session: str, destination: str) -> Response:
    # Browsers take "//host" and "/\host" for another site.
    response = RedirectResponse(destination if re.match(r"/(\w|\?|$)", destination) else "/", 303)
    set_cookie(request, response, cookie_name(site_of(request)), session)
    return response
