"""Reserves from Meyers's Bayesian models (2015, with the priors of the 2019 edition)."""

import math

import numpy as np

from engine.arrays import Floats
from engine.reserving.bayes.mixing import Mixing, mixing
from engine.reserving.bayes.model import Model
from engine.reserving.bayes.sampler import Chains, Draws
from engine.reserving.method import CannotFitError, Choices, Estimate
from engine.reserving.triangle import Triangle

LEAST_LENGTH = 40  # of a chain; shorter ones cannot show whether they have mixed
EFFECTIVE_SHARE = 0.1
# Sweeps for each kept draw, tried in turn until the chains mix.
THINNING = (1, 3, 9)
WORST_R_HAT = 1.2


def fit(model: Model, triangle: Triangle, choices: Choices, rng: np.random.Generator) -> Estimate:
    premium = _checked_premium(triangle)
    log_ratios = np.log(triangle.cumulative) - np.log(premium)[:, None]
    count, length, warm_up = _plan(max(log_ratios.shape), choices.draws)
    chains = Chains(model, log_ratios, ~triangle.future, count, rng)
    try:
        with np.errstate(over="raise", invalid="raise"):
            for thin in THINNING:
                chains.warm_up(warm_up)
                draws = chains.sample(length, thin)
                ultimates = _ultimates(model, triangle, premium, draws, rng)
                mixed = _worst_mixing(draws, ultimates)
                if mixed.effective_draws >= EFFECTIVE_SHARE * count * length and mixed.r_hat <= WORST_R_HAT:
                    break
            reserves = (ultimates - triangle.latest).reshape(count * length, -1)[: max(choices.draws, 2)]
            totals = reserves.sum(1)
            se, origin_se = float(totals.std(ddof=1)), reserves.std(0, ddof=1)
    except (np.linalg.LinAlgError, FloatingPointError) as error:
        raise CannotFitError("The amounts are too extreme for this model to be computed.") from error
    # Variances near zero may wander for long and leave the reserve unmoved, so only the total can rule a fit out.
    if mixing(np.log(ultimates.sum(-1))).r_hat > WORST_R_HAT:
        raise CannotFitError("The simulation did not settle on one answer, so the model does not suit these amounts.")

    share = min(mixed.effective_draws / (count * length), 1.0)
    root_draws = math.sqrt(max(share * totals.size, 1))
    slow = f"The simulation mixed slowly: its {totals.size:,} draws are worth about {share * totals.size:,.0f}."
    return Estimate(
        reserves=reserves.mean(0),
        se=se,
        origin_se=origin_se,
        draws=totals,
        noise=se / root_draws,
        origin_noise=origin_se / root_draws,
        parameters={
            model.link_name: (float(draws.link.mean()), float(draws.link.std(ddof=1))),
            "effective_sample_size": (share * totals.size, None),
            "r_hat": (mixed.r_hat, None),
        },
        notes=(slow,) if share < EFFECTIVE_SHARE else (),
    )


def seconds(origins: int, lags: int, draws: int) -> float:
    chains, length, warm_up = _plan(max(origins, lags), draws)
    return (length + warm_up) * (4e-4 + 3e-5 * lags + chains * 1e-7 * origins * (origins + lags))


def _plan(size: int, draws: int) -> tuple[int, int, int]:
    """Chains, their length and their warm-up. More chains share numpy's overhead, but each must warm up."""
    chains = min(max(math.isqrt(draws) * 2 // 3, 16), 64)
    return chains, max(math.ceil(draws / chains), LEAST_LENGTH), 30 + 2 * size


def _checked_premium(triangle: Triangle) -> Floats:
    if triangle.premium is None or not (triangle.premium > 0).all():
        raise CannotFitError("The model needs a premium above zero for every origin.")
    for origin, lag in np.argwhere(triangle.cumulative <= 0)[:1]:
        raise CannotFitError(
            "The model takes logarithms, so every cumulative amount must be above zero; "
            f"origin {triangle.origins[origin]} at lag {lag + 1} is not."
        )
    if triangle.future[0, -1]:
        raise CannotFitError("No origin has reached the last lag.")
    return triangle.premium


def _ultimates(model: Model, triangle: Triangle, premium: Floats, draws: Draws, rng: np.random.Generator) -> Floats:
    """C at the last lag, by sweep, chain and origin. Finished origins keep their value."""
    unfinished = triangle.future[:, -1]
    noise = np.sqrt(draws.variances[..., -1:]) * rng.standard_normal(draws.levels.shape)
    residuals = np.where(unfinished, noise, draws.residuals)
    log_ratios = draws.levels + residuals
    log_ratios[..., 1:] += model.rho(draws.link)[..., None] * residuals[..., :-1]
    return np.where(unfinished, premium * np.exp(log_ratios), triangle.latest)


def _worst_mixing(draws: Draws, ultimates: Floats) -> Mixing:
    """Over the total, gamma or rho, and the first and last variances; in logarithms, to tame long tails."""
    watched = np.log(ultimates.sum(-1)), draws.link, np.log(draws.variances[..., 0]), np.log(draws.variances[..., -1])
    each = [mixing(values) for values in watched]
    return Mixing(min(one.effective_draws for one in each), max(one.r_hat for one in each))
