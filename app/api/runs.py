"""Routes for runs and what-ifs."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from app.api.common import Calling, Reply, Time, download
from app.render import spreadsheets
from app.services import runs, turns, what_if
from app.services.access import NotFound
from app.services.inputs import Request
from app.shapes import Shape
from app.store.models import State
from engine import Question

router = APIRouter(tags=["runs"])


class RunReply(Reply):
    id: str
    name: str
    study: str
    params: dict[str, Any]
    data: dict[str, str]
    state: State
    progress: float
    error: str | None
    questions: list[Question]
    created_at: Time
    finished_at: Time | None


class RunWithResult(RunReply):
    result: dict[str, Any] | None = None


class Variation(Shape):
    run: str
    params: dict[str, Any] = {}  # noqa: RUF012


@router.post("/runs")
def start_run(caller: Calling, new: runs.NewRun) -> RunReply:
    """Input is checked before the run is queued. A 422 lists any questions that would settle it."""
    return RunReply.model_validate(runs.submit(caller, new))


@router.get("/runs")
def list_runs(
    caller: Calling,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> list[RunReply]:
    return [RunReply.model_validate(run) for run in runs.listed(caller, limit, offset)]


@router.get("/runs/{run_id}", response_model=RunWithResult)
def get_run(caller: Calling, run_id: str) -> Response:
    run = runs.get(caller, run_id)
    # The result writes its own JSON, and may be large.
    opening = f'{RunReply.model_validate(run).model_dump_json()[:-1]},"result":'
    if run.state != "done":
        return Response(opening + "null}", media_type="application/json")
    return Response(
        runs.result(caller, run_id, with_tables=True).json_bytes(opening, "}"), media_type="application/json"
    )


@router.post("/runs/{run_id}/cancel")
def cancel_run(caller: Calling, run_id: str) -> RunReply:
    return RunReply.model_validate(runs.cancel(caller, run_id))


@router.put("/runs/{run_id}/viewer-choices", status_code=204)
def offer_to_viewers(caller: Calling, run_id: str, choices: dict[str, list[str]]) -> None:
    """The further columns that viewers may choose in a what-if, such as `{"group_by": ["region"]}`."""
    runs.offer_to_viewers(caller, run_id, choices)


@router.delete("/runs/{run_id}", status_code=204)
def delete_run(caller: Calling, run_id: str) -> None:
    runs.delete(caller, run_id)


@router.get("/runs/{run_id}/tables/{name}.{kind}", response_class=Response)
def download_table(caller: Calling, run_id: str, name: str, kind: Literal["csv", "xlsx"]) -> Response:
    turns.take("document")
    return download(spreadsheets.table_file(name, runs.table(caller, run_id, name), kind), f"{name}.{kind}")


@router.get("/runs/{run_id}/charts/{chart_id}.svg", response_class=Response)
def download_chart(caller: Calling, run_id: str, chart_id: str) -> Response:
    # matplotlib is slow to import, and no page needs it.
    from app.render.svg import svg

    turns.take("document")
    for chart in runs.result(caller, run_id).charts:
        if chart.id == chart_id:
            return download(svg(chart), f"{chart.id}.svg")
    raise NotFound("This run has no such chart.")


@router.post("/what-if", response_model=dict[str, Any])
def ask_what_if(caller: Calling, asked: runs.NewRun | Variation) -> Response:
    """The result document at once, with nothing stored: of a study, or of a run with some params changed."""
    result = (
        what_if.explore(caller, asked) if isinstance(asked, Request) else what_if.vary(caller, asked.run, asked.params)
    )
    return Response(result.json_bytes(), media_type="application/json")
