"""What the figures are taken to mean, and what is refused."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

import engine
from engine.errors import LimitError
from engine.ersatz.loss_fit import examples
from engine.params import merged, nested

Z = stats.norm.ppf(0.995)
LOSSES = np.random.default_rng(1).exponential(100, 40)
RATES = np.random.default_rng(2).normal(0.005, 0.04, 125)
PRICES = 100 * np.cumprod(1 + RATES)


def run(values, header="loss", **params):
    data = values if isinstance(values, pl.DataFrame) else pl.DataFrame({header: values})
    return engine.run("loss-fit", data, **{"methods": ["normal_mle"], "families": []} | params)


def questions(*args, **params):
    with pytest.raises(engine.InputError) as refusal:
        run(*args, **params)
    return {question.param[0]: question.suggestion for question in refusal.value.questions}


@pytest.mark.parametrize("header", ["Loss", "Claims paid", "INCURRED", "cost", "amount_gbp"])
def test_plain_losses_need_no_question(header):
    assert run(LOSSES, header).tables["series"]["kind"].item() == "loss"


@pytest.mark.parametrize(
    ("values", "header", "asked"),
    [
        (LOSSES, "x", {"kind": "loss"}),
        (LOSSES, "profit and loss", {"kind": "profit"}),
        (LOSSES - 50, "loss", {"kind": "loss"}),
        (np.sort(LOSSES), "loss", {"kind": "loss"}),
        (PRICES, "loss", {"kind": "price", "order": "oldest_first"}),
        (100 * RATES, "return", {"kind": "return", "units": "percent"}),
        (pl.DataFrame({"No. of events": LOSSES, "Net gain": LOSSES / 2}), "", {"column": "Net gain", "kind": "profit"}),
    ],
)
def test_all_doubts_are_asked_at_once_and_the_suggestions_settle_them(values, header, asked):
    assert questions(values, header) == asked
    answers = merged(*(nested((name,), answer) for name, answer in asked.items()))
    assert run(values, header, **answers).tables["series"]["kind"].item() == asked["kind"]


@pytest.mark.parametrize("headers", [("gross", "net"), ("Gross loss", "Net loss"), ("Number of claims", "x")])
def test_no_column_is_suggested_without_evidence(headers):
    assert questions(pl.DataFrame(dict.fromkeys(headers, LOSSES))) == {"column": None}


@pytest.mark.parametrize(
    ("values", "params", "losses", "fall"),
    [
        (RATES, {"kind": "loss"}, RATES[:120].reshape(10, 12).sum(1), None),
        (RATES, {"kind": "profit"}, -RATES[:120].reshape(10, 12).sum(1), None),
        (RATES, {"kind": "return"}, 1 - (1 + RATES[:120]).reshape(10, 12).prod(1), lambda loss: loss),
        (RATES, {"kind": "return", "units": "log"}, -RATES[:120].reshape(10, 12).sum(1), lambda x: 1 - np.exp(-x)),
        (PRICES, {"kind": "price", "order": "oldest_first"}, -np.diff(np.log(PRICES[::12])), lambda x: 1 - np.exp(-x)),
    ],
)
def test_each_kind_is_blocked_in_its_own_way(values, params, losses, fall):
    row = run(values, block=12, **params).tables["percentiles"].row(0, named=True)

    expected = losses.mean() + Z * losses.std()
    assert row["percentile"] == pytest.approx(expected)
    assert row["fall"] == (fall and pytest.approx(fall(expected)))


def test_headlines_name_the_period_and_quote_the_fall_and_no_amount():
    params = {"kind": "price", "methods": ["normal_mle", "t4_mle"], "currency": "GBP", "scale": 1}
    monthly, yearly = (run(examples.share_index(), block=block, **params) for block in (1, 12))

    assert "1-in-200-month fall" in monthly.finding("method_spread").headline
    assert "1-in-200-year fall" in yearly.finding("method_spread").headline
    assert f"{yearly.tables['percentiles']['fall'].max():.0%}" in yearly.finding("method_spread").headline
    assert {finding.amount for finding in yearly.findings} == {None}
    assert "once in 200 observations" in run(LOSSES).finding("short_history").headline


@pytest.mark.parametrize(
    ("values", "params", "word"),
    [
        (np.zeros(9), {"methods": None}, "constant"),
        (np.tile([1.0, 2], 10), {"block": 2}, "constant"),
        (1.01 ** np.arange(30), {"kind": "price", "order": "oldest_first"}, "constant"),
        (LOSSES[:4], {}, "at least 5"),
        (LOSSES, {"block": 12}, "at least 5"),
        (np.r_[LOSSES, 0], {"methods": None}, "zero"),
        (np.r_[LOSSES, 0], {"methods": ["gamma_mle"]}, "positive"),
        (RATES, {"kind": "return", "families": ["weibull"]}, "positive"),
        (LOSSES, {"window": 40}, "window"),
        (LOSSES, {"starts": [36]}, "starts"),
        (LOSSES, {"trials": 98}, "trials"),
    ],
)
def test_a_refusal_names_its_cause(values, params, word):
    with pytest.raises(engine.InputError, match=word):
        run(values, **params)


def test_a_backtest_that_would_take_too_long_is_refused():
    with pytest.raises(LimitError, match="limit is 10"):
        run(examples.large_claims(100_000), methods=["model_average"], window=50_000)


def test_the_defaults_are_what_the_signs_allow():
    signed = run(RATES, kind="return", methods=None, families=None, trials=99).tables

    assert signed["percentiles"]["method"][0] == "normal_mle"
    assert "exp_plugin" not in signed["percentiles"]["method"]
    assert signed["fit_tests"]["family"].to_list() == ["normal", "logistic", "t4"]


def test_blocks_with_no_name_of_their_own_are_said_in_words():
    result = engine.run("loss-fit", examples.share_index(360), kind="price", block=5, families=[])

    assert result.finding("short_history").headline.startswith("72 periods of five months")
