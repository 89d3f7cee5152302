"""Choosing a study."""

from dash import html

from app.dashboard import parts
from app.dashboard.routes import Page, Query, page
from app.services.access import Caller
from engine import registry
from engine.study import AnyStudy


@page("/studies")
def studies_page(caller: Caller, _query: Query) -> Page:
    caller.require("analyst")
    cards = [
        html.A(
            [parts.muted(study.title), html.H2(study.question), html.P(study.summary), parts.muted(_needs(study))],
            href=f"/studies/{study.name}",
            className="card choice",
        )
        for study in registry.studies()
    ]
    return Page("Studies", "Studies", [parts.header("What do you want to know?", above="Studies"), parts.grid(cards)])


def _needs(study: AnyStudy) -> str:
    if not study.inputs:
        return "Needs no file"
    return f"{'Needs' if study.inputs[0].required else 'Takes'}: {study.inputs[0].title.lower()}"
