"""The dialog that shows any table of any result."""

from typing import Any

import dash_ag_grid as dag
import dash_mantine_components as dmc
import polars as pl
from dash import Input, Output, callback, dcc, html

from app.dashboard import parts
from app.dashboard.visitor import CALLER
from app.render import spreadsheets
from app.services import runs, what_if
from app.services.access import NotFound
from app.services.inputs import Request
from engine import registry, wording

MOST_ROWS = 2000
FORMATS = {"csv": "CSV", "xlsx": "Excel"}


def dialog() -> list[Any]:
    close = {"aria-label": "Close"}
    return [
        dcc.Store(id="table-wanted"),
        dcc.Store(id="table-to-save"),
        dcc.Download(id="table-download"),
        dmc.Modal(id="table-dialog", size="min(94vw, 1200px)", closeButtonProps=close),
    ]


def downloads(run_id: str, name: str) -> html.Span:
    links = [html.A(label, href=f"/api/runs/{run_id}/tables/{name}.{kind}") for kind, label in FORMATS.items()]
    return html.Span(links, className="links")


@callback(
    Output("table-dialog", "opened"),
    Output("table-dialog", "title"),
    Output("table-dialog", "children"),
    Input("table-wanted", "data"),
    prevent_initial_call=True,
)
def show_table(wanted: dict[str, Any]) -> tuple[Any, ...]:
    title, table = _find(wanted)
    buttons = [
        html.Button(label, className="link", **parts.sends("table-to-save", wanted | {"kind": kind}))
        for kind, label in FORMATS.items()
    ]
    size = wording.count(table.height, "row") + f", of which the first {MOST_ROWS:,} are shown" * (
        table.height > MOST_ROWS
    )
    return (
        True,
        title,
        [parts.muted(f"{size}. Download: ", html.Span(buttons, className="links")), _grid(table.head(MOST_ROWS))],
    )


@callback(Output("table-download", "data"), Input("table-to-save", "data"), prevent_initial_call=True)
def save_table(wanted: dict[str, Any]) -> Any:
    name, kind = wanted["table"], wanted["kind"]
    return dcc.send_bytes(spreadsheets.table_file(name, _find(wanted)[1], kind), f"{name}.{kind}")  # type: ignore[attr-defined,no-untyped-call]


def _find(wanted: dict[str, Any]) -> tuple[str, pl.DataFrame]:
    """The title and rows of a stored run's table, or of a what-if's."""
    caller, run_id, name, params = CALLER.get(), wanted["run"], wanted["table"], wanted["params"]
    study = registry.find(runs.get(caller, run_id).study if run_id else wanted["study"])
    title = study.tables[name].title if name in study.tables else name
    if run_id and not params:
        return title, runs.table(caller, run_id, name)
    result = (
        what_if.vary(caller, run_id, params)
        if run_id
        else what_if.explore(caller, Request(study=study.name, params=params))
    )
    if name not in result.tables:
        raise NotFound("This result has no such table.")
    return title, result.tables[name]


def _grid(table: pl.DataFrame) -> dag.AgGrid:
    # Fields are numbered, since the grid reads a dot in a name as a path.
    columns = [
        {"field": str(at), "headerName": wording.sentence_case(name.replace("_", " "))}
        | ({"type": "rightAligned"} if kind.is_numeric() else {})
        | ({"valueFormatter": {"function": "figure(params.value)"}} if kind.is_float() else {})
        for at, (name, kind) in enumerate(table.schema.items())
    ]
    return dag.AgGrid(
        rowData=[{str(at): cell for at, cell in enumerate(row)} for row in table.iter_rows()],
        columnDefs=columns,
        defaultColDef={"minWidth": 140, "flex": 1, "wrapHeaderText": True, "autoHeaderHeight": True},
        dashGridOptions={"enableCellTextSelection": True, "ensureDomOrder": True},
        style={"height": f"min(65vh, {110 + 42 * max(table.height, 2)}px)"},
    )
