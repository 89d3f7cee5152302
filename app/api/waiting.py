"""Where a request waits for its turn: on the event loop, so that no number of them can use up the threads."""

import asyncio
from contextlib import suppress

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.services import turns

LONGEST_WAIT_SECONDS = 20


class WaitingRoom:
    """It goes inside the guard, which says who is calling and limits the body that is kept here."""

    def __init__(self, app: ASGIApp, lines: dict[turns.Work, turns.Line]) -> None:
        self.app, self.lines = app, lines

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = scope.get("state", {}).get("caller")
        # An upload is a PUT, and must not be kept in memory.
        if caller is None or scope["method"] not in ("GET", "POST"):
            return await self.app(scope, receive, send)
        visit, unrouted = turns.Visit(caller.id, self.lines), dict(scope)
        received: list[Message] = []

        async def keep() -> Message:
            received.append(await receive())
            return received[-1]

        async def repeat() -> Message:
            return received.pop(0) if received else await receive()

        async def reply(message: Message) -> None:
            # A slow reader must not keep the turn.
            visit.leave()
            await send(message)

        token = turns.VISIT.set(visit)
        try:
            with suppress(turns.MustWait):
                return await self.app(scope, keep, reply)
            await asyncio.wait([asyncio.wrap_future(visit.called)], timeout=LONGEST_WAIT_SECONDS)
            # If it has not been called by now, `take` refuses it, and its own page or route says so.
            if not await Request(scope, keep).is_disconnected():
                await self.app(unrouted, repeat, reply)
        finally:
            visit.leave()
            turns.VISIT.reset(token)
