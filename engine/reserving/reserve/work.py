"""Settle every choice before anything is fitted: methods, link ratios, empty origins and the tail."""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine import wording
from engine.arrays import Bools
from engine.errors import Choice, InputError, Question
from engine.reserving.catalogue import MethodName, find
from engine.reserving.chain import Development, develop
from engine.reserving.method import Choices
from engine.reserving.method_params import check_needs
from engine.reserving.reading.settle import Settled, settle
from engine.reserving.reserve.params import ReserveParams
from engine.reserving.tail import fitted_tail, indicated_tail
from engine.reserving.triangle import Triangle
from engine.study import Loaded

# One estimate in four forms, the exact ones first.
CHAIN_LADDERS: tuple[MethodName, ...] = ("chain_ladder", "mack", "odp", "bootstrap")
FROM_PREMIUM: tuple[MethodName, ...] = ("cape_cod", "bornhuetter_ferguson")
YOUNG_BELOW = 0.5
TAIL_WEIGHT_TO_ASK = 0.05


@dataclass(frozen=True)
class Indication:
    """The tail that the last factors point to, its cost, and that cost over the reserve. All may be unbounded."""

    tail: float
    cost: float
    weight: float


@dataclass(frozen=True)
class Work:
    settled: Settled
    methods: tuple[MethodName, ...]
    choices: Choices
    development: Development
    indication: Indication
    # Young origins for which a method that was asked for holds nothing.
    empty_origins: tuple[str, ...]

    @property
    def triangle(self) -> Triangle:
        return self.settled.triangle


def prepare(params: ReserveParams, loaded: Loaded) -> Work:
    settled = settle(loaded["triangle"], params)
    triangle = settled.triangle
    methods = tuple(dict.fromkeys(params.methods or _usual_methods(params, triangle)))
    choices = params.choices(draws=params.trials, last_n=params.last_n, excluded=_excluded(params, triangle))
    check_needs(methods, triangle, choices)
    development = develop(triangle, choices)
    _check_pairs_remain(triangle, choices, development)

    empty = (triangle.latest == 0) & (development.developed[triangle.latest_lag] < YOUNG_BELOW)
    at_risk = () if set(methods) <= set(FROM_PREMIUM) else tuple(triangle.origins[at] for at in np.flatnonzero(empty))
    indication = _indication(params, triangle, development)
    questions = []
    if at_risk and not params.allow_empty_origins:
        questions.append(_empty_question(at_risk))
    if params.tail is None and indication.weight > TAIL_WEIGHT_TO_ASK:
        questions.append(_tail_question(params, development, indication))
    if questions:
        raise InputError("The triangle alone does not settle the reserve.", questions)
    return Work(settled, methods, replace(choices, tail=_tail(params, development)), development, indication, at_risk)


def seconds(params: ReserveParams, work: Work) -> float:
    origins, lags = work.triangle.cumulative.shape
    fits = sum(find(name).seconds(origins, lags, params.trials) for name in work.methods)
    return float(0.05 + 1e-5 * origins * lags + fits)


def _usual_methods(params: ReserveParams, triangle: Triangle) -> tuple[MethodName, ...]:
    if triangle.premium is None:
        return CHAIN_LADDERS
    return CHAIN_LADDERS + (FROM_PREMIUM if params.loss_ratio else ("cape_cod",))


def _excluded(params: ReserveParams, triangle: Triangle) -> Bools | None:
    if not params.exclude:
        return None
    exists = triangle.known[:, 1:]
    excluded = np.zeros_like(exists)
    for link in params.exclude:
        step = link.development - 1
        at = triangle.origins.index(link.origin) if link.origin in triangle.origins else None
        if at is None or step >= exists.shape[1] or not exists[at, step]:
            raise InputError(f"exclude: origin {link.origin} has no link ratio from lag {step + 1} to {step + 2}.")
        excluded[at, step] = True
    return excluded


def _check_pairs_remain(triangle: Triangle, choices: Choices, development: Development) -> None:
    emptied = (development.pairs == 0) & triangle.known[:, 1:].any(axis=0)
    by_hand = np.zeros_like(emptied) if choices.excluded is None else np.asarray(choices.excluded.any(axis=0))
    # A closed book's early steps fall outside a recent window, but no origin has them still to take.
    for step in np.flatnonzero(emptied & (by_hand | triangle.future[-1, 1:])):
        remedy = "exclude fewer of them" if by_hand[step] else "raise last_n, so as to exclude fewer"
        raise InputError(f"No link ratio is left from lag {step + 1} to {step + 2}: {remedy}.")


def _indication(params: ReserveParams, triangle: Triangle, development: Development) -> Indication:
    tail, ultimate = indicated_tail(development.factors, params.tail_from), float(development.ultimates.sum())
    cost = (tail - 1) * ultimate if ultimate else 0.0
    reserve = abs(ultimate - float(triangle.latest.sum()))
    return Indication(tail, cost, cost / reserve if reserve else math.inf if cost else 0.0)


def _tail(params: ReserveParams, development: Development) -> float:
    if params.tail != "exponential":
        return params.tail or 1.0
    fitted = fitted_tail(development.factors, params.tail_from)
    if fitted is None:
        raise InputError(
            f"An exponential tail cannot be fitted: from lag {params.tail_from} on, it needs two or more factors above "
            "1 that fall with age. Set tail to a number, or change tail_from."
        )
    return fitted


def _empty_question(origins: tuple[str, ...]) -> Question:
    return Question(
        text=f"The amount to date is zero for {wording.listing(origins)}, so the chain ladder would hold nothing for "
        "claims that are mostly still to come. Cape Cod or Bornhuetter-Ferguson, run alone, would. Go on all the same?",
        param=("allow_empty_origins",),
        choices=(Choice(value=True, label="Yes, hold nothing and mark the result red"),),
    )


def _tail_question(params: ReserveParams, development: Development, indication: Indication) -> Question:
    fitted = fitted_tail(development.factors, params.tail_from)
    choices = [Choice(value=1, label="No tail: nothing more will come")]
    if fitted is not None:
        choices.append(Choice(value="exponential", label=f"Fit an exponential tail ({fitted:.4f})"))
    if math.isfinite(indication.cost):
        trend = f"the trend points to {params.money(indication.cost)} more"
        trend += f" ({wording.percent(indication.weight)} of the reserve)" * math.isfinite(indication.weight)
    else:
        trend = "the growth is not slowing, so no exponential tail can be fitted"
    if (last := round(float(development.factors[-1]), 4)) > 1:
        choices.append(Choice(value=last, label=f"Repeat the last factor once ({last:.4f})"))
    return Question(
        text=f"Claims are still growing where the triangle ends, and {trend}. What tail factor should be held? "
        "Any other number may be given too.",
        param=("tail",),
        choices=tuple(choices),
        suggestion=None if fitted is None else "exponential",
    )
