"""How many histories to generate, and how, when they are too slow for a full lattice."""

import math
from collections.abc import Sequence

import numpy as np

from engine.ersatz import histories
from engine.ersatz.histories import EDGE, FEWEST_POINTS, FEWEST_REPLICATES, Histories, Plan
from engine.ersatz.methods import Method
from engine.ersatz.own_methods import is_own
from engine.ersatz.references import Reference
from engine.ersatz.tabulated import normal_hazards

LONG_HISTORY, FEWEST_HISTORIES = 100, 32
# The logistic law that the latest score is drawn from: its centre for each unit of rho, and its width.
LATEST_CENTRE, LATEST_WIDTH = 2.0, 0.7


def plan_for(trials: int, years: int, reference: Reference, methods: Sequence[Method]) -> Plan:
    """Only a long history, or a firm's own code, may have fewer histories than fill a lattice."""
    if trials >= FEWEST_POINTS * FEWEST_REPLICATES or not (years > LONG_HISTORY or any(map(is_own, methods))):
        return Plan.of(trials, years)
    trials = max(trials, FEWEST_HISTORIES)
    points = trials // FEWEST_REPLICATES if reference.rho else 1
    return Plan(years, points, math.ceil(trials / points))


def is_plain(plan: Plan) -> bool:
    return plan.points < FEWEST_POINTS


def generate(reference: Reference, plan: Plan, count: int, rng: np.random.Generator) -> Histories:
    """With no lattice to even them out, weights would add noise. So only a latest loss that matters is placed."""
    if not is_plain(plan):
        return histories.generate(reference, plan, count, rng)
    rho = reference.rho
    if not rho:
        return Histories(reference.losses(rng.standard_exponential((plan.years, count))), np.ones(count), None)
    spaced = (np.arange(plan.points) + rng.random((count // plan.points, 1))).ravel() / plan.points
    spaced.clip(EDGE, 1 - EDGE, out=spaced)
    latest = rho * LATEST_CENTRE + LATEST_WIDTH * np.log(spaced / (1 - spaced))
    weights = LATEST_WIDTH / (spaced * (1 - spaced)) * np.exp(-(latest**2) / 2) / math.sqrt(2 * math.pi)
    # Latest first: the chain has the same law run backwards.
    scores = rng.standard_normal((plan.years, count)) * math.sqrt(1 - rho**2)
    scores[0] = latest
    for year in range(1, plan.years):
        scores[year] += rho * scores[year - 1]
    return Histories(reference.losses(normal_hazards(scores))[::-1], weights, latest)
