"""Neural networks that start from the chain ladder and learn what it misses (Gabrielli, Richman and Wuthrich 2020)."""

import numpy as np
import polars as pl

from engine.reserving import network
from engine.reserving.deviance import poisson_deviance
from engine.reserving.method import CannotFitError, Choices, Estimate, Method, one_by_one
from engine.reserving.poisson import fit_odp
from engine.reserving.triangle import Triangle
from engine.wording import percent, spelt

NETWORKS = 10
# One cell in this many is held out.
HELD_OUT = 5
# A forecast this many times the chain ladder's has run away.
WILDEST_RATIO = 1e6


def fit(triangle: Triangle, choices: Choices, rng: np.random.Generator) -> Estimate:
    odp = fit_odp(triangle)
    if odp.problem:
        raise CannotFitError(odp.problem)
    base = odp.means
    if not (base >= 0).all():
        raise CannotFitError("The network scales the chain ladder's expected increments, and some are negative.")
    # A mean of nil stays nil, so such a cell teaches nothing.
    cells = triangle.known & (base > 0)
    actual = triangle.incremental[cells]
    if len(actual) < HELD_OUT or min(base.shape) < 2 or actual.sum() <= 0:
        raise CannotFitError(
            f"The network needs at least {spelt(HELD_OUT)} cells with payments, over two or more origins and lags."
        )

    origin, lag = np.indices(base.shape)
    inputs = np.stack([*(2 * x / x.max() - 1 for x in (origin, lag, origin + lag)), np.ones(base.shape)])
    start = network.starting_weights(NETWORKS, len(inputs), rng)
    held_out = rng.permuted(np.tile(np.arange(len(actual)) < len(actual) // HELD_OUT, (NETWORKS, 1)), axis=1)
    with np.errstate(over="ignore", invalid="ignore"):
        weights = network.train(start, inputs[:, cells], actual, base[cells], held_out, choices.epochs)
    outputs, _ = network.forward(weights, inputs.reshape(len(inputs), -1))
    if outputs.max() > np.log(WILDEST_RATIO):
        raise CannotFitError("The network's forecast explodes on these numbers. Fewer epochs may work.")

    ratios = np.exp(outputs).reshape(NETWORKS, *base.shape)
    ratio = ratios.mean(axis=0)
    reserves = (ratios * base * triangle.future).sum(axis=2)
    totals = reserves.sum(axis=1)
    spread = np.ptp(totals) / totals.mean() if totals.any() else 0.0
    return Estimate(
        reserves.mean(axis=0),
        noise=float(totals.std(ddof=1) / np.sqrt(NETWORKS)),
        origin_noise=reserves.std(axis=0, ddof=1) / np.sqrt(NETWORKS),
        parameters={"deviance": (poisson_deviance(actual, (ratio * base)[cells]), None)},
        notes=(f"The reserves of its {spelt(NETWORKS)} networks span {percent(spread)} of their average.",),
        tables={
            "neural_ratio": pl.DataFrame(
                {
                    "origin": [triangle.origins[row] for row in origin.ravel()],
                    "development": lag.ravel() + 1,
                    "ratio": ratio.ravel(),
                }
            ),
            "neural_reserves": pl.DataFrame({"network": np.arange(1, NETWORKS + 1), "reserve": totals}),
        },
    )


METHOD = Method(one_by_one(fit), lambda origins, lags, _draws: 0.1 + origins * lags / 2500)
