"""Verdicts, and the pass marks behind them."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from engine.errors import Value

if TYPE_CHECKING:
    from engine.params import Params

Status = Literal["green", "amber", "red", "info"]
Use = Literal["all", "capital", "monitoring", "pricing", "reserving"]

USES: dict[Use, str] = {
    "capital": "Setting capital",
    "monitoring": "Monitoring solvency",
    "pricing": "Pricing",
    "reserving": "Reserving",
}
SEVERITY: dict[Status, int] = {"info": 0, "green": 1, "amber": 2, "red": 3}
# A simulated figure is taken to lie within this many standard errors of its true value.
NOISE_REACH = 3.0
UNSETTLED = "Simulation noise could change this grade: simulate more to settle it."


class PassMark(Value):
    """One threshold. `param` names the study's own param that sets it, where `pass_marks` does not."""

    name: str
    value: float
    looser: Literal["higher", "lower"]
    param: str | None = None


def ceilings(*, amber: float, red: float) -> tuple[PassMark, ...]:
    """Marks that a measure should stay under."""
    return PassMark(name="amber", value=amber, looser="higher"), PassMark(name="red", value=red, looser="higher")


def floors(*, amber: float, red: float) -> tuple[PassMark, ...]:
    """Marks that a measure should stay over."""
    return PassMark(name="amber", value=amber, looser="lower"), PassMark(name="red", value=red, looser="lower")


class Rule(Value):
    """A measure and its pass marks. `template` is a format string over the marks' names."""

    id: str
    measure: str
    template: str
    marks: tuple[PassMark, ...] = ()

    def __getitem__(self, name: str) -> float:
        return next(mark.value for mark in self.marks if mark.name == name)

    @property
    def text(self) -> str:
        filled = self.template.format(**{mark.name: mark.value for mark in self.marks})
        return re.sub(r"(\.\d*?[1-9])0+%|\.0+%", r"\1%", filled)

    def under(self, params: "Params") -> "Rule":
        """This rule with the pass marks that a run chose."""
        chosen = params.pass_marks.get(self.id, {})
        marks = tuple(
            mark.model_copy(
                update={"value": getattr(params, mark.param) if mark.param else chosen.get(mark.name, mark.value)}
            )
            for mark in self.marks
        )
        return self.model_copy(update={"marks": marks})

    def grade(self, value: float) -> Status:
        """Red beyond the mark named `red`, amber beyond the one named `amber`. A value on a mark passes it."""
        beyond = {
            mark.name for mark in self.marks if (value > mark.value if mark.looser == "higher" else value < mark.value)
        }
        return "red" if "red" in beyond else "amber" if "amber" in beyond else "green"

    def open_to_noise(self, value: float, standard_error: float) -> bool:
        """Whether simulation noise could change the grade."""
        reach = NOISE_REACH * standard_error
        return self.grade(value - reach) != self.grade(value + reach)


class Finding(Value):
    """A verdict on one question, in plain words.

    `amount` is in whole units of the run's currency. `chart` and `table` name the evidence.
    """

    id: str
    status: Status
    headline: str
    detail: str = ""
    tested: bool = True
    rule: Rule | None = None
    use: Use = "all"
    for_comparison: bool = False
    amount: float | None = None
    open_to_noise: bool = False
    chart: str | None = None
    table: str | None = None

    @property
    def noise_warning(self) -> str:
        """Empty unless noise could change the status, and the detail does not say so."""
        return UNSETTLED * (self.open_to_noise and UNSETTLED not in self.detail)

    @property
    def is_weakness(self) -> bool:
        return self.status in ("amber", "red") and self.tested and not self.for_comparison


def worst(statuses: Iterable[Status]) -> Status:
    """Statuses are never averaged."""
    return max(statuses, key=SEVERITY.__getitem__, default="info")


def lead(findings: Sequence[Finding]) -> Finding:
    """The finding that speaks for a run: the first of those with the worst status."""
    own = [finding for finding in findings if not finding.for_comparison] or findings
    # Something left untested is worse than a pass, and not as bad as a weakness. A note counts only if it is first.
    untested = (SEVERITY["green"] + SEVERITY["amber"]) / 2
    optional = [finding for finding in own[1:] if finding.status == "info"]
    return max(own, key=lambda f: SEVERITY[f.status] if f.tested or f in optional else untested)
