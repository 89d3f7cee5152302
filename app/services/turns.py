"""Turns at computing in the web process, so that what-ifs and drafts can starve neither the pages nor each other.

A request that must wait holds no thread: it is abandoned, and made again from the start when its turn comes
(see `app.api.waiting`). So take a turn only in a request that changes nothing.
"""

import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

from engine.errors import Refusal

# A "move" takes milliseconds, so it has a line of its own rather than wait behind seconds of simulation.
Work = Literal["move", "what-if", "document"]
AT_ONCE: dict[Work, int] = {"move": 1, "what-if": 2, "document": 1}


class Busy(Refusal):
    status = 429


class MustWait(BaseException):
    """Not an `Exception`, which Flask and FastAPI would answer as a fault."""


class Line:
    """First come, first served, but a person has one turn at a time, and after it goes to the back."""

    def __init__(self, at_once: int) -> None:
        self._at_once, self._lock = at_once, threading.Lock()
        self.waiting: list[Visit] = []
        self._served: dict[str, Visit] = {}

    def join(self, visit: "Visit") -> None:
        with self._lock:
            self.waiting.append(visit)
            self._call_next()

    def leave(self, visit: "Visit") -> None:
        with self._lock:
            if visit in self.waiting:
                self.waiting.remove(visit)
            elif self._served.get(visit.person) is visit:
                del self._served[visit.person]
                self.waiting.sort(key=lambda other: other.person == visit.person)
                self._call_next()

    def _call_next(self) -> None:
        for visit in list(self.waiting):
            if len(self._served) < self._at_once and visit.person not in self._served:
                self.waiting.remove(visit)
                self._served[visit.person] = visit
                visit.called.set_result(None)


@dataclass(eq=False)
class Visit:
    """One request, which joins one line at most."""

    person: str
    lines: Mapping[Work, Line]
    line: Line | None = None
    called: Future[None] = field(default_factory=Future)

    def leave(self) -> None:
        if self.line:
            self.line.leave(self)


VISIT: ContextVar[Visit | None] = ContextVar("visit", default=None)


def take(work: Work) -> None:
    """The turn lasts until the reply begins, since drawing an answer can cost as much as computing it."""
    if (visit := VISIT.get()) is None or visit.called.done():
        return
    if visit.line:
        raise Busy("Too many people are asking at once. Try again in a moment.")
    visit.line = visit.lines[work]
    visit.line.join(visit)
    if not visit.called.done():
        raise MustWait
