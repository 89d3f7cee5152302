"""Uploading a file, and settling how it is to be read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete as delete_rows
from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError

from app.services import activity
from app.services.access import Caller, Conflict, find, needs
from app.services.site import Site
from app.shapes import Named
from app.store.models import Dataset, Test, now
from engine import InputError, registry
from engine.errors import LimitError
from engine.params import Params, merged, validated
from engine.reading.sources import Grids
from engine.reading.spec import NamedFile, Reading
from engine.reading.table import Table, open_table
from engine.study import Input, Opened

ROWS_TO_JUDGE_BY = 2000


@dataclass(frozen=True)
class Inspection:
    """A dataset as one input reads it. There is no table if it cannot be opened yet."""

    table: Opened | None
    problem: InputError | None


@needs("analyst")
def upload(caller: Caller, name: str, chunks: Iterable[bytes], declared_bytes: int = 0) -> Dataset:
    """Store a file whole, or not at all."""
    site = caller.site
    name = validated(Named, {"name": name}).name
    with site.files.receive(name, _within_limit(site, name, chunks, declared_bytes)) as file:
        size = file.path.stat().st_size
        suits = _suits(site, file, Reading())
        dataset = Dataset(name=name, sha256=file.sha256, size=size, suits=suits, author_id=caller.id)
        with site.files.changing(dataset.sha256) as db:
            db.add(dataset)
            db.flush()
            activity.record(db, caller, f"Uploaded “{name}”, SHA-256 {file.sha256}")
            site.files.keep(file)
    return get(caller, dataset.id)


@needs("analyst")
def get(caller: Caller, dataset_id: str) -> Dataset:
    with caller.site.sessions() as db:
        return find(db, caller, Dataset, dataset_id)


@needs("analyst")
def hand_over(caller: Caller, dataset_id: str) -> NamedFile:
    """The file as it was uploaded, for a supervisor's replay. It may hold personal data, so this is logged."""
    file = caller.site.files.of(get(caller, dataset_id))
    with caller.site.sessions.begin() as db:
        activity.record(db, caller, f"Downloaded “{file.name}”, SHA-256 {file.sha256}")
    return file


@needs("analyst")
def listed(caller: Caller) -> Sequence[Dataset]:
    with caller.site.sessions() as db:
        return db.scalars(select(Dataset).order_by(Dataset.created_at.desc())).all()


@needs("analyst")
def inspect(caller: Caller, dataset: Dataset, expected: Input | None) -> Inspection:
    site, table = caller.site, None
    if is_large(site, dataset):
        return Inspection(
            None, LimitError("This file is too large to preview. A study will read it in the background.")
        )
    try:
        with site.turn_to_read(file := site.files.of(dataset)):
            table = _open(site, site.source(file, expected), Reading(**dataset.reading), expected)
            if expected:
                expected.load(table)
    except InputError as problem:
        return Inspection(table, problem)
    return Inspection(table, None)


@needs("analyst")
def remember(caller: Caller, dataset_id: str, answers: Mapping[str, Any], *, afresh: bool = False) -> Dataset:
    """Keep answers about a file, as params, for its later runs. `afresh` forgets the earlier ones."""
    site, dataset = caller.site, get(caller, dataset_id)
    params = merged({} if afresh else dataset.reading | dataset.answers, answers)
    reading = validated(Reading, {key: params.pop(key) for key in Reading.model_fields if key in params})
    _check_answers(params)
    settled = reading.model_dump(mode="json", exclude_defaults=True)
    suits = dataset.suits if settled == dataset.reading else _suits(site, site.files.of(dataset), reading)
    with site.sessions.begin() as db:
        dataset = find(db, caller, Dataset, dataset_id)
        dataset.reading, dataset.answers, dataset.suits = settled, params, suits
        activity.record(db, caller, f"Changed the answers kept with “{dataset.name}”")
    return dataset


@needs("analyst")
def delete(caller: Caller, dataset_id: str) -> None:
    dataset = get(caller, dataset_id)
    try:
        with caller.site.files.changing(dataset.sha256) as db:
            if any(dataset_id in data.values() for data in db.scalars(select(Test.data))):
                raise Conflict(f"A review's plan uses {dataset.name}. Give that test another file first.")
            db.execute(delete_rows(Dataset).filter_by(id=dataset_id))
            activity.record(db, caller, f"Deleted the dataset “{dataset.name}”")
    except IntegrityError:
        raise Conflict(f"{dataset.name} is the evidence for a run. Delete its runs first.") from None
    caller.site.forget_files()


@needs("admin")
def erase(caller: Caller, dataset_id: str) -> Dataset:
    """Destroy the file, for every dataset that shares it. Its fingerprint and its runs' results stay."""
    dataset = get(caller, dataset_id)
    with caller.site.files.changing(dataset.sha256) as db:
        db.execute(update(Dataset).filter_by(sha256=dataset.sha256, erased_at=None).values(erased_at=now(), suits=[]))
        activity.record(db, caller, f"Erased the file “{dataset.name}”, SHA-256 {dataset.sha256}")
    caller.site.forget_files()
    return get(caller, dataset_id)


def is_large(site: Site, dataset: Dataset) -> bool:
    """Whether it is too much, once unpacked, to read in the web process."""
    most = site.settings.max_live_bytes
    try:
        return dataset.size > most or site.unpacked_size(site.files.of(dataset)) > most
    except InputError:
        # Reading it will say why it cannot be read.
        return False


def reading_for(reading: Reading, expected: Input | None) -> Reading:
    """Leave out what was said of columns that this input does not have."""
    names = {column.name for column in expected.columns} if expected else set()
    kept = {
        part: {name: said for name, said in getattr(reading, part).items() if name in names}
        for part in ("columns", "values", "earliest_year")
    }
    return reading.model_copy(update=kept)


def _check_answers(answers: Mapping[str, Any]) -> None:
    """A bad answer would otherwise spoil every later run of the file."""
    models = [study.params for study in registry.studies() if study.inputs]
    for name, answer in answers.items():
        validated(next((model for model in models if name in model.model_fields), Params), {name: answer})


def _within_limit(site: Site, name: str, chunks: Iterable[bytes], declared_bytes: int) -> Iterator[bytes]:
    limit, received = site.settings.max_upload_bytes, 0
    too_large = LimitError(f"{name} is over the upload limit of {limit:,} bytes. Leave out columns that no study uses.")
    if declared_bytes > limit:
        raise too_large
    for chunk in chunks:
        if (received := received + len(chunk)) > limit:
            raise too_large
        yield chunk


def _open(site: Site, file: NamedFile | Grids, reading: Reading, expected: Input | None) -> Opened:
    reading, limits = reading_for(reading, expected), site.settings.limits
    return expected.open(file, reading, limits) if expected else open_table(file, (), reading, limits)


def _suits(site: Site, file: NamedFile, reading: Reading) -> list[str]:
    """The studies whose main input this looks like. A file that none can open, and no answer would help, is refused."""
    if site.unpacked_size(file) > site.settings.max_live_bytes:
        return []
    studies = [study for study in registry.studies() if study.inputs]
    # Several studies take the same input, which need be tried only once.
    inputs = {id(study.inputs[0]): study.inputs[0] for study in studies}
    with site.turn_to_read(file):
        suited = _suited(site, file, reading, list(inputs.values()))
    return [study.name for study in studies if study.inputs[0] in suited]


def _suited(site: Site, file: NamedFile, reading: Reading, inputs: list[Input]) -> list[Input]:
    source: NamedFile | Grids = file
    # Only their words are kept: an exception would hold this frame, and so the whole file, in a cycle.
    suited, problems, opened = [], [], False
    try:
        source = site.grids(file)
    except LimitError:
        raise
    except InputError as refusal:
        problems.append(refusal.problem)
        # What holds no table can still be an input that has no columns, such as a model in JSON.
        inputs = [expected for expected in inputs if not expected.columns]
    for expected in inputs:
        try:
            seen = _open(site, source, reading, expected)
        except LimitError:
            raise
        except InputError as refusal:
            problems.append(refusal.problem)
            opened |= bool(refusal.questions)
            continue
        opened = True
        if expected.suits(seen.sample(ROWS_TO_JUDGE_BY) if isinstance(seen, Table) else seen):
            suited.append(expected)
    if not opened:
        raise InputError(problems[0])
    return suited
