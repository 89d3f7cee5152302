"""Saving a result with its run, and reading it back."""

import io
from collections.abc import Sequence
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from app.store.database import Sessions
from app.store.models import UNFINISHED, Queued, Run, RunTable, now
from engine import Result, registry


def update_unfinished(
    db: Session, kind: type[Queued], job_id: str, *only_if: ColumnElement[bool], **values: Any
) -> bool:
    """Change a run or a replay unless it has finished or been deleted: a finished one is never edited."""
    unfinished = update(kind).where(kind.id == job_id, kind.state.in_(UNFINISHED), *only_if)
    return db.scalar(unfinished.values(**values).returning(kind.id)) is not None


def save(sessions: Sessions, run_id: str, result: Result) -> None:
    """Finish a run with its result. Saving twice, as after a crash, changes nothing."""
    specs, tables = registry.find(result.study).tables, []
    for name, table in result.tables.items():
        shared = result.shared_tables.get(name)
        forms = {"everyone": table} if shared is table else {"analysts": table, "viewers": shared}
        tables += [
            RunTable(name=name, title=specs[name].title, audience=audience, rows=form.height, parquet=_parquet(form))
            for audience, form in forms.items()
            if form is not None
        ]
    document = result.model_dump(mode="json", exclude={"study"})
    for position, stored in enumerate(tables):
        stored.run_id, stored.position = run_id, position
    with sessions.begin() as db:
        if update_unfinished(db, Run, run_id, state="done", progress=1, finished_at=now(), **document):
            db.add_all(tables)


def tables_of(db: Session, run: Run, *, shared: bool) -> Sequence[RunTable]:
    """The run's tables as an analyst gets them or, with `shared`, as a viewer or a pack does."""
    audiences = ("everyone", "viewers" if shared else "analysts")
    wanted = select(RunTable).where(RunTable.run_id == run.id, RunTable.audience.in_(audiences))
    return db.scalars(wanted.order_by(RunTable.position)).all()


def frame(table: RunTable) -> pl.DataFrame:
    return pl.read_parquet(table.parquet)


def load(run: Run, tables: Sequence[RunTable] = ()) -> Result:
    fields = {name: getattr(run, name) for name in ("study", "params", "findings", "charts", "sources", "versions")}
    return Result.model_validate(fields | {"tables": {table.name: frame(table) for table in tables}})


def _parquet(table: pl.DataFrame) -> bytes:
    file = io.BytesIO()
    table.write_parquet(file)
    return file.getvalue()
