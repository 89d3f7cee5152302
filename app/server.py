"""The web application: the API, with the dashboard mounted behind it."""

import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

import dash
import uvicorn
from a2wsgi import WSGIMiddleware
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.concurrency import run_in_threadpool

from app import logs
from app.api import datasets, health, packs, plan, remarks, reviews, runs, sign_in, studies
from app.api.common import Problem, answer_errors
from app.api.faults import Faults
from app.api.guard import Guard, SafetyHeaders
from app.api.proxy import Compress
from app.api.waiting import WaitingRoom
from app.dashboard.shell import dashboard
from app.dashboard.visitor import CALLER
from app.services.access import NotFound
from app.services.site import Site

log = logging.getLogger(__name__)


def _pass_on(error: Exception) -> None:
    raise error


# With no handler, Dash prints the words of each callback's exception.
dash.hooks.error()(_pass_on)


def create_app(site: Site, *, compress: bool = False) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_api: FastAPI) -> AsyncIterator[None]:
        site.jobs.start()
        yield
        await run_in_threadpool(site.jobs.stop)
        log.info("Stopped")

    api = FastAPIOffline(title="Tailwise", version=version("tailwise"), lifespan=lifespan, redoc_url=None)
    api.state.site = site
    answer_errors(api)

    api.include_router(health.router)
    problems: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem, "description": "Refused, with the reason"}}
    for resource in (studies, datasets, runs, reviews, plan, remarks, packs):
        api.include_router(resource.router, prefix="/api", responses=problems)
    api.include_router(sign_in.router)
    if site.settings.oidc_issuer:
        from app.api import sign_on

        api.include_router(sign_on.router)

    # Dash would answer any unknown path with its page.
    @api.api_route("/api/{_path:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"], include_in_schema=False)
    def unknown(_path: str) -> None:
        raise NotFound("There is no such route. See /docs.")

    ui = dashboard()
    # Flask would answer a fault itself, and redirect a path with "//" in it to the address behind the proxy.
    ui.server.config["PROPAGATE_EXCEPTIONS"] = True
    ui.server.url_map.merge_slashes = False
    pages: Any = WSGIMiddleware(ui.server, workers=32)
    api.mount("/", pages)
    # The last to be added is the first to see a request.
    api.add_middleware(WaitingRoom, lines=site.lines)
    api.add_middleware(Guard, site=site, current=CALLER)
    api.add_middleware(Faults)
    api.add_middleware(SafetyHeaders, script_hashes=ui.csp_hashes())
    api.add_middleware(Compress, always=compress)
    return api


def serve(site: Site, listener: socket.socket) -> None:
    logs.set_up()
    settings, (host, port) = site.settings, listener.getsockname()[:2]
    config = uvicorn.Config(
        create_app(site, compress=bool(settings.public_url) or host not in ("127.0.0.1", "::1")),
        log_config=None,
        # Addresses hold one-time links and file names.
        access_log=False,
        forwarded_allow_ips=[str(network) for network in settings.trusted_proxies],
        timeout_graceful_shutdown=3,
    )
    sign_on = "with" if settings.oidc_issuer else "without"
    started = "Started Tailwise %s on port %d, on %s, %s single sign-on"
    log.info(started, version("tailwise"), port, site.database.dialect.name, sign_on)
    uvicorn.Server(config).run([listener])
