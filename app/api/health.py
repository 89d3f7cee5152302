"""Whether the server is alive, and whether its database is."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Request
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from app.api.proxy import site_of
from app.services.site import Site
from app.store.models import Account

router = APIRouter(tags=["health"])

SECONDS_FOR_DATABASE = 3
# Its own thread, since a database that hangs ties up all the others.
_PROBE = ThreadPoolExecutor(1)


@router.get("/api/health")
async def health(request: Request) -> dict[str, str]:
    """Always 200, since restarting the server would not bring its database back."""
    try:
        await asyncio.wait_for(asyncio.wrap_future(_PROBE.submit(_read, site_of(request))), SECONDS_FOR_DATABASE)
    except (SQLAlchemyError, TimeoutError):
        return {"status": "database unreachable"}
    return {"status": "ok"}


def _read(site: Site) -> None:
    with site.sessions() as db:
        db.scalar(select(Account.id).limit(1))
