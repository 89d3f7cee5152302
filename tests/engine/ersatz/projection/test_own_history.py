"""The model calibrated to a file, against statsmodels."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.arima_process import arma2ma
from statsmodels.tsa.stattools import adfuller

import engine
from engine.ersatz.projection.examples import inflation_history

HISTORY = inflation_history(40)
LOGS = np.log1p(HISTORY["inflation"].to_numpy())


def run(data, **params):
    return engine.run("projection", data, trials=4000, **params)


def test_the_calibration_and_fan_are_those_of_statsmodels():
    peer = AutoReg(LOGS, 1).fit()
    (c, a), sd = peer.params, np.sqrt(peer.sigma2 * 39 / 37)
    responses = arma2ma([1, -a], [1], 7)

    tables = run(HISTORY, horizons=[7], tail="upper").tables

    fitted, (rate, index) = tables["fitted"].row(0, named=True), tables["fan"].rows(named=True)
    assert [fitted[name] for name in ("mean", "persistence", "sd")] == pytest.approx([c / (1 - a), a, sd])
    assert fitted["reversion_t"] == pytest.approx(adfuller(LOGS, maxlag=0, autolag=None, result_object=False)[0])
    assert rate["lower"] == pytest.approx(stats.norm.ppf(0.01, peer.forecast(7)[-1], sd * np.linalg.norm(responses)))
    index_sd = sd * np.linalg.norm(responses.cumsum())
    assert index["percentile"] == pytest.approx(stats.norm.ppf(0.99, peer.forecast(7).sum(), index_sd))
    assert index["widened"] > index["upper"]
    assert set(tables["coverage"]["history"]) == {40}


def test_reversion_is_judged_at_the_files_own_length_whatever_the_histories():
    long = run(inflation_history(80, persistence=0.2), histories=[10])
    walk = run(inflation_history(12, persistence=1, seed=3))

    assert long.tables["fitted"]["critical_t"][0] == pytest.approx(-2.90, abs=0.12)  # MacKinnon (2010)
    assert long.tables["random_walk"]["history"].to_list() == [10]
    assert (long.findings[1].status, walk.findings[1].status) == ("green", "amber")
    assert walk.findings[1].headline.startswith("These 12 years cannot show that inflation returns")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (HISTORY.head(4), "at least 5"),
        (HISTORY.head(1), "at least 5"),
        (HISTORY.with_columns(inflation=0.02), "constant"),
        (HISTORY.with_columns(inflation=0.001 * 1.1 ** (pl.col("year") - 1987)), "explosive"),
        (
            HISTORY.head(8)
            .with_columns(inflation=0.02 * (-0.5) ** (pl.col("year") - 1987))
            .pipe(lambda frame: frame.with_columns(pl.col("inflation").exp() - 1)),
            "no variation",
        ),
        (HISTORY.rename({"year": "month"}).with_columns(pl.col("inflation") * 100), "a month apart.*one row a year"),
        (HISTORY.filter(pl.col("year") != 2000), "gap"),
        (pl.concat([HISTORY, HISTORY.tail(1)]), "repeated"),
        (inflation_history(1001), "limit"),
    ],
)
def test_a_history_that_cannot_be_modelled_is_refused(data, message):
    with pytest.raises(engine.InputError, match=message) as refusal:
        run(data)

    assert not refusal.value.questions
