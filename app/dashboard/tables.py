"""The dialog that shows any table of any result."""

from typing import Any

import dash_ag_grid as dag
import dash_mantine_components as dmc
import polars as pl
from dash import Input, Output, callback, dcc, html

from app.dashboard import parts
from app.dashboard.visitor import CALLER
from app.services import runs, what_if
from app.services.access import NotFound
from app.services.inputs import Request
from engine import registry, wording

MOST_ROWS = 2000


def dialog() -> list[Any]:
    close = {"aria-label": "Close"}
    return [
        dcc.Store(id="table-wanted"),
        dmc.Modal(id="table-dialog", size="min(94vw, 1200px)", closeButtonProps=close),
    ]


def downloads(run_id: str, name: str) -> html.Span:
    links = [
        html.A(label, href=f"/api/runs/{run_id}/tables/{name}.{kind}")
        for kind, label in (("csv", "CSV"), ("xlsx", "Excel"))
    ]
    return html.Span(links, className="links")


@callback(
    Output("table-dialog", "opened"),
    Output("table-dialog", "title"),
    Output("table-dialog", "children"),
    Input("table-wanted", "data"),
    prevent_initial_call=True,
)
def show_table(wanted: dict[str, Any]) -> tuple[Any, ...]:
    caller, run_id, name, params = CALLER.get(), wanted["run"], wanted["table"], wanted["params"]
    study = registry.find(runs.get(caller, run_id).study if run_id else wanted["study"])
    if run_id and not params:
        table, links = runs.table(caller, run_id, name), ["Download: ", downloads(run_id, name)]
    else:
        result = (
            what_if.vary(caller, run_id, params)
            if run_id
            else what_if.explore(caller, Request(study=study.name, params=params))
        )
        if name not in result.tables:
            raise NotFound("This result has no such table.")
        table, links = result.tables[name], ["These are a what-if's figures, and are not stored."]
    size = wording.count(table.height, "row") + f", of which the first {MOST_ROWS:,} are shown" * (
        table.height > MOST_ROWS
    )
    title = study.tables[name].title if name in study.tables else name
    return True, title, [parts.muted(f"{size}. ", *links), _grid(table.head(MOST_ROWS))]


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
