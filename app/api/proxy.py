"""What depends on how browsers reach the site: directly, or through a proxy at a public address."""

from fastapi.middleware.gzip import GZipMiddleware
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.services import sign_in
from app.services.site import Site


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def is_secure(request: Request) -> bool:
    """uvicorn has already taken the scheme from a trusted proxy."""
    return request.scope["scheme"] == "https" or _is_public_over_https(site_of(request))


def cookie_name(site: Site) -> str:
    """Alike for a site's web processes. Browsers share cookies between ports, so it differs from site to site."""
    name = f"tailwise_{sign_in.digest(site.settings.public_url or str(site.database.url.database))[:8]}"
    # With this prefix, the firm's other hosts cannot plant the cookie.
    return f"__Host-{name}" if _is_public_over_https(site) else name


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int | None = None) -> None:
    """Zero seconds deletes it."""
    response.set_cookie(name, value, seconds, httponly=True, samesite="lax", secure=is_secure(request))


def _is_public_over_https(site: Site) -> bool:
    return (site.settings.public_url or "").startswith("https:")


class Compress:
    """Compressing costs more than it saves when the browser is on the same machine."""

    def __init__(self, app: ASGIApp, always: bool) -> None:
        self.plain, self.compressed, self.always = app, GZipMiddleware(app, compresslevel=4), always

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_far = scope["type"] == "http" and (self.always or "x-forwarded-for" in Headers(scope=scope))
        await (self.compressed if is_far else self.plain)(scope, receive, send)
