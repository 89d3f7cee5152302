"""Tests of a run of forecasts: are there too many breaches, and do they come together?"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Coverage:
    """Kupiec's test of the count, Christoffersen's of independence, and their sum."""

    kupiec_lr: float
    kupiec_p: float
    independence_lr: float
    independence_p: float
    coverage_lr: float
    coverage_p: float


def coverage(breached: Bools, alpha: float) -> Coverage:
    kupiec = _likelihood_ratio(np.bincount(breached, minlength=2), len(breached) * np.array([1 - alpha, alpha]))
    transitions = np.bincount(2 * breached[:-1] + breached[1:], minlength=4).reshape(2, 2)
    if_independent = np.outer(transitions.sum(axis=1), transitions.sum(axis=0)) / max(len(breached) - 1, 1)
    independence = _likelihood_ratio(transitions, if_independent)
    return Coverage(
        kupiec,
        float(special.chdtrc(1, kupiec)),
        independence,
        float(special.chdtrc(1, independence)),
        kupiec + independence,
        float(special.chdtrc(2, kupiec + independence)),
    )


def _likelihood_ratio(counts: Ints, expected: Floats) -> float:
    """2 Σ n ln(n / expected), with 0 ln 0 = 0. Rounding must not take it below zero."""
    return max(0.0, 2 * float(special.rel_entr(counts, expected).sum()))


def chance_of_at_most(exceptions: int, forecasts: int, breach_rate: float) -> float:
    return float(special.bdtr(exceptions, forecasts, breach_rate))
