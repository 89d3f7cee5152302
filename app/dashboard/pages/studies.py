"""Choosing a study, from the question that brought you here."""

from collections.abc import Sequence

from dash import html

from app.dashboard import parts
from app.dashboard.routes import Page, Query, page
from app.services import datasets
from app.services.access import Caller
from app.store.models import Dataset
from engine.areas import AREAS, Area
from engine.study import AnyStudy


@page("/studies")
def studies_page(caller: Caller, _query: Query) -> Page:
    files = datasets.listed(caller)
    lead = [
        "Pick the question nearest to yours, or ",
        html.A("upload a file", href="/data"),
        " to see which it can answer.",
    ]
    areas = parts.grid(_area(area, files) for area in AREAS)
    return Page("Studies", "Studies", [parts.header("What do you want to know?", above="Studies", lead=lead), areas])


def _area(area: Area, files: Sequence[Dataset]) -> html.Section:
    heading = html.Header([parts.muted(area.title), html.H2(area.question)])
    return parts.card(None, heading, html.Ul([_study(study, files) for study in area.studies]), className="area")


def _study(study: AnyStudy, files: Sequence[Dataset]) -> html.Li:
    address = f"/studies/{study.name}"
    latest = next((file for file in files if study.name in file.suits), None)
    data = (
        html.A(f"Use {latest.name}", href=f"{address}?{study.inputs[0].role}={latest.id}") if latest else _needs(study)
    )
    return html.Li([html.A(study.question, href=address, className="strong"), parts.muted(study.title, " · ", data)])


def _needs(study: AnyStudy) -> str:
    if not study.inputs:
        return "Needs no file"
    return f"{'Needs' if study.inputs[0].required else 'Can take'}: {study.inputs[0].title.lower()}"
