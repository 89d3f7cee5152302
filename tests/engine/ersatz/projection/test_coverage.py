"""The simulated figures, against whole paths, published values and their own standard errors."""

import tracemalloc

import numpy as np
import pytest
from statsmodels.tsa.adfvalues import mackinnoncrit

import engine
from tests.engine.ersatz.projection.plain import count_breaches

PATHS = 2**18


def coverage(**params):
    rows = engine.run("projection", **params).tables["coverage"].rows(named=True)
    return {(row["history"], row["horizon"], row["measure"]): row for row in rows}


@pytest.mark.parametrize(
    ("persistence", "shift", "tail"),
    [(0.58, 0, "lower"), (0.9, -0.02, "lower"), (-0.5, 0.01, "upper"), (0, 0.01, "lower")],
)
def test_exceedances_agree_with_a_count_of_breaches_on_whole_paths(persistence, shift, tail):
    side = 1 if tail == "upper" else -1
    counted = count_breaches(PATHS, [5, 20], [1, 12], persistence=persistence, shift=shift, side=side)

    rows = coverage(histories=[5, 20], horizons=[1, 12], persistence=persistence, mean_shift=shift, tail=tail)

    assert rows.keys() == counted.keys()
    for key, row in rows.items():
        noise = np.hypot(row["exceedance_se"], np.sqrt(row["exceedance"] * (1 - row["exceedance"]) / PATHS))
        assert row["exceedance"] == pytest.approx(counted[key], abs=4.5 * noise)


@pytest.mark.parametrize("shift", [0, -0.03])
def test_the_sd_factor_brings_a_count_of_breaches_to_the_promise(shift):
    row = coverage(histories=[10], horizons=[20], mean_shift=shift, trials=400_000)[10, 20, "index"]

    counted = count_breaches(PATHS, [10], [20], shift=shift, factor=row["sd_factor"])

    assert counted[10, 20, "index"] == pytest.approx(0.01, rel=0.12)


def test_ten_years_give_the_published_exceedance_a_year_ahead():
    # Jarvis, Sharpe and Smith (2017) report 4% to 5%.
    assert 0.04 < coverage(histories=[10], horizons=[1])[10, 1, "rate"]["exceedance"] < 0.05


def test_without_a_shift_the_side_mean_and_sd_do_not_matter():
    assert coverage(trials=2000, tail="upper", mean=-0.1, sd=0.3) == coverage(trials=2000)


def test_a_shifted_run_also_gives_the_exceedance_without_the_shift():
    shifted, plain = (coverage(trials=2000, mean_shift=shift)[50, 20, "index"] for shift in (-0.01, 0))

    assert shifted["exceedance"] > shifted["exceedance_unshifted"] == plain["exceedance"]


def test_standard_errors_are_honest_over_many_seeds():
    runs = [engine.run("projection", histories=[12, 50], horizons=[10], trials=4000, seed=s).tables for s in range(150)]

    def column(table, name):
        return np.array([run[table][name].to_numpy() for run in runs])

    # MacKinnon's (2010) Dickey-Fuller 5% point, for 49 pairs.
    misses = abs(column("random_walk", "critical_t")[:, 1] - mackinnoncrit(regression="c", nobs=49)[1])
    assert 0.89 < (misses < 1.96 * column("random_walk", "critical_t_se")[:, 1]).mean() < 0.995
    for table, names in {
        "coverage": ("exceedance", "sd_factor"),
        "calibration": ("mean_persistence",),
        "random_walk": ("mean_persistence", "share_significant"),
    }.items():
        for name in names:
            values, errors = column(table, name), column(table, f"{name}_se")
            covered = (abs(values - values.mean(axis=0)) < 1.96 * errors).mean(axis=0)
            assert covered.min() > 0.88, name
            assert errors.mean(axis=0) == pytest.approx(values.std(axis=0), rel=0.2), name


def test_memory_does_not_grow_with_trials():
    def peak(trials):
        tracemalloc.start()
        engine.run("projection", histories=[5], horizons=[1], trials=trials)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    # One float for each further history would be 32 MB.
    assert peak(6_200_000) < peak(2_200_000) + 8e6


@pytest.mark.parametrize(
    "params",
    [
        {"histories": [5], "horizons": [100], "persistence": 0.999999999},
        {"histories": [5, 1000], "horizons": [1], "persistence": -0.999999999},
        {"mean": 0.49, "sd": 0.49, "horizons": [100], "persistence": 0.99},
        {"sd": 1e-320, "mean_shift": 0.49},
        {"sd": 1e-9, "mean_shift": -0.49},
        {"confidence": 1 - 1e-9},
        {"confidence": 0.5000001, "mean_shift": 0.05},
    ],
)
def test_extreme_settings_give_chances_and_readable_words(params):
    result = engine.run("projection", trials=1, **params)

    assert result.tables["coverage"]["exceedance"].is_between(0, 1).all(ignore_nulls=False)
    assert "the bound" in result.findings[0].detail
    assert "NaN" not in result.to_json()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"mean": 4.7}, "mean: .*fraction"),
        ({"sd": 0.5}, "sd: .*fraction"),
        ({"mean_shift": -1}, "mean_shift: .*fraction"),
        ({"persistence": 1}, "persistence"),
        ({"histories": [4]}, "histories"),
        ({"horizons": []}, "horizons"),
        ({"tail": "both"}, "tail"),
    ],
)
def test_a_bad_value_names_its_key(params, message):
    with pytest.raises(engine.InputError, match=message):
        engine.run("projection", **params)


def test_the_headline_tells_the_worst_row_and_its_side():
    promise, reversion = engine.run("projection").findings
    upper = engine.run("projection", tail="upper", histories=[1000], horizons=[1], trials=1).findings[0]

    assert (promise.status, reversion.status, upper.status) == ("red", "info", "green")
    assert "20 years ahead from ten years of data end below the 1-in-100 lower bound 1 time in 5" in promise.headline
    assert "above the 1-in-100 upper bound" in upper.headline


def test_a_steep_fan_is_drawn_in_multiples_on_a_log_scale():
    result = engine.run("projection", horizons=[100], persistence=0.99, trials=1)
    fan = next(chart for chart in result.charts if chart.id == "fan_index")

    assert fan.panels[0].y.log
    assert "over a million times as high" in fan.title
