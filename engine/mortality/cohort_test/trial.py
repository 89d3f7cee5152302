"""A world with no cohort effect, and the model fitted to histories drawn from it."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.errors import ParamError
from engine.mortality.cohort_test import model
from engine.mortality.cohort_test.params import CohortParams
from engine.simulation import Chunk, Job, chunk_sizes, simulate
from engine.study import Loaded

SIGNIFICANCE = 0.05
# A cell with no deaths is given a trace of one, so that every likelihood has a maximum.
TRACE = 1e-6
# A cohort with no deaths has a gamma of minus infinity, which the constraints would pass on to every other.
FURTHEST_GAMMA = 3.0
# The detection rate uses every history, and the bands about this many at most.
KEPT_HISTORIES = 20_000
CHUNK_CELLS = 2**17


@dataclass(frozen=True)
class World:
    """Expected deaths as a batch of one table, and the model's fit to them."""

    deaths: Floats
    fit: model.Terms

    @property
    def degrees_of_freedom(self) -> int:
        return int(self.fit.gamma.size - 2)


@dataclass(frozen=True)
class Outcome:
    """Of the histories whose fit converged."""

    histories: int
    detections: int
    gammas: Floats


def improvements(params: CohortParams) -> Floats:
    return np.linspace(params.improvement_young, params.improvement_old, params.ages)


def log_expected_deaths(params: CohortParams, years: int) -> Floats:
    """By age and year, over this many years from the first."""
    first_year = math.log(0.01 * params.exposure) + 0.1 * (np.arange(params.min_age, params.max_age + 1) - 60)
    return np.asarray(first_year[:, None] - np.outer(improvements(params), np.arange(years)))


def prepare(params: CohortParams, _loaded: Loaded) -> World:
    deaths = np.exp(log_expected_deaths(params, params.years))[None]
    fit = model.age_period_cohort(deaths, model.age_period(deaths))
    if not fit.converged.all():
        raise ParamError("The model's fit does not converge. Bring improvement_young and improvement_old closer.")
    return World(deaths, fit.constrained())


def seconds(params: CohortParams, world: World) -> float:
    # Tables with empty cells take more steps.
    sparse = world.deaths.min() < 1
    return params.trials * (params.ages + params.years) ** 2 * (5e-7 if sparse else 1e-7)


def run(params: CohortParams, world: World, job: Job) -> Outcome:
    sizes = chunk_sizes(params.trials, CHUNK_CELLS // (params.ages + params.years) ** 2)
    histories, detections, kept = 0, 0, []
    for outcome in simulate(partial(_chunk, world), sizes, seed=params.seed, job=job):
        if histories < KEPT_HISTORIES:
            kept.append(outcome.gammas)
        histories += outcome.histories
        detections += outcome.detections
    return Outcome(histories, detections, np.concatenate(kept))


def fit_histories(world: World, counts: Floats) -> tuple[Floats, Floats]:
    """Each history's constrained gamma and likelihood ratio, leaving out any whose fit did not converge."""
    deaths = np.maximum(counts, TRACE)
    fit = model.age_period_cohort(deaths, world.fit)
    capped = fit.gamma.clip(world.fit.gamma - FURTHEST_GAMMA, world.fit.gamma + FURTHEST_GAMMA)
    gammas = replace(fit, gamma=capped).constrained().gamma
    return gammas[fit.converged], model.likelihood_ratio(deaths, fit)[fit.converged]


def _chunk(world: World, chunk: Chunk) -> Outcome:
    counts = chunk.rng().poisson(world.deaths, (chunk.trials, *world.deaths.shape[1:]))
    gammas, ratios = fit_histories(world, counts.astype(np.float64))
    detected = ratios > special.chdtri(world.degrees_of_freedom, SIGNIFICANCE)
    return Outcome(len(ratios), int(detected.sum()), gammas)
