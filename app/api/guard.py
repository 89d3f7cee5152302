"""The one gate that every request passes: who is calling, and whether their browser meant to."""

from collections.abc import Sequence
from contextvars import ContextVar
from urllib.parse import urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.services import sign_in
from app.services.access import Caller
from app.services.site import Site

# Code and descriptions, which hold nobody's data.
STATIC = ("/assets/", "/_dash-component-suites/", "/static-offline-docs/", "/_favicon.ico")
OPEN = (*STATIC, "/api/health", "/docs", "/openapi.json", "/sign-in", "/welcome/")
UPLOAD = ("PUT", "/api/datasets")
MOST_BODY_BYTES = 5_000_000


def cookie_name(site: Site) -> str:
    """Browsers share cookies between ports, so the demo's must not overwrite another home's."""
    return f"tailwise_{sign_in.digest(str(site.settings.home.resolve()))[:8]}"


class Guard:
    def __init__(self, app: ASGIApp, site: Site, current: ContextVar[Caller], script_hashes: Sequence[str]) -> None:
        self.app, self.site, self.current = app, site, current
        self.cookie = cookie_name(site)
        self.policy = (
            f"default-src 'self'; script-src 'self' {' '.join(script_hashes)}; style-src 'self' 'unsafe-inline'; "
            "img-src 'self' data: blob:; font-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; "
            "form-action 'self'; object-src 'none'"
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request, path = Request(scope), scope["path"]
        is_upload = (request.method, path) == UPLOAD
        caller = None if path.startswith(OPEN) else await run_in_threadpool(self._identify, request)
        app = self.app
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            app = _refusal(403, "Requests from other sites are refused.")
        elif caller is None and not path.startswith(OPEN):
            app = _ask_to_sign_in(request)
        elif not is_upload and int(request.headers.get("content-length", 0)) > MOST_BODY_BYTES:
            app = _refusal(413, _TOO_LARGE)
        elif caller:
            request.state.caller = caller
            self.current.set(caller)
        return await app(scope, receive if is_upload else _limited(receive), self._with_headers(path, send))

    def _identify(self, request: Request) -> Caller | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return sign_in.identify(self.site, token.strip(), "token")
        return sign_in.identify(self.site, request.cookies.get(self.cookie, ""), "session")

    def _with_headers(self, path: str, send: Send) -> Send:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                # Swagger's page starts itself with an inline script.
                headers["content-security-policy"] = "frame-ancestors 'none'" if path == "/docs" else self.policy
                headers["x-content-type-options"] = "nosniff"
                headers["referrer-policy"] = "same-origin"
                if not path.startswith(STATIC):
                    headers["cache-control"] = "no-store"
            await send(message)

        return send_with_headers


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


def _is_cross_site(request: Request) -> bool:
    """Browsers say where a request came from, and a page cannot make them lie. Other clients send neither header."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"detail": message}, status, {"www-authenticate": "Bearer"} if status == 401 else None)


def _ask_to_sign_in(request: Request) -> Response:
    path, query = request.scope["path"], request.url.query
    if request.method == "GET" and not path.startswith(("/api/", "/_dash")):
        return RedirectResponse(f"/sign-in?{urlencode({'next': f'{path}?{query}' if query else path})}", 303)
    return _refusal(401, "Sign in, or send a valid token as 'Authorization: Bearer TOKEN'.")
