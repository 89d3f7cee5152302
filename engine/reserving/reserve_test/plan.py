"""What will be tested, and on which squares. Every refusal is made here."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine import wording
from engine.errors import InputError, LimitError, ParamError
from engine.reserving import catalogue, claims_world, worlds
from engine.reserving.catalogue import MethodName
from engine.reserving.method import Choices
from engine.reserving.method_params import check_needs
from engine.reserving.poisson import fit_odp
from engine.reserving.reading.squares import SQUARES, Squares, settle_squares
from engine.reserving.reserve_test.params import ReserveTestParams
from engine.reserving.triangle import Triangle
from engine.reserving.worlds import Book, Square
from engine.study import Loaded

MOST_SECONDS = 3600
# A method states the time of a first fit. Measured in a loop, fits take about this share of it.
WARM = 0.6
# numpy draws no Poisson count with a mean much past this.
MOST_COUNT = 1e17
# The world of single claims always scores these, to see whether the last two beat the first.
DETAIL_METHODS: tuple[MethodName, ...] = ("chain_ladder", "ppcf", "granular")


@dataclass(frozen=True)
class Plan:
    source: Book | Squares
    kind: Literal["standard", "own", "real"]
    choices: dict[MethodName, Choices]
    on_ultimate: bool
    basis: str
    # By the chain ladder, for the user's own triangle.
    own_reserve: float | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.means.shape if isinstance(self.source, Book) else self.source.cumulative.shape[1:]


def prepare(params: ReserveTestParams, loaded: Loaded) -> Plan:
    given = settle_squares(loaded[SQUARES.role], params) if SQUARES.role in loaded else None
    basis = given.basis if given else params.basis or "paid"
    on_ultimate = params.fits_ultimate(basis)
    choices = dict.fromkeys(params.methods, params.choices(draws=params.draws))
    if isinstance(given, Squares):
        plan, sample = Plan(given, "real", choices, on_ultimate, basis), real_squares(given, slice(1))[0]
    else:
        book = _own_book(given.triangle) if given else worlds.standard_book(params.size, params.dispersion)
        if worlds.changed_means(book, params.reference, params.change).sum() > MOST_COUNT * book.dispersion:
            raise ParamError("strength: payments would grow too large to generate. Lower it.")
        if params.reference == "claims":
            points = params.choices(draws=params.draws, with_error=False)
            choices |= {name: points for name in DETAIL_METHODS if name not in choices}
        reserve = float(book.means[given.triangle.future].sum()) if given else None
        plan = Plan(book, "own" if given else "standard", choices, on_ultimate, basis, reserve)
        sample = generated_squares(params, book, 1, np.random.default_rng(params.seed))[0]
        _check_world_has_claims(params)
    check_needs(params.methods, sample.triangle, choices[params.methods[0]])
    if (needed := seconds(params, plan)) > MOST_SECONDS:
        fewer = "draws or methods" if plan.kind == "real" else "trials, draws or methods"
        raise LimitError(
            f"This test would take about {wording.figure(needed / 60, 2)} minutes, and the limit is "
            f"{MOST_SECONDS // 60}. Use fewer {fewer}."
        )
    return plan


def square_count(params: ReserveTestParams, plan: Plan) -> int:
    return params.squares if isinstance(plan.source, Book) else len(plan.source.names)


def seconds(params: ReserveTestParams, plan: Plan) -> float:
    origins, lags = plan.shape
    generating = 3e-5 * origins if params.reference == "claims" and plan.kind != "real" else 1e-7 * origins * lags
    fitting = sum(
        catalogue.find(name).seconds(origins, lags, choices.draws if choices.with_error else 0)
        for name, choices in plan.choices.items()
    )
    return 0.05 + square_count(params, plan) * (generating + WARM * fitting)


def generated_squares(params: ReserveTestParams, book: Book, count: int, rng: np.random.Generator) -> list[Square]:
    if params.reference == "claims":
        return [claims_world.generate(book, params.change, rng) for _ in range(count)]
    full = worlds.generate(book, params.reference, count, rng, strength=params.change, cv=params.cv)
    return worlds.hide(full, book.premium, book.periods, book.periods_a_year)


def real_squares(squares: Squares, part: slice) -> list[Square]:
    premium = None if squares.premium is None else squares.premium[part]
    return worlds.hide(squares.cumulative[part], premium, periods=squares.cumulative.shape[1])


def _check_world_has_claims(params: ReserveTestParams) -> None:
    for name in params.methods:
        needs = [need for need in catalogue.find(name).needs if need in ("reported", "finalised", "claims")]
        if needs and params.reference != "claims":
            raise ParamError(
                f"methods: {name} needs {wording.listing(needs)}, which only the world of single claims generates. "
                'Set reference to "claims".'
            )


def _own_book(triangle: Triangle) -> Book:
    fit = fit_odp(triangle)
    cannot = "No world can be generated from this triangle"
    if fit.problem:
        raise InputError(f"{cannot}. {fit.problem}")
    if (fit.means < 0).any():
        raise InputError(f"{cannot}: an origin or a lag sums below zero, so its fitted payments are negative.")
    if not fit.means[triangle.future].any():
        raise InputError(f"{cannot}: it has nothing left to develop, so there is no reserve to test.")
    if not fit.dispersion > 1e-12 * fit.means.sum():
        raise InputError(f"{cannot}: the chain ladder fits it exactly, so it shows no randomness to copy.")
    premium = fit.means.sum(axis=1) / worlds.LOSS_RATIO if triangle.premium is None else triangle.premium
    return Book(fit.means, fit.dispersion, premium, triangle.periods, triangle.periods_a_year)
