"""The one gate that every request passes: who is calling, and whether their browser meant to."""

from collections.abc import Sequence
from contextvars import ContextVar
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.proxy import cookie_name, is_secure
from app.services import sign_in
from app.services.access import Caller
from app.services.site import Site

# Code and descriptions, which hold nobody's data.
STATIC = ("/assets/", "/_dash-component-suites/", "/static-offline-docs/", "/_favicon.ico")
OPEN = (*STATIC, "/api/health", "/docs", "/openapi.json", "/sign-in", "/welcome/")
UPLOAD = ("PUT", "/api/datasets")
MOST_BODY_BYTES = 5_000_000


class Guard:
    def __init__(self, app: ASGIApp, site: Site, current: ContextVar[Caller]) -> None:
        self.app, self.site, self.current = app, site, current
        self.cookie = cookie_name(site)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request, path = Request(scope), scope["path"]
        is_upload = (request.method, path) == UPLOAD
        caller = None if path.startswith(OPEN) else await run_in_threadpool(self._identify, request)
        app = self.app
        if request.method not in ("GET", "HEAD") and _is_cross_site(request, self.site.settings.public_url):
            app = _refusal(403, "Requests from other sites are refused.")
        elif caller is None and not path.startswith(OPEN):
            app = _ask_to_sign_in(request)
        elif not is_upload and int(request.headers.get("content-length", 0)) > MOST_BODY_BYTES:
            app = _refusal(413, _TOO_LARGE)
        elif caller:
            request.state.caller = caller
            self.current.set(caller)
        return await app(scope, receive if is_upload else _limited(receive), send)

    def _identify(self, request: Request) -> Caller | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return sign_in.identify(self.site, token.strip(), "token")
        return sign_in.identify(self.site, request.cookies.get(self.cookie, ""), "session")


class SafetyHeaders:
    """Tells the browser what a page may do, whatever the reply."""

    def __init__(self, app: ASGIApp, script_hashes: Sequence[str]) -> None:
        self.app = app
        self.policy = (
            f"default-src 'self'; script-src 'self' {' '.join(script_hashes)}; style-src 'self' 'unsafe-inline'; "
            "img-src 'self' data: blob:; font-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; "
            "form-action 'self'; object-src 'none'"
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                # Swagger's page starts itself with an inline script.
                headers["content-security-policy"] = "frame-ancestors 'none'" if path == "/docs" else self.policy
                headers["x-content-type-options"] = "nosniff"
                headers["referrer-policy"] = "same-origin"
                if not path.startswith(STATIC):
                    headers["cache-control"] = "no-store"
                if is_secure(Request(scope)):
                    headers["strict-transport-security"] = "max-age=31536000"
            await send(message)

        await self.app(scope, receive, send_with_headers)


_TOO_LARGE = f"The request is over the limit of {MOST_BODY_BYTES:,} bytes. Send files to PUT /api/datasets."


def _limited(receive: Receive) -> Receive:
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        if (received := received + len(message.get("body", b""))) > MOST_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return receive_within_limit


def _is_cross_site(request: Request, public_url: str | None) -> bool:
    """Browsers say where a request came from, and a page cannot make them lie. Other clients send neither header."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # A proxy may have put its own address for the server in Host.
    ours = (None, public_url, *(f"{scheme}://{request.headers.get('host')}" for scheme in ("http", "https")))
    return request.headers.get("origin") not in ours


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"detail": message}, status, {"www-authenticate": "Bearer"} if status == 401 else None)


def _ask_to_sign_in(request: Request) -> Response:
    path, query = request.scope["path"], request.scope["query_string"].decode("latin-1")
    if request.method == "GET" and not path.startswith(("/api/", "/_dash")):
        return RedirectResponse(f"/sign-in?{urlencode({'next': f'{path}?{query}' if query else path})}", 303)
    return _refusal(401, "Sign in, or send a valid token as 'Authorization: Bearer TOKEN'.")
