"""Which function draws each address."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

from app.services.access import Caller, NotFound
from app.shapes import check_plain

Query = Mapping[str, str]
ROUTES = Map(strict_slashes=False)


@dataclass(frozen=True)
class Page:
    """`section` is the sidebar's entry for the page, and `review_id` the review that the sidebar should show."""

    title: str
    section: str
    content: list[Any]
    review_id: str | None = None


def offset_in(query: Query) -> int:
    """Where a long list starts."""
    return int(query["from"][:9]) if query.get("from", "").isdecimal() else 0


def page(*paths: str) -> Callable[[Callable[..., Page]], Callable[..., Page]]:
    """Register a function of the caller, the query and the path's `<parts>`."""

    def register(draw: Callable[..., Page]) -> Callable[..., Page]:
        for path in paths:
            ROUTES.add(Rule(path, endpoint=draw))
        return draw

    return register


def draw_page(caller: Caller, path: str, search: str) -> Page:
    try:
        draw, parts = ROUTES.bind("").match(path)
    except HTTPException:
        raise NotFound("There is no page at this address.") from None
    query = dict(parse_qsl(search.removeprefix("?")))
    check_plain(query)
    drawn: Page = draw(caller, query, **parts)
    return drawn
