from itertools import combinations_with_replacement

import numpy as np
import pytest
from scipy import integrate, optimize, stats

from engine.ersatz.methods import METHODS, read_off

# Ten losses with mean 100 and maximum 293.
LOSSES = np.array([5.0, 18, 31, 47, 64, 85, 112, 148, 197, 293])


def fit(name, losses=LOSSES):
    return METHODS[name].fit(losses[:, None])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        # Jarvis, Sharpe and Smith (2017) give 530 and 803. The Bayesian fits are Lomax laws.
        ("exp_plugin", pytest.approx(530, abs=0.5)),
        ("exp_max_multiplier", pytest.approx(803, abs=0.5)),
        ("exp_bayes0", pytest.approx(stats.lomax.isf(0.005, 10, scale=1000))),
        ("exp_bayes1", pytest.approx(stats.lomax.isf(0.005, 11, scale=1000))),
        ("empirical", 293),
        ("normal_mle", pytest.approx(stats.norm.isf(0.005, *stats.norm.fit(LOSSES)))),
        ("normal_adjusted", pytest.approx(stats.t.isf(0.005, 9, 100, LOSSES.std(ddof=1) * np.sqrt(1.1)))),
        ("lognormal_mle", pytest.approx(stats.lognorm.isf(0.005, *stats.lognorm.fit(LOSSES, floc=0)))),
    ],
)
def test_the_1_in_200_estimate(name, expected):
    assert fit(name).percentile(0.005)[0] == expected


@pytest.mark.parametrize("name", [name for name in METHODS if name not in ("empirical", "lognormal_adjusted")])
def test_the_fitted_mean_is_the_integral_of_the_percentiles(name):
    fitted = fit(name)
    integral = integrate.quad(lambda h: fitted.percentile(np.exp(-h))[0] * np.exp(-h), 0, 40)[0]

    assert fitted.mean[0] == pytest.approx(integral, rel=1e-4)
    if multiple := METHODS[name].mean_multiple:
        assert fitted.mean[0] == pytest.approx(100 * multiple(10))


def test_the_empirical_rank_is_not_pushed_up_by_rounding():
    assert fit("empirical", np.arange(1.0, 101)).percentile(1 - 0.07)[0] == 7


@pytest.mark.parametrize("years", [3, 5, 8])
@pytest.mark.parametrize("alpha", [0.1, 0.005, 0.001])
def test_the_bootstrap_matches_every_resample_counted_out(years, alpha):
    histories = np.random.default_rng(years).pareto(2, (years, 12))
    picks = combinations_with_replacement(range(years), years)
    counts = np.array([np.bincount(pick, minlength=years) for pick in picks])
    chances = stats.multinomial.pmf(counts, years, np.full(years, 1 / years))

    def exact(means):
        return optimize.brentq(lambda q: chances @ np.exp(-q / means) - alpha, 0, 1e6)

    expected = [exact(means) for means in (counts @ histories / years).T]

    assert METHODS["exp_bootstrap"].fit(histories).percentile(alpha) == pytest.approx(expected, rel=0.003)


def test_the_bootstrap_holds_at_low_levels_too():
    means = np.random.default_rng(1).choice(LOSSES, (400_000, 10)).mean(axis=1)

    for alpha in (0.95, 0.5):
        assert np.exp(-fit("exp_bootstrap").percentile(alpha) / means).mean() == pytest.approx(alpha, abs=5e-4)


def test_the_bootstrap_of_equal_losses_is_the_plug_in():
    assert fit("exp_bootstrap", np.full(6, 100.0)).percentile(0.005)[0] == pytest.approx(100 * np.log(200))


def test_a_failed_fit_is_counted_and_takes_the_empirical_percentile():
    histories = np.column_stack([LOSSES, LOSSES - 5])
    with np.errstate(all="ignore"):
        percentiles, failed = read_off(METHODS["lognormal_mle"].fit(histories), histories, 0.005)

    assert (failed, percentiles[1]) == (1, 288)
