from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import integrate, optimize, signal, stats

import engine
from engine.ersatz.exceedance import trial
from engine.ersatz.methods import METHODS
from engine.runner import prepare
from engine.simulation import Job

K = np.log(200)


def row(method, **params):
    result = engine.run("ersatz", methods=[method], charts=False, **{"trials": 2**15} | params)
    return result.tables["results"].row(0, named=True)


def record_multiple(years, alpha):
    ranks = np.arange(1, years + 1)
    return optimize.brentq(lambda k: np.prod(ranks / (ranks + k)) - alpha, 0, 100)


def record_exceedance(law, years):
    k = record_multiple(years, 0.005)
    return integrate.quad(lambda u: law.sf(k * law.ppf(u)) * years * u ** (years - 1), 0, 1)[0]


def t_exceedance(years):
    return stats.t.sf(stats.norm.isf(0.005) * np.sqrt((years - 1) / (years + 1)), years - 1)


# Closed forms: the gamma law of an exponential total, order statistics, and Student's t.
EXACT = [
    ("exp_plugin", {}, 10, (1 + K / 10) ** -10),
    ("exp_bayes0", {}, 3, 0.005),
    ("exp_max_multiplier", {}, 60, 0.005),
    ("exp_plugin", {"future_scale": 2}, 20, (1 + K / 40) ** -20),
    ("exp_plugin", {"family": "gamma"}, 10, stats.betaprime.sf(K / 10, 2, 20)),
    ("exp_max_multiplier", {"family": "pareto"}, 10, record_exceedance(stats.lomax(4), 10)),
    ("empirical", {"family": "student_t"}, 30, 1 / 31),
    ("empirical", {"family": "weibull"}, 250, 2 / 251),
    ("normal_mle", {"family": "normal", "mean": 40, "sd": 3}, 10, t_exceedance(10)),
    ("normal_adjusted", {"family": "normal"}, 10, 0.005),
    ("lognormal_mle", {"family": "lognormal"}, 15, t_exceedance(15)),
    # A correlation too small to matter takes the path for clustered years.
    ("exp_bayes0", {"rho": 1e-9}, 10, 0.005),
]


@pytest.mark.parametrize(("method", "reference", "history", "exact"), EXACT)
def test_exceedance_matches_the_closed_form(method, reference, history, exact):
    found = row(method, reference=reference, history=history)

    assert found["exceedance_se"] < 0.015 * exact
    assert found["exceedance"] == pytest.approx(exact, abs=4.5 * found["exceedance_se"])


@pytest.mark.parametrize(("method", "reference", "history", "exact"), [EXACT[i] for i in (0, 2, 5, 8, 11)])
def test_standard_errors_are_honest(method, reference, history, exact):
    found = [row(method, reference=reference, history=history, trials=2048, seed=seed) for seed in range(150)]
    errors = np.array([(each["exceedance"] - exact) / each["exceedance_se"] for each in found])

    # Sixteen replicates give Student's t on 15 degrees of freedom: 95% within 2.13, and 67% within 1.
    assert np.mean(np.abs(errors) < 2.13) > 0.89
    assert 0.54 < np.mean(np.abs(errors) < 1) < 0.8


def test_the_remedies_have_honest_standard_errors():
    found = [row("exp_plugin", trials=2048, seed=seed) for seed in range(100)]
    exact = {"percentile_multiplier": 10 * (200**0.1 - 1) / K, "residual_var": 100 * (K - 10 * np.log1p(K / 10))}

    for name, value in exact.items():
        assert 0.75 < np.sqrt(np.mean([((each[name] - value) / each[f"{name}_se"]) ** 2 for each in found])) < 1.4


def test_the_whole_row_for_the_ten_year_plug_in():
    estimate, needed = stats.gamma(10, scale=10 * K), 10 * (200**0.1 - 1)
    expected = {
        "promised_return_period": 200,
        "delivered_return_period": (1 + K / 10) ** 10,
        "true_percentile": 100 * K,
        "percentile_mean": estimate.mean(),
        "percentile_sd": estimate.std(),
        "percentile_p05": estimate.ppf(0.05),
        "percentile_p95": estimate.ppf(0.95),
        "share_below_true": estimate.cdf(100 * K),
        "mean_bias": 0,
        "relative_mean_bias_se": 0,
        "multiplier": (needed - 1) / (K - 1),
        "percentile_multiplier": needed / K,
        "residual_var": 100 * (K - 10 * np.log1p(K / 10)),
        "failed_fits": 0,
    }

    found = row("exp_plugin", trials=2**17)

    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.004)
    assert -np.log(1 - found["adjusted_confidence"]) == pytest.approx(needed, rel=0.004)


@pytest.mark.parametrize("family", ["normal", "lognormal"])
def test_the_adjusted_confidence_is_the_predictive_t(family):
    found = row(f"{family}_mle", reference={"family": family}, trials=2**17)

    assert stats.norm.ppf(found["adjusted_confidence"]) == pytest.approx(stats.t.isf(0.005, 9) * np.sqrt(11 / 9), 0.004)
    assert (found["percentile_multiplier"] is None) == (family == "normal")


@pytest.mark.parametrize(("method", "rho"), [("exp_plugin", 0.5), ("empirical", -0.6), ("lognormal_mle", 0.9)])
def test_clustered_years_and_their_remedies_match_a_plain_count(method, rho):
    shocks = np.random.default_rng(2).standard_normal((9, 400_000))
    shocks[1:] *= np.sqrt(1 - rho**2)
    losses = stats.lomax.isf(stats.norm.sf(signal.lfilter([1], [1, -rho], shocks, axis=0)), 4, scale=300)
    past, future = losses[:-1], 20 + 1.2 * losses[-1]
    estimates, means = METHODS[method].fit(past).percentile(0.05), past.mean(axis=0)
    reference = {"family": "pareto", "rho": rho, "future_scale": 1.2, "future_shift": 20}

    found = row(method, reference=reference, history=8, confidence=0.95, trials=2**17)

    assert found["exceedance"] == pytest.approx(np.mean(future > estimates), abs=0.003)
    for capital in (
        estimates + found["residual_var"],
        estimates * found["percentile_multiplier"],
        means + found["multiplier"] * (estimates - means),
    ):
        assert np.mean(future > capital) == pytest.approx(0.05, abs=0.002)


def test_mean_bias_is_exact_where_it_can_be_and_includes_the_black_swan():
    bayes = row("exp_bayes0", reference={"family": "pareto", "shape": 2, "future_shift": 5}, history=5)
    ranks = np.arange(1, 11)
    multiple = integrate.quad(lambda k: np.prod(ranks / (ranks + k)), 0, np.inf)[0]
    record = row("exp_max_multiplier")

    assert (bayes["mean_bias"], bayes["relative_mean_bias_se"]) == pytest.approx((20, 0))
    assert record["relative_mean_bias"] == pytest.approx(multiple * np.sum(1 / ranks) - 1, abs=0.003)


def test_what_does_not_exist_is_null():
    assert row("lognormal_adjusted")["mean_bias"] is None
    assert row("exp_plugin", reference={"family": "pareto", "shape": 2})["percentile_sd"] is None
    assert row("exp_plugin", reference={"future_scale": 500})["percentile_multiplier"] is None
    assert row("exp_bayes0", reference={"family": "gpd", "shape": -1}, history=200)["delivered_return_period"] is None


def test_chart_tables_agree_with_results():
    tables = engine.run("ersatz", confidence=0.9975, trials=40_000).tables
    results, curve = tables["results"], tables["promise_curve"]
    plug_in = tables["curves"].filter(method="exp_plugin")
    truth = -100 * np.log1p(-plug_in["level"].to_numpy())

    assert curve.filter(level=0.9975)["exceedance"].to_list() == results["exceedance"].to_list()
    assert (curve.height, plug_in.height) == (5 * 8, 27)
    assert plug_in["true_percentile"].to_numpy() == pytest.approx(truth)
    assert plug_in["percentile_p95"].to_numpy() == pytest.approx(truth * stats.gamma.ppf(0.95, 10) / 10, rel=0.02)
    for each in results.rows(named=True):
        bins = tables["histogram"].filter(method=each["method"])
        below = bins.filter(bins["upper"] <= each["true_percentile"])
        assert (bins["share"].sum(), below["share"].sum()) == pytest.approx((1, each["share_below_true"]))


def test_figures_ignore_threads_charts_and_the_other_methods():
    params = {"reference": {"rho": 0.3}, "trials": 30_000}
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(5) as five:
        first, second = (prepare("ersatz", None, params).execute(Job(pool)) for pool in (one, five))

    assert first.to_json() == second.to_json() == engine.run("ersatz", **first.params).to_json()
    assert row("exp_bayes1", **params) == first.tables["results"].row(2, named=True)
    assert list(engine.run("ersatz", charts=False, trials=1).tables) == ["results"]


def test_a_long_run_keeps_only_a_capped_sample(monkeypatch):
    monkeypatch.setattr(trial, "KEPT_HISTORIES", 2**14)
    outcome = trial.run(prepare("ersatz", None, {"methods": ["exp_plugin"], "trials": 2**18}).work, 1, Job())

    assert sum(len(sample.weights) for sample in outcome.samples) == 2**14
    assert outcome.exceedance.replicates * 2**12 == 2**18


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"confidence": 99.5}, "confidence"),
        ({"confidence": 0.5}, "confidence"),
        ({"history": 2}, "history"),
        ({"trials": 10**9 + 1}, "trials"),
        ({"methods": ["guess"]}, "methods"),
        ({"reference": {"family": "normal"}, "methods": ["lognormal_mle"]}, "positive"),
    ],
)
def test_a_bad_param_is_named(params, words):
    with pytest.raises(engine.InputError, match=words):
        engine.run("ersatz", **params)
