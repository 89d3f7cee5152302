"""Expected values come from scipy.stats, or from a plain search of the same likelihood."""

import numpy as np
import pytest
from scipy import optimize, stats

from engine.ersatz.likelihood import CURVES
from engine.ersatz.methods import METHODS

# Each family in scipy, and the parameters that are held.
PEERS = {
    "exponential": (stats.expon, {"floc": 0}),
    "lognormal": (stats.lognorm, {"floc": 0}),
    "gamma": (stats.gamma, {"floc": 0}),
    "weibull": (stats.weibull_min, {"floc": 0}),
    "gpd": (stats.genpareto, {"floc": 0}),
    "normal": (stats.norm, {}),
    "logistic": (stats.logistic, {}),
    "t4": (stats.t, {"fdf": 4}),
}


def histories(years, count=4, tail=3.0):
    return np.random.default_rng(years).pareto(tail, (years, count)) * 100


def frozen(family, fit, *, shape=1.0, shift=0.0, scale=1.0):
    shapes = [4] if family == "t4" else [] if fit.shape is None else [fit.shape * shape]
    location = 0 if fit.location is None else fit.location + shift * fit.scale
    return PEERS[family][0](*shapes, loc=location, scale=fit.scale * scale)


@pytest.mark.parametrize("family", CURVES)
def test_a_curve_reads_as_scipy_reads_it(family):
    losses = histories(60)
    fit = CURVES[family].fit(losses)
    peer = frozen(family, fit)

    assert fit.cdf(losses) == pytest.approx(peer.cdf(losses))
    assert fit.log_likelihood(losses) == pytest.approx(peer.logpdf(losses).sum(axis=0))
    assert fit.mean == pytest.approx(peer.mean())
    for alpha in (0.95, 0.005, 1e-9):
        assert fit.percentile(alpha) == pytest.approx(peer.isf(alpha))
        assert METHODS[CURVES[family].method].fit(losses).percentile(alpha) == pytest.approx(peer.isf(alpha))


@pytest.mark.parametrize("family", CURVES)
def test_a_fit_agrees_with_scipys(family):
    losses, (peer, held) = histories(200, 1), PEERS[family]
    expected = peer.isf(0.005, *peer.fit(losses[:, 0], **held))

    assert CURVES[family].fit(losses).percentile(0.005)[0] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("family", CURVES)
@pytest.mark.parametrize(("years", "tail"), [(3, 3), (5, 0.7), (6, 0.2), (12, 0.5), (30, 30), (2000, 0.1)])
def test_no_nearby_curve_is_likelier_however_heavy_the_tail(family, years, tail):
    losses = histories(years, 6000 // years, tail)
    fit = CURVES[family].fit(losses)
    best = fit.log_likelihood(losses)

    assert np.isfinite(best).all()
    for nudge in (-1e-3, 1e-3):
        # The generalised Pareto's shape may be at a bound, and has its own test.
        for change in [{"shift": nudge}, {"scale": 1 + nudge}] + [{"shape": 1 + nudge}] * (family != "gpd"):
            assert (frozen(family, fit, **change).logpdf(losses).sum(axis=0) <= best + 1e-10 * np.abs(best)).all()


@pytest.mark.parametrize(("years", "tail"), [(3, 1), (5, 2), (10, 30), (20, 2), (10, 0.1)])
def test_the_generalised_pareto_fit_is_the_best_within_its_bounds(years, tail):
    losses = histories(years, 40, tail)
    fit = CURVES["gpd"].fit(losses)
    shapes = np.linspace(-0.5, 1, 30)[:, None, None, None]
    scales = fit.scale * np.exp(np.linspace(-4, 4, 160))[:, None, None]
    searched = stats.genpareto.logpdf(losses, shapes, scale=scales).sum(axis=2).max(axis=(0, 1))

    assert ((fit.shape >= -0.5) & (fit.shape <= 1)).all()
    assert (fit.log_likelihood(losses) >= searched - 1e-9).all()


def test_a_tail_too_heavy_for_the_generalised_pareto_stops_at_a_shape_of_one():
    losses = histories(500, 1, tail=0.2)
    fit = CURVES["gpd"].fit(losses)
    scale = optimize.brentq(lambda scale: np.mean(losses / (scale + losses)) - 0.5, 1, 1e9)

    assert (fit.shape[0], fit.scale[0]) == (1, pytest.approx(scale))
    assert fit.mean[0] == fit.expected_shortfall(0.01)[0] == np.inf


def test_weighted_moments_follow_their_formula():
    losses = histories(15)
    shape = 2 - losses.mean(axis=0) / stats.lmoment(losses, 2)
    expected = stats.genpareto.isf(0.005, shape, scale=losses.mean(axis=0) * (1 - shape))

    assert METHODS["gpd_pwm"].fit(losses).percentile(0.005) == pytest.approx(expected)


def test_the_tilted_laplace_is_the_likeliest():
    losses = stats.laplace_asymmetric.rvs(0.6, size=80, random_state=1)
    fit = METHODS["laplace_tilted"].fit(losses[:, None])
    peer = stats.laplace_asymmetric(np.sqrt(fit.lower / fit.upper), fit.mode, np.sqrt(fit.lower * fit.upper))

    assert peer.logpdf(losses).sum() >= -stats.laplace_asymmetric.nnlf(stats.laplace_asymmetric.fit(losses), losses)
    for alpha in (0.99, 0.5, 0.005):
        assert fit.percentile(alpha) == pytest.approx(peer.isf(alpha))


def test_t4_fails_where_its_likelihood_has_no_maximum():
    losses = np.array([[1.0] * 9 + [5], [1.0] * 7 + [2, 3, 5]]).T

    assert np.isfinite(CURVES["t4"].fit(losses).percentile(0.005)).tolist() == [False, True]
