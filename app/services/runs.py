"""Starting runs, and reading what they found."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePath

import polars as pl
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import undefer

from app.services import activity, dossiers, inputs
from app.services.access import Caller, Conflict, NotFound, find, needs, visible
from app.shapes import Name
from app.store import results
from app.store.models import DeletedRun, Review, Run, RunInput, RunTable, Test, now, review_runs
from engine import Result

SMALL_TABLE_ROWS = 100


class NewRun(inputs.Request):
    name: Name | None = None


@needs("analyst")
def submit(caller: Caller, new: NewRun) -> Run:
    """Check the input now, and compute in the background."""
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
        db.flush()
        activity.record(db, caller, f"Started run {run.id}, “{run.name}”")
    caller.site.jobs.enqueue(run.id)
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
        activity.record(db, caller, f"Chose what viewers may group run {run_id} by")


@needs("analyst")
def cancel(caller: Caller, run_id: str) -> Run:
    run = get(caller, run_id)
    with caller.site.sessions.begin() as db:
        if not results.update_unfinished(db, Run, run.id, state="cancelled", finished_at=now()):
            raise Conflict("This run has already ended.")
        activity.record(db, caller, f"Cancelled run {run.id}, “{run.name}”")
    return get(caller, run_id)


@needs("analyst")
def delete(caller: Caller, run_id: str) -> None:
    """Its name and its lead finding stay on the record of any review of the same data."""
    try:
        with caller.site.sessions.begin() as db:
            run = find(db, caller, Run, run_id)
            review_ids = list(db.scalars(select(review_runs.c.review_id).where(review_runs.c.run_id == run.id)))
            record = dossiers.tried(run, f"Deleted by {caller.name}").model_dump(mode="json")
            fingerprints = [used.dataset.sha256 for used in run.inputs]
            db.add(DeletedRun(id=run.id, record=record, fingerprints=fingerprints, review_ids=review_ids))
            what = f"Deleted run {run.id}, “{run.name}”"
            activity.record(db, caller, what)
            for review_id in review_ids:
                activity.record_change(db, caller, what, review_id)
            for test in db.scalars(select(Test).where((Test.run_id == run.id) | (Test.earlier_run_id == run.id))).all():
                if test.answer(partial(db.get, Run)) is run:
                    review = db.get_one(Review, test.review_id)
                    review.removals = [
                        *review.removals,
                        f"A result of “{test.name}” was deleted; it was {record['word'].lower()}.",
                    ]
            db.delete(run)
    except IntegrityError:
        raise Conflict("This run is in a signed pack, so it cannot be deleted.") from None
