"""Single sign-on: OpenID Connect's code flow, with PKCE.

Between its two steps the browser keeps the nonce and verifier, in a cookie named after the state. So only the browser
that began can finish, in any web process.
"""

import logging
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse
from httpx2 import HTTPError
from starlette.concurrency import run_in_threadpool

from app.api.proxy import cookie_name, set_cookie, site_of
from app.api.sign_in import page, signed_in
from app.services import sign_on
from app.services.access import Forbidden, NotSignedIn
from app.settings import Settings
from engine.errors import Refusal

log = logging.getLogger(__name__)
router = APIRouter(include_in_schema=False)

CALLBACK = "/sign-in/callback"
SECONDS_TO_FINISH, SECONDS_FOR_PROVIDER = 900, 10
# Browsers drop a cookie of over 4 kB.
LONGEST_DESTINATION = 1000
# A reply that is not JSON is a ValueError, and one that lacks a part a KeyError or RuntimeError.
PROVIDER_FAULTS = (HTTPError, AuthlibBaseError, ValueError, KeyError, RuntimeError)
# The standard's own codes. Anything else that comes as an error could be anyone's words.
ERROR_CODES = {
    "access_denied", "invalid_client", "invalid_grant", "invalid_request", "invalid_scope", "unauthorized_client",
}  # fmt: skip


class ProviderDown(Refusal):
    status = 503


@router.get("/sign-in/provider")
async def go_to_provider(request: Request, destination: Annotated[str, Query(alias="next")] = "/") -> Response:
    site = site_of(request)
    try:
        begun = await _client(site.settings).create_authorization_url(f"{site.settings.public_url}{CALLBACK}")
    except PROVIDER_FAULTS as error:
        return _refused(request, _failure(error), destination)
    kept = {"nonce": begun["nonce"], "verifier": begun["code_verifier"]}
    if len(destination.encode()) <= LONGEST_DESTINATION:
        kept["next"] = destination
    response = RedirectResponse(begun["url"], 303)
    set_cookie(request, response, f"{cookie_name(site)}_{begun['state']}", urlencode(kept), SECONDS_TO_FINISH)
    return response


@router.get(CALLBACK)
async def return_from_provider(request: Request, state: str = "", code: str = "", error: str = "") -> Response:
    site = site_of(request)
    cookie = f"{cookie_name(site)}_{state}"
    kept = dict(parse_qsl(request.cookies.get(cookie, "")))
    destination = kept.get("next", "/")
    if not (state.isalnum() and {"nonce", "verifier"} <= kept.keys()):
        log.warning("Refused a single sign-on: it was not begun in this browser, or has expired")
        return _refused(request, NotSignedIn("That sign-in has expired, or was begun in another browser."), destination)
    try:
        if not code:
            log.warning("Refused a single sign-on: the provider said %s", error if error in ERROR_CODES else "no")
            raise NotSignedIn("Your firm's provider did not sign you in.")
        claims = await _verified_claims(site.settings, code, kept["nonce"], kept["verifier"])
        response = signed_in(request, await run_in_threadpool(sign_on.admit, site, claims), destination)
    except Refusal as refusal:
        response = _refused(request, refusal, destination)
    set_cookie(request, response, cookie, "", seconds=0)
    return response


def _client(settings: Settings) -> Any:
    """A new one each time, so that a provider that is down, or has new keys, is noticed at once."""
    assert settings.oidc_client_secret
    return OAuth().register(
        "provider",
        client_id=settings.oidc_client_id,
        client_secret=settings.oidc_client_secret.get_secret_value(),
        server_metadata_url=f"{settings.oidc_issuer}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(["openid", *settings.oidc_scopes.replace(",", " ").split()])),
            "code_challenge_method": "S256",
            "timeout": SECONDS_FOR_PROVIDER,
        },
    )


async def _verified_claims(settings: Settings, code: str, nonce: str, verifier: str) -> sign_on.Claims:
    client = _client(settings)
    try:
        token = await client.fetch_access_token(f"{settings.public_url}{CALLBACK}", code=code, code_verifier=verifier)
        # Authlib checks the signature, issuer, times and nonce by itself.
        also = {"aud": {"essential": True, "value": settings.oidc_client_id}, "sub": {"essential": True}}
        claims: dict[str, Any] | None = await client.parse_id_token(token, nonce, also)
        if claims is None:
            raise KeyError("id_token")
        # Some providers keep the ID token small, and give the rest only when asked.
        if {"name", settings.oidc_groups_claim} - claims.keys() and "userinfo_endpoint" in client.server_metadata:
            return {**await client.userinfo(token=token | {"userinfo": claims}), **claims}
    except PROVIDER_FAULTS as error:
        raise _failure(error) from None
    return claims


def _failure(error: Exception) -> Refusal:
    code = getattr(error, "error", None)
    log.warning("A single sign-on failed%s", f" with {code}" if code in ERROR_CODES else "", exc_info=error)
    if isinstance(error, AuthlibBaseError):
        return NotSignedIn(
            "Your firm's provider gave an answer that Tailwise cannot accept. Tell your admin if it lasts."
        )
    return ProviderDown("Your firm's sign-in provider is not answering. Try again in a moment.")


def _refused(request: Request, refusal: Refusal, destination: str) -> Response:
    heading = "You have no access" if isinstance(refusal, Forbidden) else "You are not signed in"
    return page(request, "refused.html", refusal.status, heading=heading, problem=refusal, destination=destination)
