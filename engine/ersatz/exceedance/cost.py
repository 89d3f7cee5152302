"""How long a trial takes, roughly, in seconds of one core."""

import math
import time
from functools import lru_cache

import numpy as np

from engine.errors import InputError
from engine.ersatz.exceedance.trial import Trial
from engine.ersatz.methods import METHODS, Method
from engine.ersatz.own_code import SHORTFALL_NODES, OwnMethod
from engine.ersatz.references import FAMILIES

# To generate a loss, to place a history on the lattice, and to find one history's chance of a breach.
LOSS_SECONDS, HISTORY_SECONDS, CHANCE_SECONDS = 8e-9, 60e-9, 8e-9
SLOW_FAMILIES = {"gamma": 10, "student_t": 20}
# To step a chunk's chains on by one loss, and to read a percentile off one fit.
STEP_SECONDS, READING_SECONDS = 1.5e-6, 1e-8
# Chances found for one root, and for a method's shortfall: with independent losses, then with linked ones.
ROOT_STEPS, SHORTFALL_STEPS = 4, (40, 150)
TIMED_HISTORIES = 32


def seconds(trial: Trial, roots: int = 3) -> float:
    reference, plan = trial.reference, trial.plan
    histories, length, kept = plan.histories, plan.years, min(plan.histories, trial.kept_histories)
    linked, shortfall = bool(reference.rho), trial.beta is not None
    chances = histories * len(trial.promise_alphas) + kept * (roots * ROOT_STEPS + shortfall * SHORTFALL_STEPS[linked])
    per_chance = CHANCE_SECONDS * (SLOW_FAMILIES.get(reference.family, 1) + linked)
    readings = histories * len(trial.promise_alphas) + trial.curve_histories * len(trial.curve_alphas)
    readings += kept * shortfall * SHORTFALL_NODES
    by_scores = linked or (reference.signed and not plan.is_plain)
    total = histories * (HISTORY_SECONDS + length * LOSS_SECONDS * (1 + by_scores + FAMILIES[reference.family].slow))
    total += by_scores * math.ceil(histories / plan.chunk_histories) * length * STEP_SECONDS
    for method in trial.methods:
        fitting = histories * length * method.seconds_per_loss
        total += fitting + readings * _reading_seconds(method, length) + chances * per_chance
    return total


def _reading_seconds(method: Method, length: int) -> float:
    if isinstance(method.fit, OwnMethod):
        return _timed(method.fit, length)
    # Its percentile is a root over a grid, which is finer for a short history.
    return 1e-6 + 3e-5 / length if method is METHODS["model_average"] else READING_SECONDS


@lru_cache(maxsize=256)
def _timed(own: OwnMethod, length: int) -> float:
    """A firm's own code may take any time, so it is tried on a few histories."""
    losses, best = np.random.default_rng(0).lognormal(size=(length, TIMED_HISTORIES)), math.inf
    # The first call may import or compile, so a small one goes before those that count.
    for count in (1, 4, TIMED_HISTORIES):
        fit, start = own(losses[:, :count]), time.perf_counter()
        try:
            fit.percentile(0.005)
        except InputError:
            # The run itself will say what is wrong, if it is wrong on the run's own histories.
            return READING_SECONDS
        best = min(best, (time.perf_counter() - start) / count)
        if count > 1 and best > 1e-3:
            break
    return best
