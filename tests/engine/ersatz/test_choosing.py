"""The two methods that choose among the normal, logistic and t4, against slow and plain versions."""

import numpy as np
import pytest
from scipy import optimize, stats

from engine.ersatz.lilliefors import critical_distance
from engine.ersatz.methods import METHODS

BELLS = {"normal": stats.norm(), "logistic": stats.logistic(), "t4": stats.t(4)}


def chosen_by_scipy(losses):
    for family, peer in (("normal", stats.norm), ("logistic", stats.logistic)):
        fit = peer(*peer.fit(losses))
        if stats.kstest(losses, fit.cdf).statistic <= critical_distance(family, len(losses)):
            return family, fit
    return "t4", stats.t(*stats.t.fit(losses, fdf=4))


def test_sequential_takes_the_first_curve_that_is_not_rejected():
    histories = np.random.default_rng(1).standard_t(2, (30, 30))
    families, peers = zip(*map(chosen_by_scipy, histories.T), strict=True)
    fit = METHODS["sequential"].fit(histories)

    assert set(families) == set(BELLS)
    assert fit.percentile(0.01) == pytest.approx([peer.isf(0.01) for peer in peers], rel=1e-3)
    for family in BELLS:
        assert fit.shares[family].tolist() == [chosen == family for chosen in families]


def test_sequential_rejects_one_normal_history_in_twenty():
    fit = METHODS["sequential"].fit(np.random.default_rng(1).standard_normal((30, 40_000)))

    assert fit.shares["normal"].mean() == pytest.approx(0.95, abs=0.005)


def dense_average(losses, alpha):
    """Each posterior on a fine, even grid in ln σ and (μ − median)/σ."""
    years, (_, centre, spread) = len(losses), stats.t.fit(losses, fdf=4)
    scales = spread * np.exp(np.linspace(-6, 12, 150) / np.sqrt(years))[:, None]
    locations = centre + scales * np.linspace(-14, 14, 71) / np.sqrt(years)
    residuals = (losses[:, None, None] - locations) / scales
    logs = np.array([bell.logpdf(residuals).sum(axis=0) - (years - 1) * np.log(scales) for bell in BELLS.values()])
    weights = np.exp(logs - logs.max())
    weights /= weights.sum()

    def gap(loss):
        return np.sum(weights * [bell.sf((loss - locations) / scales) for bell in BELLS.values()]) - alpha

    return optimize.brentq(gap, centre, centre + 1e3 * spread), weights.sum(axis=(1, 2)), np.sum(weights * locations)


@pytest.mark.parametrize("years", [3, 5, 8, 15, 31, 60, 200])
@pytest.mark.parametrize("draw", [stats.t(3), stats.lognorm(1)])
def test_the_model_average_matches_a_dense_grid(years, draw):
    losses = draw.rvs(years, random_state=years)
    percentile, shares, mean = dense_average(losses, 0.005)
    fit = METHODS["model_average"].fit(losses[:, None])

    assert fit.percentile(0.005)[0] == pytest.approx(percentile, rel=0.003)
    assert np.ravel(list(fit.shares.values())) == pytest.approx(shares, abs=0.002)
    assert fit.mean[0] == pytest.approx(mean, abs=0.003 * losses.std())


def test_where_only_the_normal_is_plausible_the_average_is_the_predictive_t():
    losses = np.linspace(0, 1, 500)[:, None]
    expected = stats.t.isf(0.005, 499, 0.5, losses.std() * np.sqrt(501 / 499))

    assert METHODS["model_average"].fit(losses).percentile(0.005)[0] == pytest.approx(expected, rel=1e-5)
