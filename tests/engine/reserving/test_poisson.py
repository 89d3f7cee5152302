from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from engine.reserving import diagnostics
from engine.reserving.catalogue import find
from engine.reserving.chain import develop
from engine.reserving.method import CannotFitError, Choices
from engine.reserving.poisson import fit_odp
from tests.engine.reserving.published import RAA, TAYLOR_ASHE, triangle_of


def fit(method, triangle, **choices):
    return find(method).fit(triangle, Choices(**choices), np.random.default_rng(1))


def factor_design(origins, lags):
    origin, lag = np.divmod(np.arange(origins * lags), lags)
    return np.hstack([np.eye(origins)[origin], np.eye(lags)[lag, 1:]])


def with_cell(triangle, origin, lag, amount):
    cumulative = triangle.cumulative.copy()
    cumulative[origin, lag] = amount
    return replace(triangle, cumulative=cumulative)


GAPPED = with_cell(TAYLOR_ASHE, 2, 4, np.nan)
TRAPEZOID = replace(TAYLOR_ASHE, cumulative=TAYLOR_ASHE.cumulative[:, :6])
FALLING = with_cell(TAYLOR_ASHE, 0, 9, 3_700_000)


@pytest.mark.parametrize("triangle", [TAYLOR_ASHE, GAPPED, TRAPEZOID])
def test_odp_agrees_with_statsmodels(triangle):
    design, known = factor_design(*triangle.known.shape), triangle.known.ravel()
    peer = sm.GLM(triangle.incremental.ravel()[known], design[known], sm.families.Poisson()).fit(scale="X2")
    future = design[triangle.future.ravel()]
    means = peer.predict(future)
    gradient = means @ future

    estimate = fit("odp", triangle)

    assert estimate.reserves.sum() == pytest.approx(means.sum())
    assert estimate.parameters["dispersion"][0] == pytest.approx(peer.scale)
    assert estimate.se**2 == pytest.approx(peer.scale * means.sum() + gradient @ peer.cov_params() @ gradient, rel=1e-5)


def test_a_lag_with_no_payments_adds_nothing():
    finished = with_cell(TAYLOR_ASHE, 0, 9, TAYLOR_ASHE.cumulative[0, 8])
    shorter = replace(TAYLOR_ASHE, cumulative=TAYLOR_ASHE.cumulative[:, :9])

    assert fit("odp", finished).se == pytest.approx(fit("odp", shorter).se)


def test_odp_refuses_a_lag_that_sums_below_zero():
    with pytest.raises(CannotFitError, match="less than zero"):
        fit("odp", FALLING)


@pytest.mark.parametrize("method", ["odp", "bootstrap"])
def test_an_origin_with_no_known_increment_is_not_reserved_at_nothing(method):
    with pytest.raises(CannotFitError, match="Blank cells"):
        fit(method, with_cell(TAYLOR_ASHE, 8, 0, np.nan))


def plain_bootstrap(triangle, draws, rng):
    """England (2002) cell by cell: each draw's reserves by origin."""
    model, known = fit_odp(triangle), triangle.known
    spread = np.sqrt(np.abs(model.means))
    pool = ((triangle.incremental - model.means) / spread)[known] * np.sqrt(known.sum() / model.freedom)
    pseudo = (model.means + rng.choice(pool, (draws, *known.shape)) * spread).cumsum(axis=2)
    reserves = np.zeros((draws, len(known)))
    for lag in range(1, known.shape[1]):
        seen = known[:, lag]
        factors = pseudo[:, seen, lag].sum(axis=1) / pseudo[:, seen, lag - 1].sum(axis=1)
        pseudo[:, ~seen, lag] = pseudo[:, ~seen, lag - 1] * factors[:, None]
        means = pseudo[:, ~seen, lag] - pseudo[:, ~seen, lag - 1]
        reserves[:, ~seen] += np.sign(means) * rng.gamma(np.abs(means) / model.dispersion, model.dispersion)
    return reserves


@pytest.mark.parametrize("triangle", [TAYLOR_ASHE, FALLING, TRAPEZOID])
def test_the_bootstrap_agrees_with_a_plain_one(triangle):
    plain = plain_bootstrap(triangle, 20_000, np.random.default_rng(2))

    estimate = fit("bootstrap", triangle, draws=20_000)

    # The difference of two means has a standard error of 1% of the deviation.
    assert np.all(np.abs(estimate.reserves - plain.mean(axis=0)) <= 0.045 * plain.std(axis=0))
    assert estimate.origin_se == pytest.approx(plain.std(axis=0), rel=0.04)
    assert estimate.se == pytest.approx(plain.sum(axis=1).std(), rel=0.035)
    assert estimate.reserves.sum() == pytest.approx(estimate.draws.mean())
    assert not estimate.notes


def test_the_bootstrap_around_a_gap_is_near_the_analytic_error():
    bootstrap, analytic = fit("bootstrap", GAPPED), fit("odp", GAPPED)

    assert bootstrap.reserves.sum() == pytest.approx(analytic.reserves.sum(), rel=0.025)
    assert bootstrap.se == pytest.approx(analytic.se, rel=0.07)


def test_unstable_draws_are_kept_and_reported():
    estimate = fit("bootstrap", triangle_of([[1, 90, 95, 99], [60, 61, 140], [2, 80], [30]]), draws=1000)

    assert len(estimate.draws) == 1000
    assert "no positive amount" in estimate.notes[0]


def test_an_exact_pattern_has_no_error_and_nothing_to_test():
    exact = triangle_of([[1.1, 3.3, 4.4, 5.5], [0.7, 2.1, 2.8], [0.3, 0.9], [0.1]])

    assert fit("bootstrap", exact, draws=5).draws == pytest.approx([0.7 + 0.6 + 0.4] * 5)
    assert fit("odp", exact).se == 0
    assert set(diagnostics.tests(exact).values()) == {(None, None)}


@pytest.mark.parametrize("triangle", [RAA, GAPPED, TRAPEZOID])
def test_score_tests_agree_with_statsmodels(triangle):
    known = triangle.known
    means, (origin, lag) = fit_odp(triangle).means[known], np.nonzero(known)
    factors = factor_design(*known.shape)[known.ravel()]

    def regress(*terms):
        return sm.WLS(triangle.incremental[known] / means - 1, np.column_stack([factors, *terms]), means).fit()

    calendar = regress(np.eye(10)[origin + lag, 2:]).compare_f_test(regress())
    trend = regress((origin + 1) * np.log(lag + 1))

    tests = diagnostics.tests(replace(triangle, finalised=triangle.cumulative))

    assert tests["calendar_f"] == pytest.approx(calendar[:2])
    assert tests["settlement_trend"] == pytest.approx((trend.tvalues[-1], trend.pvalues[-1]))
    assert tests["settlement_counts"] == tests["settlement_trend"]


def test_rank_tests_reproduce_mack_1994():
    tests = diagnostics.tests(RAA)

    assert tests["calendar_mack"][0] == pytest.approx((14 - 12.875) / np.sqrt(3.9785), abs=1e-4)
    assert tests["factor_correlation"][0] == pytest.approx(0.070, abs=5e-4)


def test_awkward_triangles_give_numbers_or_a_reason():
    rng = np.random.default_rng(3)
    for _ in range(120):
        size = rng.integers(3, 6)
        amounts = rng.choice([0, 0, -0.1, 0.1, 0.3, 7], (size, size)).cumsum(axis=1) * rng.choice([1e-6, 1, 1e12])
        triangle = triangle_of([row[: size - age] for age, row in enumerate(amounts)], premium=np.ones(size))
        if rng.random() < 0.2:
            triangle = with_cell(triangle, rng.integers(2), 0, np.nan)
        assert all(p is None or 0 <= p <= 1 for _, p in diagnostics.tests(triangle).values())
        for method in ("mack", "odp", "bootstrap", "cape_cod"):
            with suppress(CannotFitError):
                estimate = fit(method, triangle, draws=20)
                assert np.isfinite([*estimate.reserves, estimate.se or 0, estimate.one_year_se or 0]).all()
                if method == "odp" and (triangle.known | triangle.future).all():
                    chain_ladder = develop(triangle).ultimates - triangle.latest
                    assert estimate.reserves == pytest.approx(chain_ladder, abs=1e-6 * np.abs(amounts).max())


@pytest.mark.parametrize("method", ["chain_ladder", "mack", "odp", "bootstrap"])
def test_a_stack_gives_what_each_triangle_gives_alone(method):
    amounts = np.random.default_rng(4).choice([0, 0, -1, 3, 7, 20], (40, 5, 5)).cumsum(axis=2)
    triangles = [triangle_of([row[: 5 - age] for age, row in enumerate(square)]) for square in amounts]
    choices, rng = Choices(draws=20), np.random.default_rng(1)

    stacked = find(method).fit_each(triangles, choices, np.random.default_rng(1))

    for triangle, together in zip(triangles, stacked, strict=True):
        [alone] = find(method).fit_each([triangle], choices, rng)
        if isinstance(alone, CannotFitError):
            assert str(together) == str(alone)
        else:
            assert [*together.reserves, together.se or 0] == pytest.approx([*alone.reserves, alone.se or 0], abs=1e-6)
