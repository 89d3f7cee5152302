from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

from engine.reserving.method import CannotFitError
from engine.reserving.methods.granular import Experience
from engine.reserving.triangle import Claims
from tests.engine.reserving.test_regressions import run, triangle_of


def counted_square(rng, origins=7, lags=6):
    """A world in which all three stages of payments per claim finalised are true."""
    reported = rng.poisson(600 * 0.3 ** np.arange(lags), (origins, lags)).cumsum(axis=1)
    closures = np.zeros_like(reported)
    for lag in range(lags):
        closures[:, lag] = rng.binomial(reported[:, lag] - closures.sum(axis=1), 0.4)
    time = (closures.cumsum(axis=1) - closures / 2) / reported[:, -1:]
    means = closures * np.exp(3 + time + 0.05 * np.indices(time.shape).sum(axis=0))
    amounts = rng.gamma(means / 20, 20)
    counts = {"reported": np.diff(reported, prepend=0), "finalised": closures}
    return amounts, triangle_of(amounts, **{name: triangle_of(new).cumulative for name, new in counts.items()})


@pytest.mark.parametrize("inflation", [None, 0.1])
def test_ppcf_agrees_with_the_cascade_worked_cell_by_cell(inflation):
    triangle = counted_square(np.random.default_rng(1))[1]
    reported, finalised, known = triangle.reported.copy(), triangle.finalised.copy(), triangle.known
    for lag in range(1, 6):
        seen, ahead = known[:, lag], ~known[:, lag]
        reported[ahead, lag] = reported[ahead, lag - 1] * reported[seen, lag].sum() / reported[seen, lag - 1].sum()
        still_open = reported[:, lag] - finalised[:, lag - 1]
        rate = (finalised[seen, lag] - finalised[seen, lag - 1]).sum() / still_open[seen].sum()
        finalised[ahead, lag] = finalised[ahead, lag - 1] + rate * still_open[ahead]
    closures = np.diff(finalised, prepend=0)
    time = (finalised - closures / 2) / reported[:, -1:]
    design = np.dstack([np.ones_like(time), time, time**2, triangle.calendar])
    model = sm.GLM(triangle.incremental[known], design[known], sm.families.Poisson(), exposure=closures[known]).fit()
    means = closures * np.exp(design @ model.params)
    if inflation is not None:
        means *= ((1 + inflation) / np.exp(model.params[-1])) ** (triangle.calendar - 6)

    estimate = run("ppcf", triangle, inflation=inflation, draws=2000)

    assert estimate.reserves == pytest.approx((means * ~known).sum(axis=1))
    assert estimate.parameters["calendar_trend"][0] == pytest.approx(model.params[-1])
    assert estimate.draws.mean() == pytest.approx(estimate.reserves.sum(), rel=0.005)


def test_ppcf_states_the_error_it_makes_when_its_model_is_true():
    rng = np.random.default_rng(2)
    errors, stated = [], []
    for _ in range(150):
        amounts, triangle = counted_square(rng)
        estimate = run("ppcf", triangle, draws=100)
        errors.append(estimate.reserves.sum() - amounts[triangle.future].sum())
        stated.append(estimate.se)

    # The ratio's own standard error is about 6%.
    assert np.sqrt(np.mean(np.square(stated)) / np.mean(np.square(errors))) == pytest.approx(1, abs=0.2)


def test_ppcf_needs_the_latest_counts():
    triangle = counted_square(np.random.default_rng(1))[1]
    triangle.finalised[-1, 0] = np.nan

    with pytest.raises(CannotFitError, match="finalised"):
        run("ppcf", triangle)


def five_claims(copies=1):
    claims = Claims(
        ids=pl.Series(f"{letter}{copy}" for letter in "abcde" for copy in range(copies)),
        origin=np.repeat([0, 0, 1, 1, 2], copies),
        reported=np.repeat([0, 1, 1, 2, 2], copies),
        closed=np.repeat([2, 1, -1, -1, -1], copies),
        payment_claim=(copies * np.array([0, 0, 0, 1, 2, 2, 4])[:, None] + np.arange(copies)).ravel(),
        payment_period=np.repeat([0, 1, 2, 1, 2, 2, 2], copies),
        payment_amount=np.repeat([10.0, 20, 40, 30, 4, 6, 10], copies),
    )
    reported = triangle_of(copies * np.tile([1.0, 1, 0], (3, 1))).cumulative
    return triangle_of(copies * np.array([[10.0, 50, 40], [0, 10, 0], [10, 0, 0]]), reported=reported, claims=claims)


def test_granular_by_hand():
    # Exposed 5, 2, 1; closures 1, 0, 1; paid 50, 30, 40. So V = 54, 55, 40, and one claim is unreported.
    estimate = run("granular", five_claims(), with_error=False)

    assert estimate.reserves == pytest.approx([0, 40 + 55, 55 + 54])
    assert estimate.parameters["reported_reserve"][0] == pytest.approx(150)
    assert estimate.parameters["unreported_reserve"][0] == pytest.approx(54)
    assert estimate.tables["open_claims"].rows() == [
        ("c0", "1", 1, 10, 40),
        ("d0", "1", 0, 0, 55),
        ("e0", "2", 0, 10, 55),
    ]


def test_granular_draws_centre_on_the_reserve():
    estimate = run("granular", five_claims(20), draws=20_000)

    assert 0 < estimate.se < 0.1 * 20 * 204
    assert estimate.draws.mean() == pytest.approx(20 * 204, abs=4.5 * estimate.se / np.sqrt(20_000))


def test_granular_holds_nothing_for_closed_claims():
    triangle = five_claims()
    closed = replace(triangle, claims=replace(triangle.claims, closed=np.full(5, 2)))

    estimate = run("granular", closed, draws=10)

    assert estimate.parameters["reported_reserve"][0] == 0
    assert estimate.tables["open_claims"].is_empty()


@pytest.mark.parametrize(("seen", "inflated"), [(10**8, 1.0), (50, 2.0)])
def test_run_off_has_the_variance_of_single_claims(seen, inflated):
    # Half of 50 claims close for 10; the rest get 2, with variance 4. One claim has mean 6 and variance 16 + 2.
    # Estimating that from n claims adds a share 50/n.
    experience = Experience(np.array([[seen // 2] * 2]), np.array([[2.0, 10]]), np.array([[4.0, 0]]))

    draws = experience.run_off(np.array([30]), np.full(40_000, 20), np.random.default_rng(3))

    assert draws.mean() == pytest.approx(300, rel=0.005)
    assert draws.var() == pytest.approx(50 * 18 * inflated, rel=0.05)
