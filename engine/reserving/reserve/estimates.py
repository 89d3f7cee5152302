"""Run each method, apply the tail, and set the answers side by side."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Floats
from engine.reserving.catalogue import TITLES, MethodName, find
from engine.reserving.chain import develop
from engine.reserving.method import CannotFitError, Choices, Estimate
from engine.reserving.reserve.outcome import Outcome
from engine.reserving.reserve.params import ReserveParams
from engine.reserving.reserve.work import Work
from engine.reserving.tail import fitted_tail
from engine.reserving.triangle import Triangle
from engine.simulation import Chunk, Job, simulate
from engine.study import Row, Tables

PROBABILITIES = np.array([0.005, *np.arange(1, 100) / 100, 0.995])
LEVELS = {"p75": 0.75, "p95": 0.95, "p995": 0.995}
FIGURES = ("latest", "reserve", "unpaid", "ultimate", "se", "cv", *LEVELS, "one_year_se", "one_year_p995")
TEXTS = ("method", "status", "basis", "note", "origin", "name")
# In some methods' rows these are simulated, and NAME_se is then the standard error that the simulation leaves.
NOISY = ("reserve", "unpaid", "ultimate", "se", "cv", *LEVELS)
COLUMNS = {
    "summary": ("method", "status", "basis", *FIGURES, "note", "simulation_error", *(f"{name}_se" for name in NOISY)),
    "reserves": ("method", "origin", "latest", "reserve", "ultimate", "se", "one_year_se", "reserve_se", "ultimate_se"),
    "distribution": ("method", "probability", "reserve", "reserve_se"),
    "parameters": ("method", "name", "value", "se"),
    "booked": (
        *("method", "booked", "reserve", "surplus", "chance_exceeded"),
        *("reserve_se", "surplus_se", "chance_exceeded_se"),
    ),
}


def estimates(params: ReserveParams, work: Work, job: Job) -> Tables:
    shift = float(work.triangle.latest.sum()) * params.fits_ultimate(work.settled.basis)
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
        for name in ("se", "origin_se", "one_year_se", "origin_one_year_se", "noise", "origin_noise")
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
    quantiles, errors = outcome.quantiles(PROBABILITIES)
    percentiles = {"probability": PROBABILITIES, "reserve": quantiles, "reserve_se": errors}
    distribution = [] if quantiles is None else _records(percentiles)
    levels = {column: row for column, level in LEVELS.items() for row in distribution if row["probability"] == level}
    by_origin = {
        "origin": triangle.origins,
        "latest": triangle.latest,
        "reserve": estimate.reserves,
        "ultimate": triangle.latest + estimate.reserves,
        "se": estimate.origin_se,
        "one_year_se": estimate.origin_one_year_se,
        "reserve_se": estimate.origin_noise,
        "ultimate_se": estimate.origin_noise,
    }
    parameters = {**estimate.parameters, "tail": (tail, None)}
    rows = {
        "summary": [
            _totals(outcome, work)
            | {column: row["reserve"] for column, row in levels.items()}
            | {f"{column}_se": row.get("reserve_se") for column, row in levels.items()}
            | {"note": " ".join(notes) or None}
        ],
        "reserves": _records(by_origin),
        "distribution": distribution,
        "parameters": [{"name": key, "value": value, "se": se} for key, (value, se) in parameters.items()],
    }
    if (booked := params.booked) is not None:
        chance, chance_se = outcome.chance_above(booked)
        position = {"booked": booked, "reserve": outcome.reserve, "surplus": booked - outcome.reserve}
        noise = {"reserve_se": estimate.noise, "surplus_se": estimate.noise, "chance_exceeded_se": chance_se}
        rows["booked"] = [position | {"chance_exceeded": chance} | noise]
    return rows


def _records(columns: Mapping[str, Any]) -> list[Row]:
    given = {name: np.asarray(values).tolist() for name, values in columns.items() if values is not None}
    return [dict(zip(given, row, strict=True)) for row in zip(*given.values(), strict=True)]


def _totals(outcome: Outcome, work: Work) -> Row:
    estimate, reserve, settled = outcome.estimate, outcome.reserve, work.settled
    latest = float(work.triangle.latest.sum())
    unpaid = reserve if settled.basis == "paid" else None
    if settled.basis == "incurred" and settled.paid_latest is not None:
        unpaid = latest + reserve - float(settled.paid_latest.sum())
    one_year = outcome.by_rule(estimate.one_year_se, np.array([LEVELS["p995"]]))
    cv = estimate.se / abs(reserve) if estimate.se is not None and reserve else None
    noise, se_noise = estimate.noise, outcome.se_noise
    return {
        "status": "ok",
        "basis": settled.basis,
        "latest": latest,
        "reserve": reserve,
        "unpaid": unpaid,
        "ultimate": latest + reserve,
        "se": estimate.se,
        "cv": cv,
        "one_year_se": estimate.one_year_se,
        "one_year_p995": None if one_year is None else float(one_year[0]),
        **dict.fromkeys(("simulation_error", "reserve_se", "ultimate_se"), noise),
        "unpaid_se": None if unpaid is None else noise,
        "se_se": se_noise,
        "cv_se": math.hypot(se_noise, cv * (noise or 0)) / abs(reserve) if cv and se_noise else None,
    }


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
        reserve = float(refit.reserves.sum())
        # In a table, a bare figure is read against the exact one beside it.
        without = f"the reserve is {params.money(reserve, 4) if params.amount(reserve) else wording.figure(reserve, 4)}"
    return f"{' '.join(chosen)} With every link ratio, {without}."
