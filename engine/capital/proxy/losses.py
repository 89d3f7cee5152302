"""Both models' results as losses on one basis, and the questions that settle that basis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine import wording
from engine.arrays import Bools, Floats
from engine.capital import ranks, regression
from engine.capital.factors import factor_headers
from engine.capital.proxy.params import CONVENTIONS, OF_ITS_DATE, ProxyParams
from engine.capital.proxy.sample import Sample
from engine.capital.proxy.scenarios import Scenarios, complete_columns
from engine.errors import Choice, InputError, Question
from engine.memory import Memory
from engine.study import Loaded

# Five robust standard deviations, in median absolute deviations.
OUTLIER_REACH = 5 * 1.4826

CONVENTION = Question(
    text="What do the results measure?",
    param=("convention",),
    choices=tuple(Choice(value=value, label=label) for value, label in CONVENTIONS.items()),
)
SCR = Question(
    text="What SCR does the proxy model give, in the units of the full model's results?", param=("scr",), kind="number"
)
BASE = Question(
    text="What is the full model's result with no stress at all? Answer 0 if the results are already changes.",
    param=("base",),
    kind="number",
)


@dataclass(frozen=True, eq=False)
class Losses(Sample):
    """A whole file's losses. What no tolerance changes is worked out once."""

    scenarios: Scenarios
    # −1 where the proxy column was multiplied by a negative number, which reverses its ranks.
    proxy_sign: float
    scans: Memory[regression.Scan] = field(default_factory=Memory)

    @cached_property
    def median_error(self) -> float:
        return float(np.median(self.error))

    @cached_property
    def heavy_sizes(self) -> tuple[float, float]:
        """The median and the largest heavy loss or gain."""
        sizes = np.abs(self.heavy)
        return float(np.median(sizes)), float(sizes.max())

    @cached_property
    def far_out(self) -> Bools:
        distance = np.abs(self.error - self.median_error)
        return np.asarray(distance > OUTLIER_REACH * np.median(distance))

    @cached_property
    def slope(self) -> regression.Estimate:
        return regression.straight_line(self.proxy, self.error).slope

    @cached_property
    def ranking(self) -> dict[str, float]:
        worst = math.ceil(len(self.error) / 10)
        return {
            "spearman": self.proxy_sign * self.scenarios.spearman,
            "kendall": self.proxy_sign * float(ranks.kendall(*self.scenarios.both_ranks)),
            "tail_overlap": float((_largest(self.heavy, worst) & _largest(self.proxy, worst)).sum() / worst),
        }


def _largest(values: Floats, count: int) -> Bools:
    """Marks the `count` largest. Ties for the last place go to the earliest rows."""
    last = np.partition(values, -count)[-count]
    chosen: Bools = values > last
    chosen[np.flatnonzero(values == last)[: count - chosen.sum()]] = True
    return chosen


@dataclass(frozen=True)
class Work:
    losses: Losses
    # The factors in file order, with what each term explains.
    factors: list[str]
    scan: regression.Scan | None
    calibration: Losses | None
    earlier: Losses | None


def prepare(params: ProxyParams, loaded: Loaded) -> Work:
    scenarios: Scenarios = loaded["scenarios"]
    table = scenarios.table
    named = factor_headers(table, params.factors, "factors")
    _ask_for_basis(params, scenarios, loaded.get("earlier"))
    losses = _losses(params, scenarios)
    _check_sizes(params, losses)
    calibration = _calibration(params, loaded["calibration"], losses) if "calibration" in loaded else None
    earlier = _earlier(params.at_earlier_date(), loaded["earlier"], scenarios) if "earlier" in loaded else None
    factors = [header for header in table.others if header in named]

    def scan() -> regression.Scan:
        return regression.scan_terms(np.stack(complete_columns(table, scenarios.names, factors)), losses.error)

    return Work(losses, factors, losses.scans.recall(tuple(factors), scan) if factors else None, calibration, earlier)


def _calibration(params: ProxyParams, scenarios: Scenarios, test: Losses) -> Losses:
    """It shares the test's basis. Its heavy runs may be very noisy, so its units are checked on the proxy."""
    losses = _losses(params, scenarios)
    size, test_size = (np.abs(sample.proxy).max() for sample in (losses, test))
    misplaced = max(abs(losses.median_error - test.median_error), np.median(np.abs(losses.proxy)) / 10)
    if scenarios.spearman * test.proxy_sign < -0.5 or size < test_size / 20 or misplaced > params.of_scr(0.5):
        raise InputError(
            f"The results in {scenarios.table.name} do not look to be on the basis of those in "
            f"{test.scenarios.table.name}. Give both files the same units, sign and unstressed value."
        )
    return losses


def _earlier(then: ProxyParams, scenarios: Scenarios, today: Scenarios) -> Losses:
    if np.array_equal(scenarios.heavy, today.heavy) and np.array_equal(scenarios.proxy, today.proxy):
        raise InputError(
            f"The earlier test, {scenarios.table.name}, holds the same results as today's. Give the test that was "
            "made when the proxy was calibrated."
        )
    losses = _losses(then, scenarios)
    try:
        _check_sizes(then, losses)
    except InputError as error:
        raise InputError(error.problem, _about_earlier(error.questions)) from None
    return losses


def _about_earlier(questions: Sequence[Question]) -> list[Question]:
    return [
        question.model_copy(
            update={"text": f"For the earlier test: {question.text}", "param": (f"earlier_{question.param[0]}",)}
        )
        for question in questions
        if question.param[0] in OF_ITS_DATE
    ]


def _losses(params: ProxyParams, scenarios: Scenarios) -> Losses:
    basis = (params.convention, params.base, params.proxy_scale, params.proxy_base)
    return scenarios.losses.recall(basis, lambda: _on_basis(params, scenarios))


def _on_basis(params: ProxyParams, scenarios: Scenarios) -> Losses:
    sign = 1 if params.convention == "loss" else -1
    base, scale = params.base or 0.0, params.proxy_scale or 1.0
    proxy_base = base if params.proxy_base is None else params.proxy_base
    heavy, proxy = sign * (scenarios.heavy - base), sign * (scale * scenarios.proxy - proxy_base)
    error = proxy - heavy
    # Rescaling and rebasing leave rounding in the last digits, which is no error of the proxy's.
    error[np.abs(error) <= 1e-14 * (np.abs(scenarios.heavy) + abs(base) + abs(proxy_base))] = 0
    return Losses(heavy, proxy, error, scenarios.heavy_se, scenarios, math.copysign(1, scale))


def _ask_for_basis(params: ProxyParams, scenarios: Scenarios, earlier: Scenarios | None) -> None:
    """Ask at once everything that does not wait on another answer."""
    questions = _basis_questions(params, scenarios, levels=False)
    name = scenarios.table.name if questions or not earlier else earlier.table.name
    if earlier:
        # If today's results are levels the earlier ones may be too, and the base will have moved.
        levels = bool(params.base) or BASE in questions
        questions += _about_earlier(_basis_questions(params.at_earlier_date(), earlier, levels=levels))
    if questions:
        raise InputError(f"To compare the two models in {name}, a little more is needed.", questions)


def _basis_questions(params: ProxyParams, scenarios: Scenarios, *, levels: bool) -> list[Question]:
    questions = [CONVENTION] * (params.convention is None) + [SCR] * (params.scr is None)
    least = scenarios.heavy.min()
    no_small_loss = least > (params.of_scr(params.band) if params.scr else 0)
    if params.base is None and (levels or params.convention == "own_funds" or no_small_loss):
        questions.append(BASE)
    if params.proxy_scale is None:
        questions += _scale_question(scenarios)
    return questions


def _scale_question(scenarios: Scenarios) -> list[Question]:
    heavy, proxy = scenarios.spreads
    opposed, other_units = scenarios.spearman < 0, not 0.2 * heavy <= proxy <= 5 * heavy
    if not (opposed or other_units):
        return []
    signs = ["run the opposite way to"] * opposed + ["are on another scale from"] * other_units
    units = 10.0 ** round(math.log10(heavy) - math.log10(proxy)) if other_units and min(heavy, proxy) > 1e-100 else 1
    return [
        Question(
            text=f"The proxy's results {wording.listing(signs)} the full model's. What should they be multiplied by?",
            param=("proxy_scale",),
            kind="number",
            suggestion=-units if opposed else units,
        )
    ]


def _check_sizes(params: ProxyParams, losses: Losses) -> None:
    scr, name = params.of_scr(1), losses.scenarios.table.name
    typical, largest = losses.heavy_sizes
    if largest < scr / 20 or typical > 5 * scr:
        size = f"at most {wording.figure(largest)}" if largest < scr / 20 else f"typically {wording.figure(typical)}"
        raise InputError(
            f"The losses and gains in {name} are {size}, against an SCR of {wording.figure(scr)}. "
            "Either the SCR is in other units, or the unstressed value is wrong.",
            [SCR, BASE.model_copy(update={"suggestion": params.base or 0})],
        )
    if params.proxy_base is None and abs(losses.median_error) > scr / 2:
        implied = (params.base or 0) + losses.median_error * (1 if params.convention == "loss" else -1)
        question = Question(
            text="What is the proxy's result with no stress at all? Answer 0 if its results are already changes.",
            param=("proxy_base",),
            kind="number",
            suggestion=0 if abs(implied) < scr / 2 else None,
        )
        raise InputError(
            f"The two models in {name} typically differ by {wording.figure(abs(losses.median_error))}, over half the "
            "SCR. One may give levels and the other changes.",
            [question],
        )
