"""Integrals of a fitted law: a year's chance of death, and the value of a pension paid continuously."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats
from engine.mortality.quadrature import INTEGRAL, NODES, ORDER, POINTS_AT_ONCE, WEIGHTS

LAST_AGE = 120
# From a column of ages to ln mu at each, with a column for each basis.
LogHazard = Callable[[Floats], Floats]
# From mu at the nodes of (0, 1) to its integral from 0 to each node.
SO_FAR = NODES[:, None] ** np.arange(1, ORDER + 1) @ INTEGRAL
# Past this age a life is short, and is followed in short steps.
FRAIL_AGE = 90
HIGHEST_LOG_MU = 50


def death_probability(log_mu: LogHazard, ages: Floats) -> Floats:
    """q = 1 - exp(-integral of mu from x to x + 1), taken in two parts that meet at the whole age between."""
    whole = np.ceil(ages)
    parts = ((ages, whole - ages), (whole, ages + 1 - whole))
    hazard = sum(length[:, None] * (WEIGHTS @ _at_nodes(log_mu, start, length)) for start, length in parts)
    return np.asarray(-np.expm1(-hazard))


def annuities(log_mu: LogHazard, ages: Floats, interest: float) -> Floats:
    """The value at each age (rows) on each basis (columns) of 1 a year paid to LAST_AGE, built from the end back."""
    ages = np.minimum(ages, LAST_AGE)
    short_steps = (ages[ages > FRAIL_AGE, None] + [0.1, 0.5, 2]).ravel()
    edges = np.unique(np.concatenate([ages, short_steps, np.arange(0, LAST_AGE + 1, 5)]))
    edges = edges[(edges >= ages.min()) & (edges <= LAST_AGE)]
    force, lengths = np.log1p(interest), np.diff(edges)
    values = np.zeros((len(edges), log_mu(edges[:1, None]).shape[1]))
    at_once = max(1, POINTS_AT_ONCE // (ORDER * values.shape[1]))
    for first in range(0, len(lengths), at_once)[::-1]:
        block = slice(first, first + at_once)
        mu, length = _at_nodes(log_mu, edges[:-1][block], lengths[block]), lengths[block, None]
        decay = np.maximum(SO_FAR @ mu, 0) + force * NODES[:, None]
        paid = length * (WEIGHTS @ np.exp(-length[:, None] * decay))
        carried = np.exp(-length * (WEIGHTS @ mu + force))
        for step in range(len(mu))[::-1]:
            values[first + step] = paid[step] + carried[step] * values[first + step + 1]
    return values[np.searchsorted(edges, ages)]


def _at_nodes(log_mu: LogHazard, start: Floats, length: Floats) -> Floats:
    """mu by interval, node and basis."""
    ages = start[:, None] + length[:, None] * NODES
    return np.exp(np.minimum(log_mu(ages.reshape(-1, 1)), HIGHEST_LOG_MU)).reshape(len(start), ORDER, -1)
