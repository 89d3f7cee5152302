from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.diagnostic import lilliefors as peer_lilliefors

from engine.ersatz import lilliefors
from engine.ersatz.likelihood import CURVES
from engine.memory import Memory
from engine.simulation import Job
from tests.engine.ersatz.test_likelihood import PEERS, frozen

LOSSES = np.random.default_rng(4).gamma(3, 40, 31)


def run(family, losses=LOSSES, trials=999, seed=1, job=None):
    return lilliefors.test(family, losses, trials=trials, seed=seed, job=job or Job())


@pytest.mark.parametrize("family", CURVES)
def test_the_distance_and_naive_p_value_are_scipys(family):
    result = run(family, trials=99)
    peer = stats.kstest(LOSSES, frozen(family, result.fit).cdf, method="exact")

    assert (result.ks, result.p_value_naive) == pytest.approx((peer.statistic, peer.pvalue))


@pytest.mark.parametrize(("family", "trials"), [("normal", 9999), ("gamma", 999), ("logistic", 499)])
def test_the_p_value_agrees_with_scipys(family, trials):
    known = {"loc": 0} if CURVES[family].positive else {}
    peer = stats.goodness_of_fit(
        PEERS[family][0], LOSSES, known_params=known, statistic="ks", n_mc_samples=trials, rng=1
    ).pvalue
    result = run(family, trials=9999)

    # scipy's normal takes the sd with divisor n − 1, which moves the p-value a little.
    assert result.p_value == pytest.approx(peer, abs=0.03 + 3 * np.sqrt(peer * (1 - peer) / trials))


@pytest.mark.parametrize("family", CURVES)
def test_a_true_family_gives_even_p_values(family):
    peer = frozen(family, CURVES[family].fit(np.random.default_rng(1).pareto(4, (500, 1))))
    samples = peer.rvs((100, 25), random_state=2)
    p_values = [run(family, sample, trials=99, seed=seed).p_value for seed, sample in enumerate(samples)]

    assert np.mean(p_values) == pytest.approx(0.5, abs=0.1)


def test_a_long_history_is_judged_as_statsmodels_judges_it():
    # The longest that its table was simulated for.
    losses = np.random.default_rng(3).standard_t(25, 1600)

    assert run("normal", losses, trials=9999).p_value == pytest.approx(peer_lilliefors(losses)[1], abs=0.025)


def test_the_naive_p_value_of_a_very_long_history_is_scipys():
    result = run("normal", np.random.default_rng(3).standard_normal(60_000), trials=99)

    assert result.p_value_naive == pytest.approx(stats.kstwo.sf(result.ks, 60_000), abs=1e-5)


@pytest.mark.parametrize("family", CURVES)
def test_shorter_samples_stand_in_for_a_long_history(family, monkeypatch):
    losses, curve = CURVES[family].draw(np.random.default_rng(5), (800, 1), 0.2)[:, 0], CURVES[family]
    monkeypatch.setitem(CURVES, family, replace(curve, longest_sample=800))
    full = run(family, losses, trials=1999)
    monkeypatch.setitem(CURVES, family, replace(curve, longest_sample=min(curve.longest_sample, 256)))
    short = run(family, losses, trials=9999)

    assert short.p_value == pytest.approx(full.p_value, abs=4 * full.p_value_se)
    assert short.p_value_se > np.sqrt(short.p_value * (1 - short.p_value) / 9999)


def test_the_p_value_is_never_zero():
    assert run("normal", np.exp(LOSSES / 10)).p_value == 1 / 1000


def test_neither_threads_nor_earlier_tests_change_the_answer(monkeypatch):
    run("weibull", LOSSES**2 + 1, trials=4999)
    remembered = run("weibull", trials=4999)
    monkeypatch.setattr(lilliefors, "_NULLS", Memory())
    with ThreadPoolExecutor(1) as executor:
        assert run("weibull", trials=4999, job=Job(executor)).p_value == remembered.p_value


def test_a_failed_fit_has_no_p_value():
    assert np.isnan(run("t4", np.array([1.0] * 20 + [2])).p_value)


@pytest.mark.parametrize("years", [10, 30, 1000])
def test_critical_distances_match_stephens(years):
    # Stephens (1974): 0.895 / (√n − 0.01 + 0.85/√n), with divisor n − 1 and a little low for large n.
    expected = 0.895 / (np.sqrt(years) - 0.01 + 0.85 / np.sqrt(years))

    assert lilliefors.critical_distance("normal", years) == pytest.approx(expected, rel=0.025)
