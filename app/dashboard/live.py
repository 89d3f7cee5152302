"""Sliders whose answers follow at once."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, dcc, html

from app.dashboard.visitor import in_browser
from app.services.turns import Busy
from engine.errors import Refusal


def slider(slider_id: Any, reading_id: Any, label: str, reading: str, value: float, **scale: Any) -> html.Div:
    """A click on the track, or the arrow keys, do as well as a drag."""
    return html.Div(
        [
            html.Div([html.Span(label), html.Span(reading, id=reading_id)], className="slider-label"),
            dmc.Slider(
                id=slider_id,
                value=value,
                thumbLabel=label,
                label=None,
                updatemode="drag",
                size="sm",
                thumbSize=24,
                **scale,
            ),
        ],
        className="slider",
    )


def apology(refusal: Refusal) -> str:
    """The headline in place of an answer."""
    return "The server is too busy to answer" if isinstance(refusal, Busy) else "We cannot answer that what-if"


class Pace:
    """Keeps one question at the server at a time, always the latest, so that a drag builds no backlog."""

    def __init__(self, name: str) -> None:
        self.wanted, self.asked, self.busy = (f"{name}-{store}" for store in ("wanted", "asked", "busy"))
        self.running = [(Output(self.busy, "data"), True, False)]
        in_browser(
            "pace",
            Output(self.asked, "data"),
            Input(self.wanted, "data"),
            Input(self.busy, "data"),
            State(self.asked, "data"),
        )

    def stores(self, shown: Any) -> list[dcc.Store]:
        return [dcc.Store(id=self.wanted, data=shown), dcc.Store(id=self.asked, data=shown), dcc.Store(id=self.busy)]
