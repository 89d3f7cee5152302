"""The chain ladder: volume-weighted factors, Mack's sigmas, and the triangle rolled forward."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, Ints, ratio
from engine.reserving.method import Choices
from engine.reserving.triangle import Triangle

# Amounts that cancel to within this share of their size differ by rounding alone.
ROUNDING = 1e-12
EVERY_PAIR = Choices()


@dataclass(frozen=True)
class Development:
    """The fit to a triangle. That to a stack has a first axis more, except in `pairs`."""

    # By step, from one lag to the next.
    factors: Floats
    sigma: Floats
    # Where there were two positive amounts or more to start from, so that sigma is the step's own.
    measured: Bools
    pairs: Ints
    # The sum of the amounts that each factor starts from.
    volumes: Floats
    # Where there was no positive volume, so that the factor is 1.
    defaulted: Bools
    # By lag, with no tail. The developed share is 1 where a factor of 0 leaves nothing to be a share of.
    to_ultimate: Floats
    developed: Floats
    ultimates: Floats
    # The triangle with its future filled in.
    projected: Floats


def chosen_pairs(triangle: Triangle, choices: Choices = EVERY_PAIR) -> Bools:
    """Origins by steps: the link ratios that are known, and that the actuary has kept."""
    chosen = triangle.known[:, 1:]
    if choices.excluded is not None:
        chosen = chosen & ~choices.excluded
    if choices.last_n is not None:
        chosen = chosen & (triangle.calendar[:, 1:] >= triangle.periods - choices.last_n)
    return chosen


def develop(triangle: Triangle, choices: Choices = EVERY_PAIR) -> Development:
    chosen = chosen_pairs(triangle, choices)
    before = np.where(chosen, triangle.cumulative[..., :-1], 0.0)
    after = np.where(chosen, triangle.cumulative[..., 1:], 0.0)
    volumes = before.sum(axis=-2)
    usable = volumes > ROUNDING * np.abs(before).sum(axis=-2)
    factors = ratio(after.sum(axis=-2), volumes, usable, 1.0)
    sigma, measured = _sigma(triangle, before, after, factors)

    to_ultimate = np.ones((*factors.shape[:-1], factors.shape[-1] + 1))
    to_ultimate[..., :-1] = factors[..., ::-1].cumprod(axis=-1)[..., ::-1]
    growth = np.ones(triangle.cumulative.shape)
    growth[..., 1:] = np.where(triangle.future[:, 1:], factors[..., None, :], 1.0)
    projected = np.where(triangle.future, triangle.latest[..., None] * growth.cumprod(axis=-1), triangle.cumulative)
    return Development(
        factors=factors,
        sigma=sigma,
        measured=measured,
        pairs=chosen.sum(axis=0),
        volumes=volumes,
        defaulted=~usable,
        to_ultimate=to_ultimate,
        developed=ratio(np.ones_like(to_ultimate), to_ultimate, to_ultimate != 0, 1.0),
        ultimates=projected[..., -1],
        projected=projected,
    )


def _sigma(triangle: Triangle, before: Floats, after: Floats, factors: Floats) -> tuple[Floats, Bools]:
    """Mack (1993), with his rule for a step that has under two positive amounts to start from.

    The first step has no earlier one to borrow from, so if it has any amount to develop it takes the largest.
    """
    positive = before > 0
    freedom = positive.sum(axis=-2) - 1
    measured = freedom > 0
    squares = ratio((after - factors[..., None, :] * before) ** 2, before, positive)
    variances = ratio(squares.sum(axis=-2), freedom, measured)
    for step in (np.flatnonzero(~np.atleast_2d(measured)[:, 1:].all(axis=0)) + 1).tolist():
        last, earlier = variances[..., step - 1], variances[..., max(step - 2, 0)]
        by_rule = np.minimum(last * ratio(last, earlier, earlier > 0), np.minimum(last, earlier))
        variances[..., step] = np.where(measured[..., step], variances[..., step], by_rule)
    borrows = ~measured[..., 0] & (np.abs(triangle.cumulative[..., 0]) > 0).any(axis=-1)
    variances[..., 0] = np.where(borrows, variances.max(axis=-1), variances[..., 0])
    return np.sqrt(variances), measured
