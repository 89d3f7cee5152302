from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize

from engine.reserving.catalogue import find
from engine.reserving.method import CannotFitError, Choices
from engine.reserving.triangle import Triangle


def triangle_of(increments, **others):
    origin, lag = np.indices(increments.shape)
    cumulative = np.where(origin + lag < len(increments), increments.cumsum(axis=1), np.nan)
    return Triangle(tuple(map(str, range(len(increments)))), cumulative, len(increments), **others)


def noisy(origins=8, lags=8):
    premium = 1e4 * 1.05 ** np.arange(origins)
    lag = np.arange(1, lags + 1)
    noise = np.random.default_rng(1).gamma(50, 1 / 50, (origins, lags))
    return triangle_of(premium[:, None] * 0.2 * lag * np.exp(-0.6 * lag) * noise, premium=premium)


def with_gap(triangle):
    cumulative = triangle.cumulative.copy()
    cumulative[2, 2] = np.nan
    return replace(triangle, cumulative=cumulative)


def run(name, triangle, **choices):
    return find(name).fit(triangle, Choices(**choices), np.random.default_rng(0))


def factor(levels):
    return levels[..., None] == np.arange(levels.max() + 1)


def peer(amounts, design, known, power=1.0, offset=None):
    family = sm.families.Tweedie(var_power=power)
    model = sm.GLM(amounts[known], design[known].astype(float), family, offset=offset)
    return model.fit(scale="X2", tol=1e-12, tol_criterion="params")


SHAPES = pytest.mark.parametrize("triangle", [noisy(), noisy(9, 6), with_gap(noisy())], ids=["full", "long", "gap"])


@SHAPES
@pytest.mark.parametrize("power", [1.0, 1.5, 2.0])
@pytest.mark.parametrize("calendar", ["none", "trend", "free"])
def test_glm_agrees_with_statsmodels(triangle, power, calendar):
    origin, lag = np.indices(triangle.cumulative.shape)
    terms = {
        "none": [factor(origin)[..., 1:]],
        "trend": [triangle.calendar],
        "free": [factor(origin)[..., 1:], factor(triangle.calendar)[..., 1 : triangle.periods - 1]],
    }
    design = np.dstack([factor(lag), *terms[calendar]])
    offset = np.log(triangle.premium)[origin] * (calendar == "trend")
    model = peer(triangle.incremental, design, triangle.known, power, offset[triangle.known])
    means = np.exp(design @ model.params + offset)[triangle.future]
    slope = means @ design[triangle.future]

    estimate = run("glm", triangle, power=power, calendar=calendar)

    assert estimate.reserves.sum() == pytest.approx(means.sum(), rel=1e-7)
    assert estimate.se**2 == pytest.approx(model.scale * (means**power).sum() + slope @ model.cov_params() @ slope)
    if calendar == "trend":
        assert estimate.parameters["calendar_trend"] == pytest.approx((model.params[-1], model.bse[-1]))


def test_poisson_glm_is_the_chain_ladder_despite_a_recovery_and_an_empty_lag():
    increments = np.array([[10.0, 8, 4, 0], [20, -2, 3, 0], [15, 3, 0, 0], [9, 0, 0, 0]])
    # By hand, the factors are 54/45, 43/36 and 1.
    expected = [0, 0, 18 * 7 / 36, 9 * (54 / 45 * 43 / 36 - 1)]

    assert run("glm", triangle_of(increments), power=1).reserves == pytest.approx(expected)


@pytest.mark.parametrize("name", ["glm", "separation"])
@pytest.mark.parametrize("inflation", [None, 0.0, 0.2])
def test_steady_inflation_continues_unless_replaced(name, inflation):
    origin, lag = np.indices((6, 5))
    premium, period = 100.0 + 7 * np.arange(6), origin + lag
    rate = 0.1 if inflation is None else inflation
    amounts = premium[:, None] * 0.5**lag * 1.1 ** np.minimum(period, 5) * (1 + rate) ** np.maximum(period - 5, 0)

    estimate = run(name, triangle_of(amounts, premium=premium), calendar="trend", inflation=inflation)

    assert estimate.reserves == pytest.approx((amounts * (period > 5)).sum(axis=1))


@SHAPES
def test_separation_agrees_with_a_poisson_glm(triangle):
    lag = np.indices(triangle.cumulative.shape)[1]
    latest = triangle.periods - 1
    design = np.dstack([factor(lag), factor(np.minimum(triangle.calendar, latest))[..., 1:]])
    model = peer(triangle.incremental / triangle.premium[:, None], design, triangle.known)
    means = triangle.premium[:, None] * np.exp(design @ model.params) * 1.04 ** (triangle.calendar - latest)

    assert run("separation", triangle, inflation=0.04).reserves == pytest.approx((means * triangle.future).sum(axis=1))


def test_separation_carries_recoveries_forward_and_can_use_counts():
    claims = np.array([10.0, 20, 30, 40])
    amounts = claims[:, None] * np.array([5.0, 3, -1, 1])
    reported = triangle_of(claims[:, None] * np.array([0.5, 0.5, 0, 0])).cumulative

    assert run("separation", triangle_of(amounts, reported=reported)).reserves == pytest.approx(
        [0, 20, 0, 120], abs=1e-6
    )


@SHAPES
def test_adaptive_agrees_with_a_general_solver(triangle):
    origins, lags = triangle.cumulative.shape
    origin, lag = np.indices((origins, lags))
    known, amounts = triangle.known, triangle.incremental
    dispersion = peer(amounts, np.dstack([factor(lag), factor(origin)[..., 1:]]), known).scale
    curve = np.dstack([np.ones_like(lag), np.log(lag + 1), (lag + 1) / lags])
    design = (factor(origin)[..., None] * curve[:, :, None]).reshape(origins, lags, -1)
    steps = np.kron(np.diff(np.eye(origins), axis=0), np.diag([1 / 0.2, 1 / 0.05, 1 / 0.05]))
    x, y, prior = design[known], amounts[known], steps.T @ steps

    def hessian(path):
        return x.T * np.exp(x @ path) @ x / dispersion + prior

    path = minimize(
        lambda path: (np.exp(x @ path) - y * (x @ path)).sum() / dispersion + path @ prior @ path / 2,
        np.tile([7.0, 0, 0], origins),
        jac=lambda path: (np.exp(x @ path) - y) @ x / dispersion + prior @ path,
        hess=hessian,
        method="trust-exact",
    ).x
    means = np.exp(design @ path)[triangle.future]
    slope = means @ design[triangle.future]

    estimate = run("adaptive", triangle)

    assert estimate.reserves.sum() == pytest.approx(means.sum(), rel=1e-5)
    assert estimate.se**2 == pytest.approx(
        dispersion * means.sum() + slope @ np.linalg.solve(hessian(path), slope), 1e-5
    )
    assert estimate.tables["adaptive_path"].drop("origin").to_numpy().ravel() == pytest.approx(path, abs=1e-4)


@pytest.mark.parametrize("name", ["glm", "adaptive", "separation"])
@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_the_currency_does_not_matter(name, unit):
    triangle = noisy()

    scaled = run(name, replace(triangle, cumulative=triangle.cumulative * unit))

    assert scaled.reserves / unit == pytest.approx(run(name, triangle).reserves)


@pytest.mark.parametrize("power", [1.0, 2.0])
def test_a_lag_of_recoveries_has_no_glm(power):
    increments = np.tile([9.0, 5, -1, 1], (4, 1))

    with pytest.raises(CannotFitError, match="recoveries"):
        run("glm", triangle_of(increments), power=power)


@pytest.mark.parametrize("name", ["glm", "adaptive", "separation", "ppcf"])
def test_awkward_triangles_give_finite_figures_or_a_reason(name):
    rng = np.random.default_rng(2)
    fitted = 0
    for _ in range(25):
        shape = (rng.integers(4, 7), rng.integers(3, 5))
        amounts = rng.choice([0.0, 0, -1, 3, 10, 500], shape)
        reported = triangle_of(rng.poisson(2, shape).astype(float)).cumulative
        triangle = triangle_of(amounts, reported=reported, finalised=reported // 2)
        try:
            estimate = run(name, triangle, draws=20, power=rng.choice([1, 1.5, 2]))
        except CannotFitError:
            continue
        fitted += 1
        assert np.isfinite([*estimate.reserves, estimate.se or 0]).all()
    assert fitted
