"""A review's plan: its models, the tests of each, and the runs that answer them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.review import pass_marks
from app.review.remarks import Response
from app.services import activity, dossiers, inputs, runs
from app.services.access import Caller, Conflict, find, needs
from app.shapes import Name, Shape
from app.store.models import Dataset, Model, Remark, Review, Run, Test
from engine import Finding, InputError, registry, runner
from engine.errors import Refusal
from engine.findings import USES, worst

QUESTIONED = "A question has been put on this test's findings, so it stays on the record."


class ModelDetails(Shape):
    name: Name
    owner: Name
    uses: list[Literal["capital", "monitoring", "pricing", "reserving"]] = Field(min_length=1)


@needs("analyst")
def add_model(caller: Caller, review_id: str, details: ModelDetails) -> Model:
    with caller.site.sessions.begin() as db:
        model = Model(review_id=find(db, caller, Review, review_id).id)
        db.add(_described(db, caller, model, details, "Added"))
    return model


@needs("analyst")
def change_model(caller: Caller, model_id: str, details: ModelDetails) -> Model:
    with caller.site.sessions.begin() as db:
        return _described(db, caller, find(db, caller, Model, model_id), details, "Changed")


@needs("analyst")
def add_test(caller: Caller, model_id: str, planned: runs.NewRun) -> Test:
    """Plan a test. Its data and the rest of its params can come later."""
    with caller.site.sessions.begin() as db:
        model = find(db, caller, Model, model_id)
        review = db.get_one(Review, model.review_id)
        # A file's figures may be in any unit, whatever the review's.
        unit = {} if registry.find(planned.study).inputs else {"scale": review.scale}
        planned = planned.model_copy(update={"params": {"currency": review.currency, **unit, **planned.params}})
        test = Test(review_id=model.review_id, model_id=model.id, planned=True, **_checked(db, caller, planned))
        db.add(test)
        activity.record_change(db, caller, f"Planned the test “{test.name}” of “{model.name}”", model.review_id)
    return test


@needs("analyst")
def change_test(caller: Caller, test_id: str, planned: runs.NewRun) -> Test:
    with caller.site.sessions.begin() as db:
        test = find(db, caller, Test, test_id)
        if planned.study != test.study:
            raise InputError("A test's study cannot be changed. Plan another test.")
        study = registry.find(test.study)
        before, marks = pass_marks.planned(study, test.params), pass_marks.marks_of(study.rules)
        for name, value in _checked(db, caller, planned).items():
            setattr(test, name, value)
        moves = [
            f"{pass_marks.title(study, *marks[path])} from {before[path]:g} to {value:g}"
            for path, value in pass_marks.planned(study, test.params).items()
            if value != before[path]
        ]
        activity.record_change(db, caller, "; ".join([f"Changed the plan for “{test.name}”", *moves]), test.review_id)
    return test


@needs("analyst")
def move(caller: Caller, test_id: str, model_id: str) -> None:
    """Put a test under another model of its review."""
    with caller.site.sessions.begin() as db:
        test, model = find(db, caller, Test, test_id), find(db, caller, Model, model_id)
        if model.review_id != test.review_id:
            raise InputError("A test can move only to a model of its own review.")
        if model.id != test.model_id:
            moved = f"“{test.name}” was moved from {db.get_one(Model, test.model_id).name} to {model.name}."
            test.model_id, review = model.id, db.get_one(Review, test.review_id)
            # Moving a result changes what the board may rely on.
            review.removals = [*review.removals, *[moved] * bool(test.run_id)]
            activity.record_change(db, caller, moved, review.id)


@needs("analyst")
def remove(caller: Caller, kind: type[Model | Test], stored_id: str) -> None:
    """The board is told of each test that goes, and its runs stay on the record."""
    try:
        with caller.site.sessions.begin() as db:
            row: Any = find(db, caller, kind, stored_id)
            review = db.get_one(Review, row.review_id)
            for test in db.scalars(select(Test).where((Test.id == row.id) | (Test.model_id == row.id))).all():
                responses = [
                    Response(**said) for said in db.scalars(select(Remark.response).filter_by(test_id=test.id)) if said
                ]
                if any(response.is_open_action for response in responses):
                    raise Conflict(f"“{test.name}” has an open action. Mark it as done first.")
                run = test.answer(partial(db.get, Run))
                outcome = f"; its result was {dossiers.tried(run, '').word.lower()}" if run else " before it was run"
                review.removals = [*review.removals, f"“{test.name}” was taken out of the review{outcome}."]
            activity.record_change(db, caller, f"Removed the {kind.__name__.lower()} “{row.name}”", row.review_id)
            db.delete(row)
    except IntegrityError:
        raise Conflict(QUESTIONED) from None


@needs("viewer")
def tests(caller: Caller, review_id: str) -> Sequence[Test]:
    with caller.site.sessions() as db:
        review = find(db, caller, Review, review_id)
        return db.scalars(select(Test).filter_by(review_id=review.id).order_by(Test.created_at)).all()


@needs("viewer")
def get_test(caller: Caller, test_id: str) -> Test:
    with caller.site.sessions() as db:
        return find(db, caller, Test, test_id)


@needs("analyst")
def models(caller: Caller, review_id: str) -> Sequence[Model]:
    with caller.site.sessions() as db:
        return db.scalars(select(Model).filter_by(review_id=review_id).order_by(Model.created_at)).all()


@needs("analyst")
def attach_to_model(caller: Caller, model_id: str, run_id: str) -> Test:
    """Answer the model's first open test of that study or, with none, add one that is marked as not planned."""
    with caller.site.sessions.begin() as db:
        model, run = find(db, caller, Model, model_id), find(db, caller, Run, run_id)
        alike = select(Test).filter_by(model_id=model.id, study=run.study).order_by(Test.created_at)
        test = db.scalar(alike.filter_by(run_id=run.id)) or db.scalar(alike.filter_by(run_id=None))
        if test is None:
            test = Test(review_id=model.review_id, model_id=model.id, planned=False)
            test.name, test.study, test.params = run.name, run.study, inputs.own_params(run)
        db.add(_answered(db, caller, test, run))
    return test


@needs("analyst")
def attach(caller: Caller, test_id: str, run_id: str) -> Test:
    with caller.site.sessions.begin() as db:
        return _answered(db, caller, find(db, caller, Test, test_id), find(db, caller, Run, run_id))


@needs("analyst")
def run_all(caller: Caller, review_id: str, swaps: Mapping[str, str]) -> Sequence[Test]:
    """Put new datasets in place of old, and start every test. One that cannot start says why, and the rest go on."""
    with caller.site.sessions() as db:
        for dataset_id in swaps.values():
            find(db, caller, Dataset, dataset_id)
    for test in tests(caller, review_id):
        _start(caller, test, {role: swaps.get(dataset_id, dataset_id) for role, dataset_id in test.data.items()})
    return tests(caller, review_id)


@needs("analyst")
def run_waiting(caller: Caller, review_id: str) -> None:
    """Try again the tests that could not start, since an answer about a file serves every test of it."""
    for test in tests(caller, review_id):
        if test.problem:
            _start(caller, test, test.data)


@needs("analyst")
def answered_by(caller: Caller, run_id: str) -> Test | None:
    """The latest test whose present run this is."""
    with caller.site.sessions() as db:
        return db.scalar(select(Test).filter_by(run_id=run_id).order_by(Test.created_at.desc()).limit(1))


def _start(caller: Caller, test: Test, data: dict[str, str]) -> None:
    study = registry.find(test.study)
    params = test.params if data == test.data else inputs.for_another_file(study, test.params)
    try:
        for file in study.inputs:
            if file.required and file.role not in data:
                raise InputError(f"It needs a file: {file.title.lower()}.")
        run = runs.submit(caller, runs.NewRun(study=test.study, params=params, data=data, name=test.name))
    except Refusal as refusal:
        with caller.site.sessions.begin() as db:
            stored = find(db, caller, Test, test.id)
            stored.problem = getattr(refusal, "problem", "") or str(refusal)
            if data != test.data:
                _make_way(db, stored)
                stored.data, stored.params = data, params
                activity.record_change(db, caller, f"Gave “{test.name}” new data", test.review_id)
    else:
        attach(caller, test.id, run.id)


def _described(db: Session, caller: Caller, model: Model, details: ModelDetails, verb: str) -> Model:
    model.name, model.owner, model.uses = details.name, details.owner, [use for use in USES if use in details.uses]
    what = f"{verb} the model “{model.name}”: owner {model.owner}, used for {', '.join(model.uses)}"
    activity.record_change(db, caller, what, model.review_id)
    return model


def _checked(db: Session, caller: Caller, planned: inputs.Request) -> dict[str, Any]:
    study = registry.find(planned.study)
    data = {role: find(db, caller, Dataset, found).id for role, found in runner.by_role(study, planned.data).items()}
    params = runner.check_params(study, planned.params).model_dump(mode="json", exclude_unset=True)
    return {"name": getattr(planned, "name", None) or study.title, "study": study.name, "params": params, "data": data}


def _make_way(db: Session, test: Test) -> None:
    replaced = db.get(Run, test.run_id) if test.run_id else None
    if replaced and replaced.state == "done":
        test.earlier_run_id = replaced.id
        statuses = [found["status"] for found in replaced.findings if Finding(**found).is_weakness]
        test.worst_replaced = worst([*statuses, test.worst_replaced or "info"])
    test.run_id = None


def _answered(db: Session, caller: Caller, test: Test, run: Run) -> Test:
    """The plan takes on the run's data and settings, for next time, but keeps its own pass marks."""
    if run.study != test.study:
        raise InputError(f"This test needs a run of {test.study}, not of {run.study}.")
    if run.id != test.run_id:
        _make_way(db, test)
        marks = pass_marks.param_names(registry.find(test.study))
        test.params = {name: value for name, value in inputs.own_params(run).items() if name not in marks} | {
            name: value for name, value in test.params.items() if name in marks
        }
        test.run_id, test.data, test.problem = run.id, run.data, None
        review = db.get_one(Review, test.review_id)
        if run not in review.runs:
            review.runs.append(run)
        activity.record_change(db, caller, f"Attached a run to “{test.name}” (run {run.id})", test.review_id)
    return test
