"""Starting runs, and reading what they found."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import undefer

from app.services import inputs
from app.services.access import Caller, Conflict, NotFound, find, needs, visible
from app.services.shapes import Name
from app.store import results
from app.store.models import Run, RunInput, RunTable, now
from engine import Result

SMALL_TABLE_ROWS = 100


class NewRun(inputs.Request):
    name: Name | None = None


@needs("analyst")
def submit(caller: Caller, new: NewRun) -> Run:
    """Check the input now, and compute in the background."""
    run = _store(caller, new)
    caller.site.jobs.enqueue(run.id)
    return run


@needs("analyst")
def run_here(caller: Caller, new: NewRun) -> Run:
    """Compute in this process, where there is no server to do it."""
    run = _store(caller, new)
    result = inputs.gather(caller, new).prepare().execute()
    with caller.site.sessions.begin() as db:
        results.save(db, run.id, result)
    return get(caller, run.id)


def _store(caller: Caller, new: NewRun) -> Run:
    checked = inputs.gather(caller, new)
    if not checked.is_large:
        checked.prepare()
    files = [PurePath(dataset.name).stem for dataset in checked.datasets.values()]
    run = Run(
        name=new.name or ": ".join([checked.study.title, *files[:1]]),
        study=new.study,
        params=checked.params.model_dump(mode="json"),
        inputs=[RunInput(role=role, dataset_id=dataset.id) for role, dataset in checked.datasets.items()],
        author_id=caller.id,
    )
    with caller.site.sessions.begin() as db:
        db.add(run)
    return get(caller, run.id)


@needs("viewer")
def get(caller: Caller, run_id: str) -> Run:
    with caller.site.sessions() as db:
        return find(db, caller, Run, run_id)


@needs("viewer")
def listed(caller: Caller, limit: int | None = None, offset: int = 0) -> Sequence[Run]:
    """Newest first."""
    wanted = select(Run).where(visible(caller, Run)).order_by(Run.created_at.desc()).limit(limit).offset(offset)
    with caller.site.sessions() as db:
        return db.scalars(wanted).all()


@needs("viewer")
def result(caller: Caller, run_id: str, *, with_tables: bool = False) -> Result:
    with caller.site.sessions() as db:
        run = db.scalar(select(Run).filter_by(id=get(caller, run_id).id, state="done").options(undefer(Run.charts)))
        if run is None:
            raise Conflict("This run has no result.")
        return results.load(run, results.tables_of(db, run, shared=not caller.is_analyst) if with_tables else ())


@needs("viewer")
def tables(caller: Caller, run_id: str) -> Sequence[RunTable]:
    """The names, titles and sizes of the tables that the caller may have."""
    with caller.site.sessions() as db:
        return results.tables_of(db, find(db, caller, Run, run_id), shared=not caller.is_analyst)


@needs("viewer")
def table(caller: Caller, run_id: str, name: str) -> pl.DataFrame:
    for stored in tables(caller, run_id):
        if stored.name == name:
            with caller.site.sessions() as db:
                return results.frame(db.merge(stored, load=False))
    raise NotFound("This run has no such table" + ("." if caller.is_analyst else " that viewers may see."))


@needs("viewer")
def small_tables(caller: Caller, run_id: str) -> dict[str, pl.DataFrame]:
    """The summaries among a run's tables, which are quick to load whatever the size of its data."""
    with caller.site.sessions() as db:
        stored = results.tables_of(db, find(db, caller, Run, run_id), shared=not caller.is_analyst)
        return {table.name: results.frame(table) for table in stored if table.rows <= SMALL_TABLE_ROWS}


@needs("analyst")
def offer_to_viewers(caller: Caller, run_id: str, choices: Mapping[str, Sequence[str]]) -> None:
    """Choose the columns that viewers may group by, besides the run's own."""
    with caller.site.sessions.begin() as db:
        find(db, caller, Run, run_id).viewer_choices = {param: list(names) for param, names in choices.items()}


@needs("analyst")
def cancel(caller: Caller, run_id: str) -> Run:
    run = get(caller, run_id)
    with caller.site.sessions.begin() as db:
        if not results.update_unfinished(db, run.id, state="cancelled", finished_at=now()):
            raise Conflict("This run has already ended.")
    return get(caller, run_id)


@needs("analyst")
def delete(caller: Caller, run_id: str) -> None:
    with caller.site.sessions.begin() as db:
        db.delete(find(db, caller, Run, run_id))
