"""Run each method, apply the tail, and set the answers side by side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Floats
from engine.reserving import percentiles
from engine.reserving.catalogue import TITLES, MethodName, find
from engine.reserving.chain import develop
from engine.reserving.method import CannotFitError, Choices, Estimate
from engine.reserving.reserve.params import ReserveParams
from engine.reserving.reserve.work import Work
from engine.reserving.tail import fitted_tail
from engine.reserving.triangle import Triangle
from engine.simulation import Chunk, Job, simulate
from engine.study import Tables

PROBABILITIES = np.array([0.005, *np.arange(1, 100) / 100, 0.995])
LEVELS = {"p75": 0.75, "p95": 0.95, "p995": 0.995}
FIGURES = ("latest", "reserve", "unpaid", "ultimate", "se", "cv", *LEVELS, "one_year_se", "one_year_p995")
TEXTS = ("method", "status", "basis", "note", "origin", "name")
COLUMNS = {
    "summary": ("method", "status", "basis", *FIGURES, "note", "simulation_error"),
    "reserves": ("method", "origin", "latest", "reserve", "ultimate", "se", "one_year_se"),
    "distribution": ("method", "probability", "reserve"),
    "parameters": ("method", "name", "value", "se"),
    "booked": ("method", "booked", "reserve", "surplus", "chance_exceeded"),
}
Row = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """A method's estimate with the tail applied, and its distribution where it has one."""

    estimate: Estimate
    # What is added to the reserve before a lognormal is fitted.
    shift: float

    @property
    def reserve(self) -> float:
        return float(self.estimate.reserves.sum())

    def quantiles(self, probabilities: Floats) -> Floats | None:
        if self.estimate.draws is not None:
            return np.asarray(np.quantile(self.estimate.draws, probabilities))
        return self.by_rule(self.estimate.se, probabilities)

    def by_rule(self, se: float | None, probabilities: Floats) -> Floats | None:
        return None if se is None else np.asarray(percentiles.quantile(self.reserve, se, probabilities, self.shift))

    def chance_above(self, amount: float) -> float | None:
        if self.estimate.draws is not None:
            return float(np.mean(self.estimate.draws > amount))
        se = self.estimate.se
        return None if se is None else 1 - float(percentiles.probability(self.reserve, se, amount, self.shift))


def estimates(params: ReserveParams, work: Work, job: Job) -> Tables:
    on_ultimate = params.lognormal_on == "ultimate" if params.lognormal_on else work.settled.basis == "incurred"
    shift = float(work.triangle.latest.sum()) * on_ultimate
    rows: dict[str, list[Row]] = {table: [] for table in COLUMNS}
    own_tables: Tables = {}
    for name, estimate in _fits(params, work, job):
        if isinstance(estimate, CannotFitError):
            rows["summary"].append(
                {"method": name, "status": "skipped", "basis": work.settled.basis, "note": str(estimate)}
            )
            continue
        outcome = Outcome(estimate, shift)
        for table, found in _rows(name, outcome, params, work).items():
            rows[table] += [{"method": name} | row for row in found]
        own_tables |= outcome.estimate.tables
    return own_tables | {
        table: pl.DataFrame(rows[table], {name: pl.String if name in TEXTS else pl.Float64 for name in columns})
        for table, columns in COLUMNS.items()
        if table != "booked" or params.booked is not None
    }


def _fits(params: ReserveParams, work: Work, job: Job) -> Iterator[tuple[MethodName, Estimate | CannotFitError]]:
    """A method that simulates draws from one stream, so it is one chunk. Single claims never leave this process."""
    sent = [name for name in work.methods if find(name).simulates and "claims" not in find(name).needs]
    kernel = partial(_fit_chunk, sent, replace(work.triangle, claims=None), work.choices)
    simulated = simulate(kernel, [params.trials] * len(sent), seed=params.seed, job=Job(job.executor))
    for done, name in enumerate(work.methods):
        job.progress(done / len(work.methods))
        yield name, next(simulated) if name in sent else _fit(name, work.triangle, work.choices, params.seed)


def _fit_chunk(
    names: Sequence[MethodName], triangle: Triangle, choices: Choices, chunk: Chunk
) -> Estimate | CannotFitError:
    return _fit(names[chunk.index], triangle, choices, chunk.seed)


def _fit(name: MethodName, triangle: Triangle, choices: Choices, seed: int) -> Estimate | CannotFitError:
    method = find(name)
    if choices.chooses_links and not method.honours_link_choices:
        return CannotFitError("It uses every cell, so it cannot follow a choice of link ratios.")
    # A stream for each method, so that its draws do not depend on which others run.
    rng = Chunk(seed, list(TITLES).index(name), choices.draws).rng()
    try:
        estimate = method.fit(triangle, choices, rng)
    except CannotFitError as error:
        return error
    if not np.isfinite(estimate.reserves).all():
        return CannotFitError("It gives no finite reserve for these numbers.")
    return estimate if method.own_tail else with_tail(estimate, triangle.latest, choices.tail)


def with_tail(estimate: Estimate, latest: Floats, tail: float) -> Estimate:
    """Ultimates, their draws and their errors all grow by the tail."""
    errors: Row = {
        name: error * tail
        for name in ("se", "origin_se", "one_year_se", "origin_one_year_se")
        if (error := getattr(estimate, name)) is not None
    }
    draws = None if estimate.draws is None else estimate.draws * tail + latest.sum() * (tail - 1)
    return replace(estimate, reserves=estimate.reserves * tail + latest * (tail - 1), draws=draws, **errors)


def _rows(name: MethodName, outcome: Outcome, params: ReserveParams, work: Work) -> dict[str, list[Row]]:
    estimate, triangle = outcome.estimate, work.triangle
    tail = 1.0 if name == "granular" else work.choices.tail
    notes = list(estimate.notes)
    if tail != 1 and estimate.se is not None:
        notes.append("The error leaves out the tail's own uncertainty.")
    if work.choices.chooses_links:
        notes.append(_links_note(name, params, work))
    quantiles = outcome.quantiles(PROBABILITIES)
    distribution = {} if quantiles is None else dict(zip(PROBABILITIES.tolist(), quantiles.tolist(), strict=True))
    by_origin = {
        "origin": triangle.origins,
        "latest": triangle.latest,
        "reserve": estimate.reserves,
        "ultimate": triangle.latest + estimate.reserves,
        "se": estimate.origin_se,
        "one_year_se": estimate.origin_one_year_se,
    }
    parameters = {**estimate.parameters, "tail": (tail, None)}
    rows = {
        "summary": [
            _totals(outcome, work)
            | {column: distribution.get(level) for column, level in LEVELS.items()}
            | {"note": " ".join(notes) or None}
        ],
        "reserves": pl.DataFrame(by_origin).to_dicts(),
        "distribution": [{"probability": level, "reserve": reserve} for level, reserve in distribution.items()],
        "parameters": [{"name": key, "value": value, "se": se} for key, (value, se) in parameters.items()],
    }
    if (booked := params.booked) is not None:
        position = {"surplus": booked - outcome.reserve, "chance_exceeded": outcome.chance_above(booked)}
        rows["booked"] = [{"booked": booked, "reserve": outcome.reserve} | position]
    return rows


def _totals(outcome: Outcome, work: Work) -> Row:
    estimate, reserve, settled = outcome.estimate, outcome.reserve, work.settled
    latest = float(work.triangle.latest.sum())
    unpaid = reserve if settled.basis == "paid" else None
    if settled.basis == "incurred" and settled.paid_latest is not None:
        unpaid = latest + reserve - float(settled.paid_latest.sum())
    one_year = outcome.by_rule(estimate.one_year_se, np.array([LEVELS["p995"]]))
    draws = estimate.draws
    return {
        "status": "ok",
        "basis": settled.basis,
        "latest": latest,
        "reserve": reserve,
        "unpaid": unpaid,
        "ultimate": latest + reserve,
        "se": estimate.se,
        "cv": estimate.se / abs(reserve) if estimate.se is not None and reserve else None,
        "one_year_se": estimate.one_year_se,
        "one_year_p995": None if one_year is None else float(one_year[0]),
        "simulation_error": None if draws is None else _simulation_error(estimate, draws),
    }


def _simulation_error(estimate: Estimate, draws: Floats) -> float:
    """Of the mean. A Markov chain's draws are worth only its effective sample size."""
    effective, _ = estimate.parameters.get("effective_sample_size", (len(draws), None))
    return float(draws.std() / math.sqrt(max(effective, 1)))


def _links_note(name: MethodName, params: ReserveParams, work: Work) -> str:
    chosen = [f"Only link ratios on the latest {params.last_n} diagonals are used."] * bool(params.last_n)
    if params.exclude:
        links = dict.fromkeys(f"{link.origin} from lag {link.development}" for link in params.exclude)
        chosen.append(f"Link ratios excluded: {wording.listing(links)}.")
    plain = replace(work.choices, excluded=None, last_n=None)
    if params.tail == "exponential":
        plain = replace(plain, tail=fitted_tail(develop(work.triangle).factors, params.tail_from) or plain.tail)
    refit = _fit(name, work.triangle, plain, params.seed)
    without = "the method cannot be fitted"
    if isinstance(refit, Estimate):
        without = f"the reserve is {params.money(float(refit.reserves.sum()), 4)}"
    return f"{' '.join(chosen)} With every link ratio, {without}."
