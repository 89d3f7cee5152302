"""The study's figures against closed forms, scipy and pandas, and the grades that follow."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import engine
from engine.ersatz.loss_fit import backtest, examples, rules
from engine.ersatz.loss_fit.coverage import coverage
from engine.ersatz.references import Reference
from tests.engine.ersatz.loss_fit import plain

# The mean and maximum of the ten losses in Jarvis, Sharpe & Smith (2017).
TEN = np.array([20.0, 293, 31, 150, 45, 200, 12, 99, 70, 80])
CALM = 10 + np.sin(2.0 * np.arange(1050))


def run(values, **params):
    data = values if isinstance(values, pl.DataFrame) else pl.DataFrame({"loss": values})
    return engine.run("loss-fit", data, **{"kind": "loss", "methods": ["normal_mle"], "families": []} | params)


def test_the_published_ten_losses_give_530_to_803():
    result = run(TEN, methods=["exp_plugin", "exp_max_multiplier", "empirical"], currency="GBP", scale=1000)

    spread = result.finding("method_spread")
    assert (spread.status, spread.amount) == ("red", pytest.approx(273_000, abs=500))
    assert "from £530k to £803k" in spread.headline


def test_a_spread_needs_two_methods_and_positive_estimates():
    assert run(TEN, methods=["exp_plugin", "empirical"]).finding("method_spread").status == "info"
    assert run(TEN - 1000, methods=["normal_mle", "t4_mle"]).finding("method_spread").status == "info"
    assert run(TEN - 1000).finding("start_date").status == "info"


@pytest.mark.parametrize(("count", "status"), [(199, "red"), (200, "amber"), (999, "amber"), (1000, "green")])
def test_a_history_is_graded_by_the_extremes_that_it_can_expect(count, status):
    assert run(CALM[:count]).finding("short_history").status == status


@pytest.mark.parametrize(("p_value", "status"), [(0.05, "green"), (0.049, "amber"), (0.011, "amber"), (0.01, "red")])
def test_the_marks_of_a_test_of_fit(p_value, status):
    assert rules.grade_fit(rules.FIT, p_value) == status


def test_fits_agree_with_scipy_and_a_red_gives_the_gap():
    claims = examples.large_claims(600)
    result = run(claims, methods=["gamma_mle"], families=["gamma", "normal"], trials=99)

    losses, row = claims.to_series().to_numpy(), result.tables["fit_tests"].row(0, named=True)
    fitted = stats.gamma(*stats.gamma.fit(losses, floc=0))
    assert row["log_likelihood"] == pytest.approx(fitted.logpdf(losses).sum())
    assert row["ks"] == pytest.approx(stats.kstest(losses, fitted.cdf).statistic, rel=1e-5)
    finding = result.finding("fit_gamma")
    assert (finding.status, finding.for_comparison, finding.open_to_noise) == ("red", False, True)
    assert f"{np.sort(losses)[596] - fitted.ppf(0.995):.3g}" in finding.detail
    assert result.finding("fit_normal").for_comparison


@pytest.mark.parametrize("families", [[], None])
def test_each_world_is_the_fit_of_its_method(families):
    methods = run(examples.annual_losses()).tables["worlds"]["method"].to_list()
    tables = run(examples.annual_losses(), methods=methods, families=families, trials=99).tables

    estimates = dict(tables["percentiles"].select("method", "percentile").iter_rows())
    assert len(estimates) == 8
    for row in tables["worlds"].iter_rows(named=True):
        world = Reference(**{key: row[key] for key in ("family", "mean", "sd", "shape")})
        assert world.true_percentiles(np.array([0.005]))[0] == pytest.approx(estimates[row["method"]])
        assert row["ruled_out"] == (families is None and row["p_value"] < 0.05)
    assert tables["worlds"]["p_value"].is_sorted(descending=True)


@pytest.mark.parametrize(("shape", "count"), [(-0.7, 60), (-0.2, 200), (0, 25), (0.4, 100), (0.9, 40), (1.8, 80)])
def test_the_tail_interval_is_the_profile_likelihoods(shape, count):
    excesses = stats.genpareto.rvs(shape, size=count, random_state=3)
    result = run(np.r_[np.linspace(1, 10, 9 * count), 10 + excesses])

    row = result.tables["tail"].row(0, named=True)
    assert (row["threshold"], row["excesses"]) == (10, count)
    expected = plain.tail_interval(excesses, 10, 0.05)
    assert [row["percentile"], row["lower"], row["upper"]] == pytest.approx(expected, rel=1e-4)
    if shape > 1:
        assert (row["shape"], row["expected_shortfall"], result.finding("tail_interval").status) == (1, None, "red")
    elif shape < 0.5:
        tail = stats.genpareto(row["shape"], 10, row["scale"])
        assert row["expected_shortfall"] == pytest.approx(tail.expect(lb=row["percentile"], conditional=True), rel=1e-5)


@pytest.mark.parametrize(("count", "confidence", "word"), [(190, 0.995, "at least 20"), (200, 0.9, "threshold")])
def test_a_tail_that_cannot_be_fitted_says_why(count, confidence, word):
    result = run(CALM[:count], confidence=confidence)

    assert result.tables["tail"].is_empty()
    assert word in result.finding("tail_interval").headline
    assert not result.finding("tail_interval").tested


@pytest.mark.parametrize(("block", "starts"), [(1, [0, 10, 21]), (4, [0, 1, 2, 3])])
def test_starts_are_dropped_before_blocking(block, starts):
    losses = np.random.default_rng(4).exponential(size=106)
    table = run(losses, block=block, methods=["exp_plugin"]).tables["start_dates"]

    assert table["start"].to_list() == starts
    for start, count, percentile in table.select("start", "observations", "percentile").iter_rows():
        assert count == (106 - start) // block
        assert percentile == pytest.approx(losses[start : start + count * block].sum() / count * np.log(200))


def test_a_long_history_is_thinned_but_keeps_its_tail():
    claims = examples.large_claims(5000)
    observed = run(claims).tables["observed"]

    assert 400 < observed.height <= 500
    assert observed["loss"].tail(250).to_list() == claims.to_series().sort().tail(250).to_list()
    assert observed["level"].gather([0, -2, -1]).to_list() == [1 / 5000, 4999 / 5000, 1]


def test_forecasts_are_those_of_a_pandas_rolling_window_in_any_chunks(monkeypatch):
    monkeypatch.setattr(backtest, "CHUNK_LOSSES", 700)
    losses = pd.Series(np.random.default_rng(5).standard_t(3, 400))
    result = run(losses.to_numpy(), window=50, confidence=0.95)

    window = losses.rolling(50)
    forecasts = (window.mean() + stats.norm.ppf(0.95) * window.std(ddof=0)).shift()[50:]
    breaches = int((losses[50:] > forecasts).sum())
    assert result.tables["backtest_path"]["forecast"].to_numpy() == pytest.approx(forecasts.to_numpy())
    assert result.tables["backtest"]["exceptions"].item() == breaches
    assert result.tables["power"]["chance_this_clean"].to_numpy() == pytest.approx(
        stats.binom.cdf(breaches, 350, 0.05 * np.array([2, 3, 5, 10]))
    )
    assert result.tables["backtest_curve"]["most_green"][-1] == stats.binom.ppf(0.95, 350, 0.05) - 1
    assert "backtest_path" not in result.shared_tables


def test_coverage_tests_agree_with_scipys_likelihood_ratios():
    breached = np.random.default_rng(6).random(300) < 0.1
    found = coverage(breached, 0.05)

    count = stats.power_divergence([breached.sum(), (~breached).sum()], [15, 285], lambda_=0)
    runs = stats.chi2_contingency(pd.crosstab(breached[:-1], breached[1:]), correction=False, lambda_=0)
    assert (found.kupiec_lr, found.kupiec_p) == pytest.approx(tuple(count))
    assert (found.independence_lr, found.independence_p) == pytest.approx(runs[:2])
    assert found.coverage_p == pytest.approx(stats.chi2.sf(count[0] + runs[0], 2))


@pytest.mark.parametrize(
    ("count", "spikes", "status", "said"),
    [
        (60, [], "info", "ten times too often would look this clean 60 times in 100"),
        (1050, [], "green", "three times too often"),
        (1050, [500, 501, 502, 503], "amber", "bunches"),
        (1050, range(100, 1000, 90), "amber", "ten times in 1,000 observations, against 5 expected"),
        (1050, range(60, 1050, 55), "red", "18 times"),
    ],
)
def test_a_backtest_is_graded_and_says_what_it_is_worth(count, spikes, status, said):
    losses = CALM[:count].copy()
    losses[list(spikes)] = 20 * 2.0 ** np.arange(len(spikes))
    finding = run(losses, window=50).finding("backtest_normal_mle")

    assert finding.status == status
    assert said in f"{finding.headline} {finding.detail}"
    assert "would look this clean" in (finding.headline if status == "info" else finding.detail)


def test_a_firms_own_method_is_fitted_and_backtested():
    def double_the_record(history, level):
        return 2 * history.max()

    tables = run(TEN, methods=[double_the_record], window=5).tables

    assert tables["percentiles"].select("method", "percentile").row(0) == ("double_the_record", 586)
    assert tables["backtest_path"]["forecast"].to_list() == [586, 586, 400, 400, 400]


def test_no_method_is_called_ours_unless_the_user_named_one():
    result = engine.run("loss-fit", examples.annual_losses(), families=["exponential", "lognormal"], window=5)

    words = [finding.headline for finding in result.findings]
    words += [chart.model_dump_json() for chart in result.charts]
    assert not re.search(r"in use|\bour\b|we assume", " ".join(words), re.IGNORECASE)
    assert "No method was named" in result.finding("method_spread").detail
    assert result.finding("fit_exponential").for_comparison
    assert result.charts[0].panels[0].y.categories == ("Highest", "Middle", "Lowest")
    assert len(result.charts[-1].panels[0].y.categories) == result.tables["percentiles"].height


def test_a_test_that_every_curve_fails_counts_though_no_method_is_in_use():
    result = engine.run("loss-fit", examples.large_claims(600), families=["gamma", "normal"], trials=99)

    assert [finding.is_weakness for finding in result.findings if finding.id.startswith("fit_")] == [True, False]
