"""How long a trial takes, roughly, in seconds of one core."""

import time
from functools import lru_cache

import numpy as np

from engine.errors import InputError
from engine.ersatz.exceedance.trial import Trial
from engine.ersatz.methods import Method
from engine.ersatz.own_methods import is_own

# To generate a loss, to place a history on the lattice, and to find one history's chance of a breach.
LOSS_SECONDS, HISTORY_SECONDS, CHANCE_SECONDS = 6e-9, 60e-9, 8e-9
SLOW_FAMILIES = {"gamma": 10, "student_t": 20}
# Chances found for one root, and for a method's shortfall: with independent years, then with linked ones.
ROOT_STEPS, SHORTFALL_STEPS = 4, (40, 150)
TIMED_HISTORIES = 32


def seconds(trial: Trial, roots: int = 3) -> float:
    reference, histories, length = trial.reference, trial.plan.histories, trial.plan.years
    linked, shortfall = bool(reference.rho), trial.beta is not None
    steps = roots * ROOT_STEPS + shortfall * SHORTFALL_STEPS[linked]
    chances = histories * len(trial.promise_alphas) + min(histories, trial.kept_histories) * steps
    per_chance = CHANCE_SECONDS * (SLOW_FAMILIES.get(reference.family, 1) + linked)
    total = histories * (HISTORY_SECONDS + length * LOSS_SECONDS * (1 + linked))
    for method in trial.methods:
        total += chances * per_chance + histories * length * getattr(method, "seconds_per_loss", 2e-9)
    return total
