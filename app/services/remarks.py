"""Responding to findings, pricing and overriding them, and questions on the record."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.review import grading
from app.review.remarks import Estimate, NewEstimate, NewOverride, NewResponse, Override, Response
from app.services import activity
from app.services.access import Caller, Conflict, NotFound, find, needs
from app.shapes import Shape, Text
from app.store.models import Challenge, Remark, Review, Run, Test, now
from engine import Finding, wording


class Words(Shape):
    text: Text


@needs("analyst")
def respond(caller: Caller, test_id: str, finding_id: str, new: NewResponse, *, to_related: bool = False) -> None:
    """With `to_related`, it also answers the test's other weaknesses that have no response, or had the same one."""
    with caller.site.sessions.begin() as db:
        test = find(db, caller, Test, test_id)
        findings, remark = _findings(db, test), _remark(db, test, finding_id)
        before = Response(**remark.response) if remark.response else None
        weak = {name: finding for name, finding in findings.items() if finding.is_weakness}
        if finding_id not in weak and before is None:
            _finding(db, test, finding_id)
            raise Conflict("Only an amber or red finding of the method in use takes a response.")
        answered = []
        for name in {finding_id, *(weak if to_related else ())}:
            other = remark if name == finding_id else _remark(db, test, name)
            was = Response(**other.response) if other.response else None
            if other is remark or was is None or (before and was.words == before.words):
                earlier = was.model_dump(include={"about", "status", "amount", "carried_from"}) if was else {}
                response = Response(
                    **new.model_dump(), by=caller.name, **earlier | _as_it_stands(db, test, weak.get(name))
                )
                other.response = response.model_dump(mode="json")
                answered.append(name)
        if to_related:
            answered += _answer_twins(db, test, {name: weak[name] for name in answered if name in weak})
        saved = Response.model_validate(remark.response)
        related = f" and {wording.count(len(answered) - 1, 'related finding')}" * (len(answered) > 1)
        what = f"Responded to {_quoted(saved.about, test)}{related}. {saved.words} ({saved.standing(new.due)})"
        activity.record_change(db, caller, what, test.review_id)


@needs("analyst")
def price(caller: Caller, test_id: str, finding_id: str, new: NewEstimate | None) -> None:
    """Enter an amount where the study gives none, or with None remove it."""
    with caller.site.sessions.begin() as db:
        test = find(db, caller, Test, test_id)
        review, what = db.get_one(Review, test.review_id), "Removed the amount"
        finding = _finding(db, test, finding_id)
        if new:
            if grading.amount_in(review.currency, finding, _result(db, test).params) is not None:
                raise Conflict("The study gives this finding's amount. To disagree with it, record an override.")
            what = f"Put {wording.money(new.amount * review.scale, review.currency)} ({new.basis})"
        _remark(db, test, finding_id).estimate = (
            Estimate(**new.model_dump(), by=caller.name, about=finding.headline).model_dump() if new else None
        )
        activity.record_change(db, caller, f"{what} on {_quoted(finding.headline, test)}", test.review_id)


@needs("analyst")
def override(caller: Caller, test_id: str, finding_id: str, new: NewOverride | None) -> None:
    """Set a status beside the computed one, or with None remove it."""
    with caller.site.sessions.begin() as db:
        test = find(db, caller, Test, test_id)
        finding = _finding(db, test, finding_id)
        if finding.status == "info" or not finding.tested:
            raise Conflict("This finding has no status to override.")
        stored = Override(**new.model_dump(), by=caller.name, about=finding.headline).model_dump() if new else None
        _remark(db, test, finding_id).override = stored
        what = f"judged {new.status}: {new.reason}" if new else "override removed"
        activity.record_change(
            db, caller, f"{_quoted(finding.headline, test)}, {finding.status}, {what}", test.review_id
        )


@needs("viewer")
def ask(caller: Caller, test_id: str, finding_id: str, words: Words) -> Challenge:
    with caller.site.sessions.begin() as db:
        test = find(db, caller, Test, test_id)
        challenge = Challenge(review_id=test.review_id, test_id=test.id, finding_id=finding_id, text=words.text)
        challenge.about, challenge.asked_by = _finding(db, test, finding_id).headline, caller.name
        db.add(challenge)
        activity.record(db, caller, f"Asked about “{test.name}”: {words.text}", test.review_id)
    return challenge


@needs("analyst")
def answer(caller: Caller, challenge_id: str, words: Words) -> None:
    with caller.site.sessions.begin() as db:
        challenge = find(db, caller, Challenge, challenge_id)
        unanswered = update(Challenge).filter_by(id=challenge_id, answer=None).returning(Challenge.id)
        if not db.scalar(unanswered.values(answer=words.text, answered_by=caller.name, answered_at=now())):
            raise Conflict("This question has been answered, and the answer is on the record.")
        activity.record_change(db, caller, f"Answered {challenge.asked_by}: {words.text}", challenge.review_id)


def _answer_twins(db: Session, test: Test, answered: Mapping[str, Finding]) -> list[str]:
    """Another study of the same file finds the same faults in it, and they need no second response."""
    twins = []
    for other in db.scalars(select(Test).filter_by(review_id=test.review_id)).all():
        if other is test or not set(other.data.values()) & set(test.data.values()):
            continue
        for name, finding in _findings(db, other).items():
            is_twin = name in answered and answered[name].headline == finding.headline
            if is_twin and (remark := _remark(db, other, name)).response is None:
                remark.response = _remark(db, test, name).response
                twins.append(name)
    return twins


def _quoted(headline: str, test: Test) -> str:
    return f"“{headline.rstrip('.')}” in {test.name}"


def _as_it_stands(db: Session, test: Test, finding: Finding | None) -> dict[str, Any]:
    if finding is None:
        return {}
    amount = grading.amount_in(db.get_one(Review, test.review_id).currency, finding, _result(db, test).params)
    return {"about": finding.headline, "status": finding.status, "amount": amount}


def _result(db: Session, test: Test) -> Run:
    run = test.answer(partial(db.get, Run))
    assert run
    return run


def _findings(db: Session, test: Test) -> dict[str, Finding]:
    stored = run.findings if (run := test.answer(partial(db.get, Run))) else []
    return {finding["id"]: Finding(**finding) for finding in stored}


def _finding(db: Session, test: Test, finding_id: str) -> Finding:
    if finding := _findings(db, test).get(finding_id):
        return finding
    raise NotFound("This test has no such finding.")


def _remark(db: Session, test: Test, finding_id: str) -> Remark:
    return db.merge(Remark(test_id=test.id, finding_id=finding_id))
