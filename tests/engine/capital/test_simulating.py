import pickle

import numpy as np
import pytest
from scipy import special, stats

from engine.capital import order_statistics
from engine.capital.latent import Copula, MarginTable, product, standard_normals
from engine.capital.model.checks import checked
from engine.capital.model.template import life_insurer
from engine.capital.simulating import Simulator
from engine.simulation import Job

KNOTS = ([0.005, 0.1, 0.5, 0.9, 0.995], [-90, -45, 0, 70, 220])
# Each distribution, the same in scipy, and the error allowed.
MARGINS = [
    ({"distribution": "normal", "mean": 0, "sd": 2}, stats.norm(0, 2), 3e-5),
    ({"distribution": "student_t", "location": 0, "scale": 1, "df": 3}, stats.t(3), 3e-4),
    ({"distribution": "lognormal", "mu": 0, "sigma": 0.5, "shift": -1}, stats.lognorm(0.5, -1), 2e-5),
]


def model_of(contents):
    return checked(contents, "model", str, [])


def tabulated(margin, df):
    """Tail chances from 1/2 to 1e-14, and the table's values for the lower and the upper tail."""
    factors = model_of({"convention": "loss", "factors": [{"name": "x", **margin}]}).factors
    law = stats.norm() if df is None else stats.t(df)
    latent = law.isf(np.geomspace(1e-14, 0.5, 20_000)).astype(np.float32)[None]
    table = MarginTable(factors, df, np.zeros(1), np.ones(1))
    return law.sf(latent[0].astype(float)), table(-latent)[0], table(latent)[0]


@pytest.mark.parametrize("df", [None, 1, 3, 30])
@pytest.mark.parametrize(("margin", "law", "error"), MARGINS)
def test_the_table_follows_scipy_out_to_one_in_a_hundred_trillion(margin, law, error, df):
    chances, lower, upper = tabulated(margin, df)

    np.testing.assert_allclose(lower, law.ppf(chances), rtol=error, atol=3 * error)
    np.testing.assert_allclose(upper, law.isf(chances), rtol=error, atol=3 * error)


@pytest.mark.parametrize("df", [None, 3, 30])
@pytest.mark.parametrize(("margin", "law", "error"), MARGINS)
def test_the_table_is_closer_still_out_to_one_in_a_million(margin, law, error, df):
    chances, _, upper = tabulated(margin, df)
    exact = law.isf(chances[chances > 1e-6])

    assert (np.abs(upper[chances > 1e-6] - exact) / (exact + law.isf(0.16))).max() < min(error / 5, 2e-5)


@pytest.mark.parametrize("df", [None, 3])
def test_the_table_rounds_off_a_corner_only_within_one_cell(df):
    chances, _, upper = tabulated({"distribution": "percentiles", "probabilities": KNOTS[0], "values": KNOTS[1]}, df)
    inside = chances > 0.005
    error = np.abs(upper - np.interp(-special.ndtri(chances), special.ndtri(KNOTS[0]), KNOTS[1]))[inside]

    assert error.max() < 1e-3 * 220
    assert np.quantile(error, 0.99) < 1e-5 * 220


def test_the_normals_are_normal_and_independent_into_the_tail():
    normals = standard_normals(np.random.default_rng(1), 2, 2_000_001).astype(float)
    expected = 2 * stats.norm.sf(4) * normals.size

    assert stats.kstest(normals[:, :100_000].ravel(), "norm").pvalue > 0.001
    assert (np.abs(normals) > 4).sum() == pytest.approx(expected, abs=4 * expected**0.5)
    assert abs(np.corrcoef(normals**2)[0, 1]) < 4 / normals.shape[1] ** 0.5


@pytest.mark.parametrize("size", [1, 777, 2560])
def test_a_product_in_strips_is_the_product(size):
    rng = np.random.default_rng(1)
    matrix, columns = rng.random((41, 40), np.float32), rng.random((40, size), np.float32)

    np.testing.assert_allclose(product(matrix, columns), matrix @ columns, rtol=1e-5)


@pytest.mark.parametrize("size", [1000, 5000, 1_000_000])
def test_the_intervals_ranks_are_the_binomials(size):
    low, high = stats.binom.ppf([0.025, 0.975], size, 0.995)

    assert order_statistics.interval_ranks(0.995, size) == (low, high + 1)


def test_single_precision_keeps_the_changes_of_a_large_balance_sheet():
    contents = life_insurer(4) | {"convention": "own_funds"}
    contents["factors"][3] |= {"mean": 1000}
    contents["proxy"] += [{"term": "1", "coefficient": 1e10}, {"term": "property^2*lapse", "coefficient": 1e-4}]
    model = model_of(contents)
    copula, base = Copula(model.correlations, 4), float(model.proxy(model.bases))

    run = Simulator(model, copula, base).run(0.995, trials=400_001, seed=1, job=Job())

    exact = base - model.proxy(model.values(copula.scores(run.window.latent.astype(float))))
    np.testing.assert_allclose(run.window.losses, exact, rtol=1e-4)
    # k = 398,001 and h = 400.
    np.testing.assert_array_equal(run.window.losses, run.losses[397_600:398_401])


def test_scenarios_drawn_again_on_another_machine_are_the_same():
    model = model_of(life_insurer())
    simulator, settings = Simulator(model, Copula(model.correlations, 5)), {"trials": 350_000, "seed": 3, "job": Job()}
    window = simulator.run(0.99, **settings).window

    again = pickle.loads(pickle.dumps(simulator)).between(*window.losses[[0, -1]], **settings)

    np.testing.assert_array_equal(again.latent, window.latent[np.argsort(window.numbers)])


def test_the_error_of_a_change_is_its_spread_over_seeds():
    model = model_of(life_insurer())

    def change(seed):
        first, second = (
            Simulator(model, Copula(matrix)).run(0.99, trials=10_000, seed=seed, job=Job()).tail
            for matrix in (model.correlations, np.eye(6))
        )
        return second.change_from(first)

    changes = [change(seed) for seed in range(100)]

    spread = np.std([moved.change for moved in changes], ddof=1)
    assert np.mean([moved.change_se for moved in changes]) == pytest.approx(spread, rel=0.25)
