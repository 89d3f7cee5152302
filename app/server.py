"""The web application: the API, with the dashboard mounted behind it."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

import uvicorn
from a2wsgi import WSGIMiddleware
from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi_offline import FastAPIOffline
from starlette.concurrency import run_in_threadpool

from app.api import datasets, packs, plan, remarks, reviews, runs, sign_in, studies
from app.api.common import Problem, answer_errors
from app.api.guard import Guard
from app.dashboard.shell import dashboard
from app.dashboard.visitor import CALLER
from app.services.access import NotFound
from app.services.site import Site


def create_app(site: Site, *, compress: bool = False) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_api: FastAPI) -> AsyncIterator[None]:
        site.jobs.start()
        yield
        await run_in_threadpool(site.jobs.stop)

    api = FastAPIOffline(title="Tailwise", version=version("tailwise"), lifespan=lifespan, redoc_url=None)
    api.state.site = site
    answer_errors(api)

    @api.get("/api/health", tags=["health"])
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    problems: dict[int | str, dict[str, Any]] = {"4XX": {"model": Problem, "description": "Refused, with the reason"}}
    for resource in (studies, datasets, runs, reviews, plan, remarks, packs):
        api.include_router(resource.router, prefix="/api", responses=problems)
    api.include_router(sign_in.router)

    # Dash would answer any unknown path with its page.
    @api.api_route("/api/{_path:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"], include_in_schema=False)
    def unknown(_path: str) -> None:
        raise NotFound("There is no such route. See /docs.")

    ui = dashboard()
    pages: Any = WSGIMiddleware(ui.server, workers=32)
    api.mount("/", pages)
    api.add_middleware(Guard, site=site, current=CALLER, script_hashes=ui.csp_hashes())
    if compress:
        api.add_middleware(GZipMiddleware, compresslevel=4)
    return api


def serve(site: Site, listener: socket.socket) -> None:
    # Compressing costs more than it saves when the browser is on the same machine.
    app = create_app(site, compress=listener.getsockname()[0] not in ("127.0.0.1", "::1"))
    # No access log: addresses hold one-time links.
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=3)
    uvicorn.Server(config).run([listener])
