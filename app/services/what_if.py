"""What-ifs: answered at once, and never stored."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from app.services import inputs, runs, turns
from app.services.access import Caller, Forbidden, needs
from app.services.inputs import Inputs, Request
from app.store.models import Run
from engine import InputError, Result, registry, runner
from engine.errors import LimitError, ParamError
from engine.simulation import Job
from engine.study import Live, Tables

ANSWERS_KEPT = 256
# How many times the limit a what-if may take, on a busy machine or with a poor estimate, before it is stopped.
OVERRUN = 10


@needs("viewer")
def explore(caller: Caller, request: Request, *, in_turn: bool = True) -> Result:
    """A viewer may explore whatever needs no data. Only a request of our own, as quick as a page, may skip its turn."""
    if request.data:
        return _answer(caller, inputs.gather(caller, request))
    study = registry.find(request.study)
    return _answer(caller, Inputs(caller.site, study, runner.check_params(study, request.params), {}), in_turn=in_turn)


@needs("viewer")
def vary(caller: Caller, run_id: str, changes: Mapping[str, Any]) -> Result:
    """A run again with some params changed. A viewer may change only the live ones, within their range."""
    run = runs.get(caller, run_id)
    if run.inputs:
        # It will need one, and all that comes before a wait is done twice.
        turns.take("what-if")
    varied = _inputs(caller, run, changes)
    if caller.is_analyst:
        return _answer(caller, varied)
    controls = {live.path: live for live in live_controls(run, runs.small_tables(caller, run.id))}
    for param, value in varied.params.model_dump(mode="json", include=set(changes)).items():
        for path, part in _changed_parts((param,), run.params.get(param), value):
            if path not in controls or not _open_to_viewers(run, controls[path], part):
                raise Forbidden(f"Viewers cannot set {param} to that value. Ask an analyst to run it.")
    try:
        return _answer(caller, varied)
    except (ParamError, LimitError):
        raise
    except InputError:
        # The study's own words may quote a cell, or count a small group.
        raise InputError("The data cannot answer this what-if. Try other settings, or ask an analyst.") from None


@needs("viewer")
def choices(caller: Caller, run: Run, param: str) -> Sequence[str]:
    """The column names that the caller may choose for a live param."""
    return _inputs(caller, run, {}).options().get(param, ()) if caller.is_analyst else _offered(run, param)


def live_controls(run: Run, tables: Tables) -> list[Live]:
    study = registry.find(run.study)
    return [*study.live, *study.more_live(tables)]


def _offered(run: Run, param: str) -> list[str]:
    return list(dict.fromkeys([*(run.params.get(param) or ()), *run.viewer_choices.get(param, ())]))


def _changed_parts(path: tuple[str, ...], before: Any, after: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(after, dict) and isinstance(before, dict | None):
        for key in after.keys() | (before or {}).keys():
            yield from _changed_parts((*path, key), (before or {}).get(key), after.get(key))
    elif after != before:
        yield path, after


def _open_to_viewers(run: Run, live: Live, value: Any) -> bool:
    if value is None:
        return False
    if live.choices:
        offered = [choice.value for choice in live.choices]
        return all(part in offered for part in value)
    if live.low is None or live.high is None:
        return live.param not in registry.find(run.study).live_columns or set(value) <= set(_offered(run, live.param))
    # Only the slider's own stops: finer steps could isolate one record between two answers.
    steps = (value - live.low) / live.step
    return bool(live.low <= value <= live.high and abs(steps - round(steps)) < 1e-6)


def _inputs(caller: Caller, run: Run, changes: Mapping[str, Any]) -> Inputs:
    study = registry.find(run.study)
    params = runner.check_params(study, run.params | dict(changes))
    return Inputs(caller.site, study, params, {used.role: used.dataset for used in run.inputs})


def _answer(caller: Caller, asked: Inputs, *, in_turn: bool = True) -> Result:
    answers, question = caller.site.answers, asked.study.name + asked.params.model_dump_json(exclude_unset=True)
    known = None if asked.datasets else answers.get(question)
    if in_turn:
        turns.take("move" if known else "what-if")
    result = known or _compute(asked)
    if not asked.datasets:
        answers[question] = result
        if len(answers) > ANSWERS_KEPT:
            answers.popitem(last=False)
    return result if caller.is_analyst else result.shared()


def _compute(asked: Inputs) -> Result:
    limit = asked.site.settings.max_what_if_seconds
    too_long = LimitError(f"This is more work than a what-if's limit of about {limit:g} s. Start it as a stored run.")
    if asked.is_large or (prepared := asked.prepare()).seconds > limit:
        raise too_long
    deadline = time.monotonic() + OVERRUN * limit

    def stop_if_late(share_done: float) -> None:
        if share_done < 1 and time.monotonic() > deadline:
            raise too_long

    return prepared.execute(Job(progress=stop_if_late))
