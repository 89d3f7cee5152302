"""Following work in the background, and redrawing the page when it has ended."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from dash import Input, Output, State, callback, dcc, html, set_props

from app.dashboard import parts
from app.dashboard.visitor import CALLER, refresh
from app.services import packs, runs
from app.store.models import UNFINISHED, Queued

# Most runs end within a second, so the first looks come quickly.
FIRST_MILLISECONDS, QUICK_LOOKS, LATER_MILLISECONDS = 80, 10, 400


def bar(*, runs: Sequence[str] = (), replay_of: str | None = None) -> list[Any]:
    return [
        html.Progress(id="progress-bar", max=1, **parts.aria(label="Progress")),
        html.P("Starting…", id="progress-words", role="status"),
        dcc.Interval(id="progress-clock", interval=FIRST_MILLISECONDS),
        dcc.Store(id="progress-of", data={"runs": runs, "pack": replay_of}),
    ]


@callback(
    Output("progress-bar", "value"),
    Output("progress-words", "children"),
    Output("progress-clock", "disabled"),
    Input("progress-clock", "n_intervals"),
    State("progress-of", "data"),
    # One look at a time, or on a slow link each would be dropped for the next.
    running=[(Output("progress-clock", "max_intervals"), 0, -1)],
)
def follow_progress(ticks: int | None, watched: dict[str, Any]) -> tuple[Any, ...]:
    caller = CALLER.get()
    jobs: list[Queued] = [runs.get(caller, run_id) for run_id in watched["runs"]]
    jobs += filter(None, [packs.latest_replay(caller, watched["pack"])] if watched["pack"] else [])
    if not any(job.state in UNFINISHED for job in jobs):
        refresh()
        return "1", "Finished.", True
    if ticks == QUICK_LOOKS:
        set_props("progress-clock", {"interval": LATER_MILLISECONDS})
    share = fmean(job.progress if job.state in UNFINISHED else 1 for job in jobs)
    waiting = all(job.state == "queued" for job in jobs)
    # In tens, since each change is read aloud to those who use a screen reader.
    return str(share), "Waiting for its turn…" if waiting else f"Running: {share // 0.1 * 10:.0f}% done.", False
