"""The pieces that pages are made of. All text goes in as text, never as markup."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from dash import html

from app.review import glossary
from engine import Finding
from engine.result import status_word

# A status is a word and a shape as well as a colour.
SHAPES = {"Red": "■", "Amber": "▲", "Green": "●", "Not tested": "○", "Partly tested": "◐", "Info": "◆"}


def aria(**attributes: str) -> dict[str, Any]:
    return {f"aria-{name}": value for name, value in attributes.items()}


def data(**attributes: str) -> dict[str, Any]:
    return {f"data-{name}": value for name, value in attributes.items()}


def sends(store: str, value: Any) -> dict[str, Any]:
    """Attributes that make a click put `value` in a store (see static/assets/shell.js)."""
    return data(store=store, value=json.dumps(value))


def pill(word: str) -> html.Span:
    shape = html.Span(SHAPES.get(word, ""), **aria(hidden="true"))
    return html.Span([shape, word], className=f"pill {word.lower().replace(' ', '-')}")


def status(finding: Finding) -> html.Span:
    return pill(status_word(finding))


def glossed(text: str) -> list[Any]:
    """Text whose terms link to the glossary."""
    return [
        html.A(words, href=f"/glossary#{glossary.anchor(term)}", className="term") if term else words
        for words, term in glossary.marked(text)
    ]


def bullets(lines: Iterable[str], otherwise: str) -> Any:
    items = [html.Li(glossed(line)) for line in lines]
    return html.Ul(items) if items else muted(otherwise)


def header(title: Any, *, above: Any = None, lead: Any = None, actions: Sequence[Any] = ()) -> html.Header:
    words = [html.P(above, className="muted") if above else None, html.H1(title), html.P(lead) if lead else None]
    return html.Header([html.Div(words), html.Div(list(actions), className="actions")], className="page-header")


def card(title: Any, *children: Any, className: str = "") -> html.Section:
    return html.Section([html.H2(title) if title else None, *children], className=f"card {className}")


def grid(children: Iterable[Any], className: str = "") -> html.Div:
    return html.Div(list(children), className=f"grid {className}")


def muted(*children: Any) -> html.P:
    return html.P(list(children), className="muted")


def notice(message: Any, kind: str = "problem") -> html.Div:
    return html.Div(message, className=f"notice {kind}")


def empty(message: str, *actions: Any) -> html.Section:
    return card(None, html.P(message), html.Div(list(actions), className="actions"), className="empty")


def fold(summary: Any, *children: Any, is_open: bool = False) -> html.Details:
    return html.Details([html.Summary(summary), html.Div(list(children), className="stack")], open=is_open)


def link_button(label: str, href: str, *, primary: bool = False) -> html.A:
    return html.A(label, href=href, className="button primary" if primary else "button")


def table(label: str, headings: Sequence[str], rows: Iterable[Sequence[Any]], className: str = "") -> html.Div:
    """A short table. One that is too wide scrolls, by keyboard too."""
    head = html.Thead(html.Tr([html.Th(heading, scope="col") for heading in headings]))
    body = html.Tbody(
        [
            html.Tr([html.Td(cell, **data(heading=heading)) for heading, cell in zip(headings, row, strict=True)])
            for row in rows
        ]
    )
    return html.Div(
        html.Table([head, body], className=className),
        className="scrolls",
        tabIndex=0,
        role="group",
        **aria(label=label),
    )


def facts(pairs: Iterable[tuple[str, Any]]) -> html.Dl:
    return html.Dl([part for term, value in pairs for part in (html.Dt(term), html.Dd(value))])


def when(time: datetime) -> str:
    return f"{time.day} {time:%b %Y, %H:%M} UTC"
