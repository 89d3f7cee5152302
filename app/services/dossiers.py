"""Gathering a review from the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from app.review import comparison, dossier, grading, pass_marks, remarks
from app.review.dossier import Comparison, Dossier, Item, RunRecord, Tried
from app.review.manifest import Manifest
from app.services.access import Caller, find, needs
from app.store.models import (
    Challenge,
    Dataset,
    DeletedRun,
    Judgement,
    Model,
    Pack,
    Remark,
    Review,
    Run,
    RunInput,
    Test,
    review_runs,
)  # fmt: skip
from engine import Finding, registry, wording
from engine.findings import lead
from engine.result import status_word


@dataclass(frozen=True)
class _Year:
    """One review's tests, with their runs and remarks."""

    review: Review
    tests: Sequence[Test]
    runs: Mapping[str | None, Run]
    remarks: Mapping[tuple[str, str], Remark]

    @classmethod
    def of(cls, db: Session, review: Review) -> "_Year":
        tests = _rows(db, Test, review)
        run_ids = {run_id for test in tests for run_id in (test.run_id, test.earlier_run_id)}
        said = db.scalars(
            select(Remark).join(Test).where(Test.review_id == review.id).order_by(Test.created_at, Remark.finding_id)
        )
        runs: dict[str | None, Run] = {run.id: run for run in db.scalars(select(Run).where(Run.id.in_(run_ids)))}
        return cls(review, tests, runs, {(remark.test_id, remark.finding_id): remark for remark in said})

    def result(self, test: Test, run: Run | None) -> tuple[RunRecord, list[Item]] | None:
        if run is None or run.state != "done":
            return None
        return _record(run), [self._item(test, run, Finding(**finding)) for finding in run.findings]

    def _item(self, test: Test, run: Run, finding: Finding) -> Item:
        review, remark = self.review, self.remarks.get((test.id, finding.id))
        amount, said = grading.amount_in(review.currency, finding, run.params), {}
        if remark:
            said["response"] = remark.response
            if remark.override and remark.override["about"] == finding.headline:
                said["override"] = remark.override
            if remark.estimate and remark.estimate["about"] == finding.headline and amount is None:
                said["estimate"], amount = remark.estimate, remark.estimate["amount"] * review.scale
        material = amount is not None and amount > review.materiality * review.scale
        return Item.model_validate({"finding": finding, "amount": amount, "material": material} | said)


@needs("viewer")
def gather(caller: Caller, review_id: str) -> Dossier:
    with caller.site.sessions() as db:
        review = find(db, caller, Review, review_id)
        return _dossier(db, review, _as_signed(db, review.previous_id) if review.previous_id else None)


def _as_signed(db: Session, review_id: str) -> Dossier:
    """An earlier review as its board last saw it, so that editing it later cannot change this year's comparison."""
    latest = select(Pack.manifest).filter_by(review_id=review_id).order_by(Pack.number.desc()).limit(1)
    if signed := db.scalar(latest):
        return Manifest.model_validate_json(signed).review
    return _dossier(db, db.get_one(Review, review_id), None)


def _dossier(db: Session, review: Review, last: Dossier | None) -> Dossier:
    year = _Year.of(db, review)
    before = {test.lineage: (test.run, test.items) for test in last.tests if test.run} if last else {}
    tests = [_test(year, test, before.get(test.lineage), last) for test in year.tests]
    raised = (
        last and last.currency == review.currency and review.materiality * review.scale > last.materiality * last.scale
    )
    limit = wording.money(review.materiality * review.scale, review.currency)
    responses = {key: remarks.Response(**remark.response) for key, remark in year.remarks.items() if remark.response}
    return Dossier(
        **{
            name: getattr(review, name)
            for name in ("id", "name", "firm", "valuation_date", "currency", "scale", "materiality")
        },
        edited_headline=review.headline,
        last_year=last.name if last else None,
        models=tuple(_model(model, tests) for model in _rows(db, Model, review)),
        tests=tuple(tests),
        removals=tuple(review.removals),
        raised_limit=f"The materiality limit is {limit}, against {last.limit} last time." if last and raised else None,
        actions=tuple(
            dossier.Action(test_id=test_id, finding_id=finding_id, response=response)
            for (test_id, finding_id), response in responses.items()
            if response.is_open_action
        ),
        challenges=tuple(_valued(remarks.Challenge, row) for row in _rows(db, Challenge, review)),
        judgements=tuple(_valued(remarks.Judgement, row) for row in _rows(db, Judgement, review)),
    )


@needs("viewer")
def everything_tried(caller: Caller, review_id: str) -> list[Tried]:
    """Every run that was ever attached, or made on the same bytes as one that was, oldest first."""
    with caller.site.sessions() as db:
        tests = _rows(db, Test, find(db, caller, Review, review_id))
        attached = set(db.scalars(select(review_runs.c.run_id).where(review_runs.c.review_id == review_id)))
        deleted = db.scalars(select(DeletedRun)).all()
        planned = {dataset_id for test in tests for dataset_id in test.data.values()}
        used = select(RunInput.dataset_id).where(RunInput.run_id.in_(attached))
        fingerprints = {
            *db.scalars(select(Dataset.sha256).where(or_(Dataset.id.in_(planned), Dataset.id.in_(used)))),
            *(sha256 for run in deleted if review_id in run.review_ids for sha256 in run.fingerprints),
        }
        on_same_data = select(RunInput.run_id).join(Dataset).where(Dataset.sha256.in_(fingerprints))
        standings = dict.fromkeys(attached, "Replaced or removed") | {test.run_id: "In the review" for test in tests}
        runs = db.scalars(select(Run).where(or_(Run.id.in_(attached), Run.id.in_(on_same_data)))).all()
        chosen = [run for run in runs if run.id in {test.run_id for test in tests}]
        found = [tried(run, standings.get(run.id, "Not attached"), _differs(run, chosen)) for run in runs]
        found += [
            Tried(**run.record) for run in deleted if review_id in run.review_ids or fingerprints & {*run.fingerprints}
        ]
        return sorted(found, key=lambda run: run.at)


def tried(run: Run, standing: str, differs: tuple[str, ...] = ()) -> Tried:
    finding = lead([Finding(**finding) for finding in run.findings]) if run.findings else None
    word, headline = (status_word(finding), finding.headline) if finding else (run.state.capitalize(), "")
    described = {"id": run.id, "name": run.name, "study": run.study, "by": run.author.name}
    return Tried(**described, word=word, headline=headline, at=run.created_at, standing=standing, differs=differs)


def _differs(run: Run, chosen: Sequence[Run]) -> tuple[str, ...]:
    """From the nearest of the chosen runs of its study."""
    if run in chosen or run.state != "done":
        return ()
    rivals = (_record(other) for other in chosen if other.study == run.study and other.state == "done")
    found = (
        tuple(
            comparison.causes(rival, _record(run), marks_differ=rival.params["pass_marks"] != run.params["pass_marks"])
        )
        for rival in rivals
    )
    return min(found, key=len, default=())


def _record(run: Run) -> RunRecord:
    fields = {name: getattr(run, name) for name in ("id", "study", "params", "sources", "versions")}
    return RunRecord(**fields, by=run.author.name, at=run.created_at)


def _rows(db: Session, kind: Any, review: Review) -> Sequence[Any]:
    return db.scalars(select(kind).filter_by(review_id=review.id).order_by(kind.created_at)).all()


def _valued(kind: Any, row: Any) -> Any:
    return kind.model_validate(row, from_attributes=True)


def _model(model: Model, tests: Sequence[dossier.Test]) -> dossier.Model:
    own = [test for test in tests if test.model_id == model.id]
    uses: list[Any] = model.uses
    reliance = tuple(grading.reliance(use, own) for use in uses)
    return dossier.Model(id=model.id, name=model.name, owner=model.owner, reliance=reliance)


def _test(
    year: _Year, test: Test, before: tuple[RunRecord, Sequence[Item]] | None, last: Dossier | None
) -> dossier.Test:
    run, answer = year.runs.get(test.run_id), test.answer(year.runs.get)
    fields = {
        name: getattr(test, name)
        for name in ("id", "model_id", "lineage", "worst_replaced", "name", "study", "planned", "run_id")
    }
    fields["state"] = run.state if run else "not run"
    if (result := year.result(test, answer)) is None:
        return dossier.Test(**fields)
    (record, items), study = result, registry.find(test.study)
    earlier = {item.finding.id: item for item in before[1]} if before else {}
    if last:
        items = [
            item.model_copy(update={"since": comparison.since(earlier.get(item.finding.id), item)}) for item in items
        ]
    baselines = {
        "in the plan": pass_marks.planned(study, test.params),
        "last time": pass_marks.values(pass_marks.applied(item.finding for item in earlier.values())),
        "by default": pass_marks.planned(study, {}),
    }

    def compared(other: tuple[RunRecord, Sequence[Item]] | None) -> Comparison | None:
        return other and comparison.compare(*other, record, items)

    return dossier.Test(
        **fields,
        run=record,
        items=tuple(items),
        loosened=tuple(pass_marks.loosened(study, pass_marks.applied(item.finding for item in items), baselines)),
        since_last_year=compared(before),
        since_last_run=compared(year.result(test, year.runs.get(test.earlier_run_id))) if answer is run else None,
    )
