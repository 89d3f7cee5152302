"""Whether enough lives are in view at the young end, where one death among a few would move the whole curve."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.errors import InputError, Question
from engine.findings import PassMark, Rule, Status
from engine.mortality.risk_sets import Curve, RiskSet, kaplan_meier

THIN_RISK_SET = Rule(
    id="thin_risk_set",
    measure="Lives in view at the youngest ages",
    template="Red if a group has nobody in view at the start, or its curve reaches zero before its numbers peak. "
    "Amber if a death before that peak falls among fewer than {lives:g} lives.",
    marks=(PassMark(name="lives", value=10, looser="lower"),),
)
START_AGES = np.arange(60, 91)
ENOUGH_TO_START = 20


@dataclass(frozen=True)
class Group:
    label: str
    # Its position among the labels of the grouping.
    code: int
    lives: RiskSet


def grade(lives: RiskSet, curve: Curve, peak_age: float, rule: Rule) -> Status:
    early = curve.ages <= peak_age
    if not lives.just_after(curve.start_age) or (curve.survival[1:][early] == 0).any():
        return "red"
    return "amber" if (curve.at_risk[early] < rule["lives"]).any() else "green"


def default_start_age(groups: Sequence[Group], rule: Rule) -> int:
    """The first whole age from 60 to 90 at which every group has 20 lives in view and is not thin."""
    old_enough = [group.lives for group in groups if group.lives.exits.after(START_AGES[0])]
    in_view = np.array([lives.just_after(START_AGES) for lives in old_enough]).reshape(-1, len(START_AGES))
    for age in START_AGES[(in_view >= ENOUGH_TO_START).all(axis=0) & bool(old_enough)].tolist():
        if all(grade(lives, kaplan_meier(lives, age), lives.peak_age(age), rule) == "green" for lives in old_enough):
            return int(age)
    question = Question(
        text="There are few lives at every age, so the results will be rough. From what age should they start?",
        param=("start_age",),
        kind="number",
        suggestion=_fair_start_age(groups),
    )
    raise InputError(
        f"At no age from 60 to 90 does every group have {ENOUGH_TO_START} lives on file. "
        "Choose a start_age or, where lives are split by group_by, make the groups broader.",
        [question],
    )


def _fair_start_age(groups: Sequence[Group]) -> int:
    """The first age with half of the most lives ever in view, among those with a death still to come."""
    last_death = max(group.lives.deaths.ages.max(initial=0) for group in groups)
    ages = np.arange(min(np.ceil(last_death), 99))
    in_view = np.sum([group.lives.just_after(ages) for group in groups], axis=0)
    return int(np.argmax(in_view >= in_view.max() / 2))
