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
    integral = integrate.quad(lambda h: fitted.percentile(np.exp(-h))[0] * np.exp(-h), 0, 40, epsrel=1e-5)[0]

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


@pytest.mark.parametrize("name", [name for name in METHODS if name not in ("empirical", "lognormal_adjusted")])
@pytest.mark.parametrize("beta", [0.9, 0.01])
def test_expected_shortfall_is_the_average_of_the_percentiles_beyond(name, beta):
    fitted = fit(name, np.append(LOSSES, [60, 62, 66, 70]))
    beyond = integrate.quad(lambda h: fitted.percentile(beta * np.exp(-h))[0] * np.exp(-h), 0, 25, epsrel=1e-5)[0]

    assert fitted.expected_shortfall(beta)[0] == pytest.approx(beyond, rel=1e-4)


def test_expected_shortfall_of_the_history_itself_and_where_there_is_none():
    assert fit("empirical").expected_shortfall(0.25)[0] == pytest.approx((293 + 197 + 148 / 2) / 2.5)
    assert fit("empirical").expected_shortfall(0.005)[0] == 293
    assert fit("lognormal_adjusted").expected_shortfall(0.01)[0] == np.inf


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_money_changes_nothing(name, unit):
    assert fit(name, LOSSES * unit).percentile(0.005) / unit == pytest.approx(fit(name).percentile(0.005))


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if not method.positive])
def test_a_fit_to_signed_losses_moves_with_them(name):
    assert fit(name, LOSSES - 1e9).percentile(0.005) + 1e9 == pytest.approx(fit(name).percentile(0.005))


@pytest.mark.parametrize("name", METHODS)
def test_an_awkward_history_raises_nothing_and_spoils_no_other(name):
    awkward = [np.full(10, 0.1), np.zeros(10), [1] * 9 + [2], [1, 2] * 5, 10.0 ** np.arange(-150, 150, 30)]
    histories = np.column_stack([LOSSES, *awkward])
    untouched = histories.copy()
    fitted = METHODS[name].fit(histories)
    percentiles, _ = read_off(fitted, histories, 0.005)

    assert np.isfinite(percentiles).all()
    assert percentiles[0] == pytest.approx(fit(name).percentile(0.005)[0], rel=1e-5)
    assert fitted.expected_shortfall(0.01)[0] == pytest.approx(fit(name).expected_shortfall(0.01)[0], rel=1e-5)
    assert (histories == untouched).all()
