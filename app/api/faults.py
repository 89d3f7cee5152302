"""What people are told, and what is logged, when a request fails through no fault of theirs."""

import logging
import re

from sqlalchemy import exc
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import logs
from app.api.sign_in import page
from app.store.database import is_disk_full
from app.store.models import new_id

log = logging.getLogger(__name__)

MESSAGES = {
    500: "Tailwise met a fault of its own. Try again, and if it happens again give your admin the reference {}.",
    503: "Tailwise cannot reach its database just now. Try again in a moment, and tell your admin if it lasts.",
    507: "The server's disk is full, so this could not be done. Ask your admin to make room, then try again.",
}


class Faults:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        has_begun = False

        async def send_and_note(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            await self.app(scope, receive, send_and_note)
        except ClientDisconnect:
            await Response(status_code=400)(scope, receive, send)
        except Exception as error:
            request, status, reference = Request(scope), status_of(error), new_id()[:8]
            log.exception("Fault %s, answered %d, in %s", reference, status, _place(request))
            if not has_begun:
                await _reply(request, status, MESSAGES[status].format(reference))(scope, receive, send)


def status_of(error: BaseException) -> int:
    causes = logs.causes(error)
    if is_disk_full(error):
        return 507
    is_down = any(isinstance(cause, exc.OperationalError | exc.InterfaceError | exc.TimeoutError) for cause in causes)
    # SQLite calls a wrong statement operational too.
    return 503 if is_down and "SQLITE_ERROR" not in map(logs.code_of, causes) else 500


def _place(request: Request) -> str:
    """The route's template and ids. The path itself may hold a link's secret or a file's own words."""
    template = getattr(request.scope.get("route"), "path", None)
    ids = {name: value for name, value in request.path_params.items() if re.fullmatch("[0-9a-f]{16}", str(value))}
    if caller := getattr(request.state, "caller", None):
        ids["account"] = caller.id
    where = template or ("the dashboard" if caller else "the guard")
    return " ".join([request.method, where, *(f"{name}={value}" for name, value in ids.items())])


def _reply(request: Request, status: int, message: str) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        return page(request, "refused.html", status, heading="Something went wrong", problem=message)
    return JSONResponse({"detail": message}, status)
