"""The checks made before anything is computed, and the questions that settle the basis of the results."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine import wording
from engine.capital import regression
from engine.capital.factors import factor_headers
from engine.capital.proxy.losses import Losses, losses_of
from engine.capital.proxy.params import CONVENTIONS, OF_ITS_DATE, ProxyParams
from engine.capital.proxy.scenarios import Scenarios, complete_columns
from engine.errors import Choice, InputError, Question
from engine.study import Loaded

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


@dataclass(frozen=True)
class Plan:
    losses: Losses
    # The factors in file order, with what each term explains.
    factors: list[str]
    scan: regression.Scan | None
    calibration: Losses | None
    earlier: Losses | None


def prepare(params: ProxyParams, loaded: Loaded) -> Plan:
    scenarios: Scenarios = loaded["scenarios"]
    table = scenarios.table
    named = factor_headers(table, params.factors, "factors")
    _ask_for_basis(params, scenarios, loaded.get("earlier"))
    losses = losses_of(params, scenarios)
    _check_sizes(params, losses)
    calibration = _calibration(params, loaded["calibration"], losses) if "calibration" in loaded else None
    earlier = _earlier(params.at_earlier_date(), loaded["earlier"], scenarios) if "earlier" in loaded else None
    factors = [header for header in table.others if header in named]

    def scan() -> regression.Scan:
        return regression.scan_terms(np.stack(complete_columns(table, scenarios.names, factors)), losses.error)

    return Plan(losses, factors, losses.scans.recall(tuple(factors), scan) if factors else None, calibration, earlier)


def _calibration(params: ProxyParams, scenarios: Scenarios, test: Losses) -> Losses:
    """It shares the test's basis. Its heavy runs may be very noisy, so its units are checked on the proxy."""
    losses = losses_of(params, scenarios)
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
    losses = losses_of(then, scenarios)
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
