import numpy as np
import pytest
from scipy import optimize

from engine.capital.scr.likeliest import nearest_zero


@pytest.mark.parametrize("seed", range(20))
def test_the_nearest_point_on_a_curved_surface_is_slsqps(seed):
    rng = np.random.default_rng(seed)
    size = 2 + seed
    linear, square = rng.standard_normal(size) / size**0.5, rng.standard_normal((size, size)) / (5 * size**0.5)

    def excess(w):
        return w @ (linear + square @ w) - 1, linear + (square + square.T) @ w

    start = linear / (linear @ linear) + 0.1 * rng.standard_normal(size)
    on_it = {"type": "eq", "fun": lambda w: excess(w)[0]}
    peer = optimize.minimize(lambda w: w @ w / 2, start, method="SLSQP", constraints=on_it, tol=1e-12)

    assert peer.success
    np.testing.assert_allclose(nearest_zero(excess, start), peer.x, atol=1e-4)


def test_a_surface_that_is_never_reached_gives_none():
    assert nearest_zero(lambda w: (w @ w + 1, 2 * w), np.ones(2)) is None
