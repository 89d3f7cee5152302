"""Who is looking, and where to send them next."""

import time
from contextvars import ContextVar

from dash import ClientsideFunction, Input, Output, State, clientside_callback, set_props

from app.services.access import Caller

# Set by the guard for each request. It carries the site, so the dashboard itself holds no state.
CALLER: ContextVar[Caller] = ContextVar("caller")


def go(href: str) -> None:
    set_props("go", {"data": {"href": href, "asked": time.time()}})


def scroll_to(element_id: str) -> None:
    set_props("go", {"data": {"element": element_id, "asked": time.time()}})


def refresh() -> None:
    set_props("refresh", {"data": time.time()})


def in_browser(function: str, *dependencies: Input | Output | State) -> None:
    """Register a function of static/assets/shell.js as a callback."""
    script = ClientsideFunction("tailwise", function)
    clientside_callback(script, *dependencies, prevent_initial_call=True)
