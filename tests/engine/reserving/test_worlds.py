import numpy as np
import pytest

from engine.reserving import claims_world, worlds

BOOK = worlds.standard_book(10, 10.0)


def mean_by_formula(reference, s):
    """The hidden cells' means, summed one cell at a time."""
    weights = [j * np.exp(-j / 2) for j in range(1, 11)]
    developed = np.cumsum([0, *weights]) / sum(weights)
    total = 0.0
    for i in range(2, 11):
        pattern = developed ** ((1 - s) ** (i - 1)) if reference == "settlement" else developed
        for j in range(12 - i, 11):
            change = {"inflation": (1 + s) ** (i + j - 8), "legislative": 1 - s * (i > 6 and j >= 3)}
            total += 10_000 * 1.03 ** (i - 1) * (pattern[j] - pattern[j - 1]) * change.get(reference, 1)
    return total


@pytest.mark.parametrize("reference", ["odp", "mack", "gamma", "inflation", "settlement", "legislative"])
def test_each_world_hides_the_mean_outcome_that_its_formula_gives(reference):
    strength = worlds.USUAL_STRENGTH.get(reference, 0.0)
    full = worlds.generate(BOOK, reference, 1000, np.random.default_rng(1), strength=strength, cv=0.1)

    outcomes = np.array([square.outcome for square in worlds.hide(full, BOOK.premium, 10)])

    assert outcomes.mean() == pytest.approx(mean_by_formula(reference, strength), rel=0.006)


def test_macks_world_has_the_variance_that_he_assumes():
    full = worlds.generate(BOOK, "mack", 2000, np.random.default_rng(2), strength=0, cv=0.1)
    factor = BOOK.means[0, :2].sum() / BOOK.means[0, 0]

    scaled = (full[:, :, 1] - factor * full[:, :, 0]) ** 2 / full[:, :, 0]

    assert scaled.mean() == pytest.approx(10 * factor * (factor - 1), rel=0.05)


def test_a_trapezoid_hides_only_its_lower_corner():
    [square] = worlds.hide(np.arange(1.0, 13).reshape(1, 4, 3), None, periods=4)

    assert square.triangle.latest.tolist() == [3, 6, 8, 10]
    assert square.outcome == (9 - 8) + (12 - 10)


def test_generated_claims_add_up_to_their_triangles_and_show_nothing_of_the_future():
    triangle = claims_world.generate(BOOK, 0.03, np.random.default_rng(3)).triangle
    claims, latest = triangle.claims, (np.arange(10), triangle.latest_lag)

    assert np.bincount(claims.origin[claims.payment_claim], claims.payment_amount) == pytest.approx(triangle.latest)
    assert np.bincount(claims.origin) == pytest.approx(triangle.reported[latest])
    assert np.bincount(claims.origin, claims.closed >= 0) == pytest.approx(triangle.finalised[latest])
    assert max(claims.reported.max(), claims.closed.max(), claims.payment_period.max()) == 9
    assert (claims.payment_period >= claims.reported[claims.payment_claim]).all()


def test_faster_settlement_leaves_less_to_pay_of_the_same_ultimate():
    steady, faster = (claims_world.generate(BOOK, s, np.random.default_rng(4)) for s in (0, 0.1))
    ultimates = [square.outcome + square.triangle.latest.sum() for square in (steady, faster)]

    assert faster.outcome < 0.7 * steady.outcome
    assert ultimates[0] == pytest.approx(ultimates[1])
    assert ultimates[0] == pytest.approx(BOOK.means.sum(), rel=0.1)
