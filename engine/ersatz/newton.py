"""Newton's method on every history at once. Histories lie along the last axis, and drop out as they settle."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Bools, Floats, Ints

# Newton's method squares its error, so a last step of this size leaves about a billionth.
LAST_STEP = 2e-5
MOST_STEPS = 200

# A fit that overflows or divides by zero has failed, and says so by not being finite.
quietly = np.errstate(all="ignore")


def settle(step: Callable[..., tuple[Floats, Bools]], state: Floats, *data: Floats | Ints) -> Floats:
    """Repeat `step(state, *data)`, which gives a new state and who is still moving. NaN for any that never stops."""
    settled = np.full_like(state, np.nan)
    places = np.arange(state.shape[-1])
    for _ in range(MOST_STEPS):
        state, moving = step(state, *data)
        # Setting the settled aside costs a copy, which pays only once they are many.
        if 2 * np.count_nonzero(moving) <= len(places):
            settled[..., places] = state
            if not moving.any():
                return settled
            places = places[moving]
            state, data = state[..., moving], tuple(array.compress(moving, axis=-1) for array in data)
            moving = moving[moving]
    settled[..., places] = np.where(moving, np.nan, state)
    return settled


def falling_root(
    function: Callable[..., tuple[Floats, Floats]],
    start: Floats,
    bracket: tuple[Floats | float, Floats | float],
    *data: Floats | Ints,
    last_step: float = LAST_STEP,
) -> Floats:
    """Where `function(x, *data)`, a value and its slope, falls through zero. It bisects where Newton would stray."""

    def step(state: Floats, *data: Floats) -> tuple[Floats, Bools]:
        x, low, high = state
        value, slope = function(x, *data)
        low, high = np.where(value > 0, x, low), np.where(value < 0, x, high)
        newton = x - value / slope
        trusted = (low <= newton) & (newton <= high)
        following = np.where(trusted | np.isnan(value), newton, (low + high) / 2)
        return np.stack([following, low, high]), np.abs(following - x) > np.where(trusted, last_step, last_step**2)

    return np.asarray(settle(step, np.stack(np.broadcast_arrays(start, *bracket), dtype=start.dtype), *data)[0])


def mean_product(first: Floats, second: Floats) -> Floats:
    """The mean of first × second down each column, with no array in between."""
    return np.asarray(np.einsum("ij,ij->j", first, second) / len(first))
