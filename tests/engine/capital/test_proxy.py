import json
import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

import engine
from engine.capital import examples
from engine.charts import MOST_POINTS
from tests.engine.capital import plain

LOSSES = {"convention": "loss", "scr": 1000}
WITH_FACTORS = LOSSES | examples.SCENARIO_PARAMS
SOUND, FLAWED = examples.out_of_sample(), examples.out_of_sample(understates_tail=True)


def with_errors(error, proxy=None, **columns):
    """Scenarios with exactly these errors."""
    proxy = np.linspace(-400, 1300, 200) if proxy is None else np.asarray(proxy, dtype=float)
    names = [f"S{index}" for index in range(len(proxy))]
    error = error(proxy) if callable(error) else error
    return pl.DataFrame({"scenario": names, "heavy": proxy - error, "proxy": proxy, **columns})


def wobble(size, count=200):
    return size * (-1.0) ** np.arange(count)


def statuses(data, **params):
    return {finding.id: finding.status for finding in engine.run("proxy", data, **LOSSES | params).findings}


def asked(data, **params):
    with pytest.raises(engine.InputError) as refusal:
        engine.run("proxy", data, **params)
    return {question.param[0]: question.suggestion for question in refusal.value.questions}


def test_every_figure_equals_scipys_and_statsmodels(tmp_path):
    FLAWED.write_csv(path := tmp_path / "test.csv")
    peer, tables = plain.proxy(path, **WITH_FACTORS), engine.run("proxy", path, **WITH_FACTORS).tables

    for row in tables["fit"].to_dicts():
        assert {name: row[name] for name in peer["fit"]["all"]} == pytest.approx(peer["fit"][row["region"]])
    trend = peer["trend"]
    assert tables["trend"].row(0)[1:4] == pytest.approx((trend.params.proxy, trend.bse.proxy, trend.pvalues.proxy))
    assert tables["scr_error"].row(0)[1:] == pytest.approx(peer["scr_error"])
    assert tables["sample_size"]["required"].to_list() == peer["sample_size"]
    assert dict(tables["power"].rows()) == pytest.approx(peer["power"])
    assert tables["ranking"]["value"].to_list() == pytest.approx(peer["ranking"])
    assert tables["drivers"]["term"].to_list() == sorted(peer["drivers"], key=lambda term: -peer["drivers"][term][2])
    for term, r2, p_value, _ in tables["drivers"].rows():
        assert (r2, p_value) == pytest.approx(peer["drivers"][term][:2], abs=1e-8)
    for column in ("flag", "direction", "region"):
        assert tables["scatter"][column].to_list() == peer["scatter"][column].to_list()


def test_a_missing_cross_term_fails_capital_and_leaves_monitoring_green():
    result = engine.run("proxy", FLAWED, **WITH_FACTORS, currency="GBP", scale=1000)

    assert (result.findings[0].id, result.findings[0].status) == ("scr_error", "red")
    assert result.findings[0].amount == pytest.approx(1000 * result.tables["scr_error"]["scr_error"][0])
    assert {finding.status for finding in result.findings if finding.use != "capital"} == {"green"}
    assert "interest rate and lapse moving together" in result.finding("error_driver").headline


def test_a_fault_in_everyday_movements_alone_bears_on_monitoring():
    result = engine.run("proxy", with_errors(lambda proxy: 60.0 * (abs(proxy) < 250) + wobble(30)), **LOSSES)

    assert result.finding("origin_fit").status == result.finding("tolerance").status == "red"
    assert result.finding("tolerance").use == "monitoring"
    assert result.finding("capital_fit").status == "green"


def test_a_sound_proxy_is_green_and_says_what_that_is_worth():
    result = engine.run("proxy", SOUND, **WITH_FACTORS)

    assert {finding.status for finding in result.findings} == {"green", "info"}
    assert result.finding("power").headline in result.finding("capital_fit").detail
    assert engine.run("proxy", SOUND, **result.params).to_json() == result.to_json()


@pytest.mark.parametrize(
    ("bias", "scatter", "status"), [(5, 1, "green"), (19, 20, "amber"), (25, 200, "amber"), (25, 10, "red")]
)
def test_a_bias_is_red_only_if_both_real_and_material(bias, scatter, status):
    assert statuses(with_errors(bias + wobble(scatter)))["capital_fit"] == status


def test_tolerances_and_pass_marks_move_the_lights():
    data = engine.read("proxy", with_errors(25 + wobble(10)))

    assert statuses(data)["scr_error"] == "red"
    assert statuses(data, materiality=0.04)["scr_error"] == "green"
    assert statuses(data, pass_marks={"bias": {"significance": 0}})["bias"] == "amber"


@pytest.mark.parametrize(("breaches", "status"), [(20, "green"), (21, "amber"), (30, "amber"), (31, "red")])
def test_tolerance_follows_the_binomial(breaches, status):
    assert stats.binom.sf(30, 200, 0.1) < 0.01 < stats.binom.sf(29, 200, 0.1)
    # An error of exactly the tolerance is inside it.
    errors = np.where(np.arange(200) < breaches, 51, 50)

    assert statuses(with_errors(errors), coverage=0.9)["tolerance"] == status


def test_the_heavy_models_noise_is_not_blamed_on_the_proxy():
    noisy = with_errors(wobble(60), heavy_se=np.full(200, 59.0))
    result = engine.run("proxy", noisy, **LOSSES)

    chi2 = 200 * (60 / 59) ** 2
    assert result.tables["noise"].row(0)[2:] == pytest.approx((chi2, stats.chi2.sf(chi2, 200), math.sqrt(119)))
    assert (result.finding("noise").status, result.finding("tolerance").status) == ("green", "amber")
    assert statuses(noisy.with_columns(heavy_se=55.0))["noise"] == "amber"
    assert statuses(noisy.with_columns(heavy_se=0.0))["noise"] == statuses(noisy.drop("heavy_se"))["tolerance"] == "red"


@pytest.mark.parametrize(
    ("row", "error", "status"),
    [(-1, -101, "red"), (-1, -99, "amber"), (-1, 300, "amber"), (50, -300, "amber"), (-1, -49, "green")],
)
def test_an_outlier_is_red_only_if_it_hides_a_severe_loss(row, error, status):
    errors = wobble(2)
    errors[row] = error

    assert statuses(with_errors(errors))["outliers"] == status


@pytest.mark.parametrize(("scatter", "status"), [(19, "green"), (25, "amber"), (60, "red")])
def test_close_losses_may_swap_places(scatter, status):
    assert statuses(with_errors(wobble(scatter), np.linspace(750, 1250, 200)), base=0)["ranking"] == status


@pytest.mark.parametrize(
    ("coverage", "breaches", "required"),
    [(0.95, 1, [59, 93]), (0.95, 2, [59, 124]), (0.99, 0, [299, 299]), (0.995, 0, [598, 598])],
)
def test_sample_sizes_are_wilks_and_the_binomials(coverage, breaches, required):
    result = engine.run("proxy", with_errors(60.0 * (np.arange(200) < breaches)), **LOSSES, coverage=coverage)

    assert result.tables["sample_size"]["required"].to_list() == [*required, 10]
    assert result.finding("enough_scenarios").status == ("green" if coverage == 0.95 else "red")


def test_a_region_with_few_scenarios_is_not_tested():
    result = engine.run("proxy", with_errors(wobble(3, 60), np.linspace(-200, 200, 60)), **LOSSES)

    for name in ("scr_error", "capital_fit"):
        assert (result.finding(name).status, result.finding(name).tested) == ("amber", False)
    assert result.tables["power"]["region"].to_list() == ["all", "origin"]


def test_other_bases_give_the_same_losses():
    own_funds = FLAWED.with_columns(heavy=2500 - pl.col("heavy"), proxy=1000 * pl.col("proxy"))
    basis = {"convention": "own_funds", "scr": 1000, "base": 2500, "proxy_scale": -0.001, "proxy_base": 0}

    restated, original = engine.run("proxy", own_funds, **basis), engine.run("proxy", FLAWED, **LOSSES)

    assert restated.tables["ranking"].equals(original.tables["ranking"])
    assert restated.tables["scr_error"].row(0) == pytest.approx(original.tables["scr_error"].row(0))


def test_an_exact_proxy_in_other_units_has_no_error():
    exact = SOUND.with_columns(proxy=1000 * pl.col("heavy"))

    tables = engine.run("proxy", exact, **WITH_FACTORS, proxy_scale=0.001).tables

    assert set(tables["scatter"]["direction"]) == {"exact"}
    assert {*tables["fit"]["bias_p"], *tables["trend"]["p_value"], *tables["drivers"]["p_value"]} == {1}


def test_what_can_be_asked_at_once_is():
    levels = SOUND.with_columns(heavy=5000 - pl.col("heavy"), proxy=1000 * (pl.col("proxy") - 5000))

    assert asked(SOUND) == {"convention": None, "scr": None}
    assert asked(levels) == {"convention": None, "scr": None, "base": None, "proxy_scale": -0.001}


def test_mismatched_bases_are_asked_about():
    level_and_change = SOUND.with_columns(heavy=2500 - pl.col("heavy"), proxy=-pl.col("proxy"))

    assert list(asked(SOUND, convention="own_funds", scr=1000)) == ["base"]
    assert list(asked(SOUND.with_columns(pl.col("heavy", "proxy") + 3000), **LOSSES)) == ["base"]
    assert (
        list(asked(SOUND, convention="loss", scr=1e6))
        == list(asked(SOUND, convention="loss", scr=1))
        == ["scr", "base"]
    )
    assert asked(level_and_change, convention="own_funds", scr=1000, base=2500) == {"proxy_base": 0}


def spoilt(column, value):
    return SOUND.with_columns(SOUND[column].cast(pl.String).scatter(17, value))


@pytest.mark.parametrize(
    ("data", "params", "named"),
    [
        (spoilt("heavy", None), {}, "S0018"),
        (spoilt("proxy", "failed"), {}, "S0018"),
        (spoilt("lapse", None), {"factors": ["lapse"]}, "S0018"),
        (spoilt("scenario", "S0001"), {}, "S0001"),
        (SOUND.with_columns(heavy_se=-1.0), {}, "negative"),
        (SOUND.head(9), {}, "at least 10"),
        (SOUND, {"factors": ["gold"]}, "gold"),
        (SOUND, {"proxy_scale": 0}, "proxy_scale"),
        (SOUND, {"scr": 1e-200}, "scr"),
    ],
)
def test_bad_input_is_named(data, params, named):
    with pytest.raises(engine.InputError, match=named):
        engine.run("proxy", data, **LOSSES | params)


def test_usual_headers_are_understood_and_other_columns_ignored():
    renamed = spoilt("lapse", "n/k").rename({"scenario": "Sim", "heavy": "Full Model", "proxy": "LSMC value"})

    assert statuses(renamed) == statuses(SOUND.drop("scenario")) == statuses(SOUND)


@pytest.mark.parametrize("proxy", [[1000] * 12, [1000] * 11 + [900], [0] * 11 + [1000], range(0, 1200, 100)])
@pytest.mark.parametrize("error", [0, 7, wobble(30, 12)])
def test_degenerate_files_give_nulls_and_verdicts(proxy, error):
    data = with_errors(error, proxy, flat=[1.1] * 12, switch=[0, 1] * 6)

    result = engine.run("proxy", data, **LOSSES, base=0, proxy_scale=1, factors=["flat", "switch"])

    assert len(json.loads(result.to_json())["findings"]) == 12
    assert result.tables["drivers"].filter(term="flat")["r2"].item() is None


def test_a_large_file_keeps_every_row_while_charts_and_packs_keep_the_extremes():
    result = engine.run("proxy", examples.out_of_sample(20_000), **LOSSES)
    whole, shared = result.tables["scatter"], result.shared().tables["scatter"]

    assert (whole.height, shared.height <= MOST_POINTS) == (20_000, True)
    assert (shared["error"].min(), shared["error"].max()) == (whole["error"].min(), whole["error"].max())


def test_own_funds_are_found_by_their_usual_short_name():
    data = with_errors(wobble(1))

    assert statuses(data.rename({"heavy": "Full model OF (£m)", "proxy": "LSMC OF (£m)"})) == statuses(data)
