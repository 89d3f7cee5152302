"""The frame around every page: sidebar, address and dialog."""

import gc
from functools import cache
from typing import Any

import dash
import dash_mantine_components as dmc
import flask
from dash import Dash, Input, Output, callback, dcc, html

from app import resources
from app.dashboard import pages, parts, tables  # noqa: F401
from app.dashboard.routes import Page, draw_page
from app.dashboard.visitor import CALLER, in_browser
from app.services import reviews
from app.services.access import Caller
from app.shapes import check_json
from engine.errors import Refusal

NAVY = ["#E8F0F7", "#D3E1EE", "#A9C2DA", "#7BA1C4", "#5485B2", "#2F6593", "#12436D", "#0E375A", "#0C2C48", "#082036"]
THEME: Any = {
    "fontFamily": "Inter, system-ui, sans-serif",
    "colors": {"navy": NAVY},
    "primaryColor": "navy",
    "defaultRadius": 7,
    "black": "#16202A",
    "respectReducedMotion": True,
}
REVIEW_PAGES = {
    "Board summary": "",
    "Findings": "/findings",
    "Plan": "/plan",
    "Judgements": "/judgements",
    "Board packs": "/packs",
    "The record": "/record",
}
INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="/assets/icon.svg">{%css%}</head>
<body>{%app_entry%}{%config%}{%scripts%}{%renderer%}</body>
</html>"""


@cache
def dashboard() -> Dash:
    """One to a process, since the first `Dash` takes all the registered callbacks."""
    # A page is thousands of short-lived objects. At Python's own threshold a busy server stops every few seconds,
    # for a quarter of a second, to collect garbage.
    gc.set_threshold(20_000)
    # Mantine 3 stays blank on Dash's default React.
    dash._dash_renderer._set_react_version("19.2.4")  # type: ignore[no-untyped-call]
    ui = Dash(
        __name__,
        title="Tailwise",
        update_title=None,
        index_string=INDEX,
        assets_folder=str(resources.folder("static") / "assets"),
        suppress_callback_exceptions=True,
        enable_mcp=False,
    )
    ui.layout = dmc.MantineProvider(
        [
            dcc.Location(id="address", refresh=False),
            dcc.Store(id="go"),
            dcc.Store(id="refresh"),
            dcc.Store(id="title"),
            html.A("Skip to the content", href="#content", className="skip"),
            html.Nav(id="sidebar", **parts.aria(label="Main")),
            html.Main(html.P("Loading…", className="muted", role="status"), id="content", tabIndex=-1),
            html.Div(id="toast", role="alert"),
            *tables.dialog(),
        ],
        theme=THEME,
        forceColorScheme="light",
    )
    ui.server.before_request(lambda: check_json(flask.request.get_data()))
    ui.server.register_error_handler(Refusal, lambda refusal: ({"detail": str(refusal)}, refusal.status))
    # Dash finishes setting itself up on its first request, which must not be several at once.
    ui.server.test_client().get("/")
    return ui


@callback(
    Output("content", "children"),
    Output("sidebar", "children"),
    Output("title", "data"),
    Input("address", "pathname"),
    Input("address", "search"),
    Input("refresh", "data"),
    running=[(Output("content", "className"), "loading", "")],
)
def show_page(path: str, search: str, _refresh: float | None) -> tuple[Any, ...]:
    caller = CALLER.get()
    try:
        page = draw_page(caller, path, search or "")
    except Refusal as refusal:
        home = parts.link_button("Go to the board summary", "/", primary=True)
        page = Page(
            "Cannot show this page", "", [parts.header("We cannot show this page"), parts.empty(str(refusal), home)]
        )
    return page.content, _sidebar(caller, page), page.title


in_browser("arrive", Input("title", "data"))
in_browser("go", Input("go", "data"))


def _sidebar(caller: Caller, page: Page) -> list[Any]:
    shared = reviews.listed(caller)
    review = next((review for review in shared if review.id == page.review_id), shared[0] if shared else None)
    explore = {"What if we are wrong?": "/what-if"}
    if caller.is_analyst:
        explore |= {"Data": "/data", "Studies": "/studies"}
    own = (
        {label: f"/reviews/{review.id}{path}" for label, path in REVIEW_PAGES.items()}
        if review
        else {"Board summary": "/"}
    )
    people = {"People": "/people"} if caller.is_at_least("admin") else {}
    groups = [
        (review.name if review else "Review", own),
        ("Explore", explore | {"Runs": "/runs", "Reviews": "/reviews"}),
        (caller.name, {"Glossary": "/glossary", **people, "Account": "/account"}),
    ]
    return [
        html.A("Tailwise", href="/", className="brand"),
        *(
            html.Div(
                [
                    html.P(heading),
                    *(
                        html.A(label, href=href, **parts.aria(current="page" if label == page.section else "false"))
                        for label, href in links.items()
                    ),
                ],
                className="group",
            )
            for heading, links in groups
        ),
    ]
