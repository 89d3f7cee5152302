import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats

import engine
from engine.capital import examples
from engine.errors import LimitError
from tests.engine.capital import plain

MARKET, SETTINGS = examples.market_history(240, df=3), examples.HISTORY_PARAMS
QUICK = {"flip": [], "trials": 200}


def history(days=None, **factors):
    size = len(next(iter(factors.values())))
    dates = [date(2000, 1, 3) + timedelta(int(day)) for day in (7 * np.arange(size) if days is None else days)]
    return pl.DataFrame({"date": dates, **{name: np.asarray(values, dtype=float) for name, values in factors.items()}})


def normals(size, rho=0.5, seed=1):
    a, noise = np.random.default_rng(seed).standard_normal((2, size))
    return {"a": a, "b": rho * a + np.sqrt(1 - rho**2) * noise}


def run(data, **params):
    return engine.run("dependence", data, **QUICK | params)


def test_every_figure_equals_the_plain_scripts(tmp_path):
    MARKET.sample(fraction=1, shuffle=True, seed=1).write_csv(path := tmp_path / "market.csv")
    peer, tables = plain.dependence(path, **SETTINGS, trials=1000), run(path, **SETTINGS, trials=20_000).tables
    fits, curve = tables["fits"], tables["tail_curve"]

    for row in tables["pairs"].to_dicts():
        for measure in ("spearman", "kendall", "arachnitude"):
            assert row[measure] == pytest.approx(peer[measure].loc[row["factor_1"], row["factor_2"]])
    assert fits.filter(method="mpl")["rho"].to_list() == pytest.approx([peer["gaussian_rho"], peer["t"][0]], abs=1e-4)
    assert fits["df"][3:6].to_list() == pytest.approx([*peer["df_at_inverted_rho"], peer["t"][1]], rel=2e-3)
    assert curve["joint_count"].to_list() == peer["joint_count"].ravel().tolist()
    assert curve["p_value"].to_list() == pytest.approx(peer["p_value"].ravel(), abs=4.5 * 0.5 / 1000**0.5)
    for column in ("gaussian_probability", "t_probability", "matching_rho"):
        assert tables["joint_exceedance"][column].to_list() == pytest.approx(peer[column], rel=2e-3)
    assert tables["spearman_rolling"]["spearman"].to_list() == pytest.approx(peer["rolling"])
    assert tables["spearman_from_start"]["spearman"].to_list() == pytest.approx(peer["from_start"])
    assert tables["correlation_matrix"]["repaired"].to_list() == pytest.approx(peer["repaired"][np.triu_indices(4, 1)])


def test_a_newcomer_answers_once_and_gets_charts():
    with pytest.raises(engine.InputError) as refusal:
        engine.run("dependence", MARKET)
    flip, *transforms = refusal.value.questions
    answers = {"flip": flip.suggestion, "transform": {asked.param[1]: asked.suggestion for asked in transforms}}

    result = engine.run("dependence", MARKET, **answers)

    assert answers == {"flip": ["equity", "property"], "transform": SETTINGS["transform"]}
    assert [chart.id for chart in result.charts] == [
        "tail_curve",
        "ranks",
        "all_pairs",
        "through_time",
        "joint_exceedance",
        "matrix",
    ]
    assert result.finding("tail_fit").headline.startswith("Equity fell and credit spread rose sharply together in")
    assert "months" in result.finding("tail_fit").headline
    assert "the model" not in " ".join(finding.headline for finding in result.findings)
    assert engine.run("dependence", MARKET, **result.params).to_json() == result.to_json()


def test_what_ifs_on_data_already_read_equal_fresh_runs():
    data = engine.read("dependence", MARKET, **SETTINGS)

    for change in ({"rho": 0.2}, {"rho": 0.6}, {"reference": "t"}, {"reference": "t", "df": 9}, {"end": "2020-01-01"}):
        assert run(data, **SETTINGS, **change).to_json() == run(MARKET, **SETTINGS, **change).to_json()


def test_clustering_fails_a_gaussian_model_and_sets_no_light_against_a_t():
    clustered = examples.market_history(1500, rho=0.3, df=2)

    gaussian = run(clustered, **SETTINGS, rho=0.3, tail_level=0.97, trials=1000)
    t = run(clustered, **SETTINGS, rho=0.3, tail_level=0.97, reference="t", df=2)

    assert [gaussian.finding(name).status for name in ("tail_fit", "copula_choice")] == ["red", "red"]
    assert [t.finding(name).status for name in ("tail_fit", "copula_choice")] == ["green", "info"]


def test_a_green_says_what_it_would_have_caught():
    result = run(history(**normals(216)), rho=0.5, levels=[0.8], trials=5000)
    power, tested = result.tables["power"].row(0, named=True), result.tables["tail_curve"].row(1, named=True)
    caught = stats.binom.sf(power["critical_count"] - 1, 21, power["detectable_ratio"] * tested["gaussian"])

    assert (tested["level"], tested["tail_count"], result.finding("tail_fit").status) == (0.9, 21, "green")
    assert caught == pytest.approx(0.8)
    assert result.finding("power").headline in result.finding("tail_fit").detail
    assert result.tables["tail_match"]["matching_rho"][0] == pytest.approx(
        plain.matching_rho(0.9, 0.1 * tested["empirical"])
    )


def test_a_short_history_is_never_green():
    finding = run(history(**normals(60)), rho=0.9).finding("tail_fit")

    assert finding.status == "amber"
    assert "too little history" in finding.headline


@pytest.mark.parametrize(("params", "status"), [({}, "info"), ({"flip": ["A"]}, "amber"), ({"rho": -0.5}, "amber")])
def test_signs_that_disagree_are_pointed_out_first(params, status):
    result = run(history(**normals(200)), **params)

    assert result.finding("direction").status == status
    assert (result.findings[0].id == "direction") == (status == "amber")


def test_changes_are_never_bridged_over_a_blank_or_a_gap():
    levels = {name: steps.cumsum() for name, steps in normals(50).items()}
    levels["a"][10] = np.nan
    data = history(counter=np.arange(50), **levels).fill_nan(None)
    # The 31st week is missing, and the counter is renumbered.
    data = data.filter(pl.col("counter") != 30).with_columns(counter=pl.int_range(49))

    result = run(data, transform="diff")

    lost = set(data["date"]) - set(result.tables["pseudo_observations"]["date"])
    assert lost == {date(2000, 1, 3) + timedelta(weeks=week) for week in (0, 10, 11, 31)}
    assert result.tables["pairs"].select("factor_1", "factor_2", "n", "dropped").rows() == [("a", "b", 45, 4)]
    assert "45 weeks" in result.finding("rows_used").headline


def test_a_vendors_file_is_read_like_a_clean_one():
    clean = history(**normals(60)).with_columns(pl.col("a").shift(25))
    vendors = clean.select(Obs="date", a=pl.col("a").cast(pl.String).fill_null("."), b="b", source=pl.lit("Bank"))

    assert run(vendors).findings == run(clean).findings
    with pytest.raises(engine.InputError, match=r'column "a".*not a number'):
        run(vendors.with_columns(pl.col("a").replace(".", "closed")))


def test_an_annual_history_may_give_the_year_alone():
    result = run(pl.DataFrame({"Year": np.arange(2020, 1980, -1), **normals(40)}))

    assert result.tables["pairs"]["factor_1"].to_list() == ["a"]
    assert "40 years, from 1981 to 2020" in result.finding("rows_used").headline


def test_weekends_are_no_gap_and_the_first_change_may_reach_back_before_the_start():
    weekdays = [day for day in range(70) if day % 7 < 5]

    result = run(history(weekdays, **normals(50)), transform="diff", start="2000-01-10")

    assert result.tables["history"].select("period", "n", "first_date").row(0) == ("day", 45, date(2000, 1, 10))


def test_equal_changes_tie_whatever_the_level():
    a = np.cumsum([1.05, *[0.05, 1.0] * 12]).round(2)

    result = run(history(a=a, b=normals(25)["b"]), transform="diff")

    assert result.tables["pseudo_observations"]["u"].n_unique() == 2


def test_overlapping_changes_are_not_tested():
    sums = {name: np.convolve(steps, np.ones(12), "valid") for name, steps in normals(200).items()}

    result = run(history(**sums), transform="none")

    for name in ("tail_fit", "copula_choice"):
        assert (result.finding(name).status, result.finding(name).tested) == ("amber", False)
    untested = {
        "pairs": "spearman_low",
        "spearman_from_start": "high",
        "tail_curve": "p_value",
        "power": "critical_count",
    }
    assert all(result.tables[table][column].is_null().all() for table, column in untested.items())


def test_a_series_that_lags_the_other_is_noted():
    a, b = normals(200, 0.7).values()

    assert run(history(a=a, b=np.roll(b, 1))).finding("timing").headline.startswith("B follows the previous week's a")
    assert "timing" not in [finding.id for finding in run(history(a=a, b=b)).findings]


A, B = normals(60).values()


@pytest.mark.parametrize(
    ("data", "params", "named"),
    [
        (history(a=A, lapse=np.ones(60)), {}, "lapse.*constant"),
        (history([0, *range(59)], a=A, b=B), {}, "2000-01-03 is repeated"),
        (history(a=np.exp(A), b=B), {"transform": "log_return"}, 'column "b".*positive'),
        (history(a=A, b=B), {"flip": ["gold"]}, "gold"),
        (history(a=A, b=B), {"pair": ["a", "A"]}, "pair"),
        (history(a=A, b=B), {"transform": {"a": "log"}}, "transform"),
        (history(a=A, b=B), {"levels": [0.4]}, "levels"),
        (history(a=A, b=B), {"end": "2000-04-01"}, "20 rows"),
        (history(a=A, b=np.where(A > 0.7, B, np.nan)).fill_nan(None), {}, "for b.*20 rows"),
        (history([*range(40), *range(70, 670, 30)], a=A, b=B), {"transform": "diff"}, "start and end"),
        (
            history(a=A, b=B).with_columns(pl.Series("b", B.astype(str)).scatter(5, "closed")),
            {},
            'column "b".*not a number',
        ),
        (history(a=A), {}, "two risk factors"),
        (None, {"rho": 0.5}, "df"),
    ],
)
def test_bad_input_is_named(data, params, named):
    with pytest.raises(engine.InputError, match=named):
        run(data, **params)


def test_a_limit_is_named():
    with pytest.raises(LimitError, match="100,000 dates"):
        run(history(np.arange(100_001), **normals(100_001)))


@pytest.mark.parametrize("b", [A, -A, A > 0, np.arange(60) == 7, np.arange(60) != 7, 1e-300 * B, 1e40 * B])
@pytest.mark.parametrize(
    "params", [{}, {"tail_level": 0.999, "levels": [], "window": 99}, {"rho": -0.9999, "reference": "t"}]
)
def test_degenerate_histories_give_nulls_and_verdicts(b, params):
    result = run(history(a=A, b=b), transform="none", **params)

    assert result.finding("tail_fit").status in ("amber", "red")
    assert json.loads(result.to_json())["charts"]


def test_a_t5_about_doubles_joint_1_in_100_events_with_no_file():
    # Androschuck et al. (2017), discussion: about double. Digits from R's mvtnorm.
    result = engine.run("dependence", rho=0.5, df=5, levels=[0.99])

    assert result.tables["joint_exceedance"].row(1) == pytest.approx(
        (0.99, 0.0012939, 0.0025943, 2.005, 0.692), rel=1e-3
    )
    assert [chart.id for chart in result.charts] == ["joint_exceedance", "matching_rho"]


@pytest.mark.parametrize(("rho", "status"), [(-0.5, "green"), (-0.54, "amber"), (-0.56, "red")])
def test_three_equal_correlations_cannot_be_below_minus_a_half(rho, status):
    matrix = {"factors": ["a", "b", "c"], "values": (rho + (1 - rho) * np.eye(3)).tolist()}

    result = engine.run("dependence", matrix=matrix)

    assert result.finding("matrix_valid").status == status
    assert result.tables["correlation_matrix"]["repaired"].to_list() == pytest.approx([-0.5] * 3)


@pytest.mark.parametrize(
    "text",
    [
        "\tEquity\tSpread\tLapse\r\nEquity\t1\t0.5\t-0.25\r\nSpread\t0.5\t1\t0\r\nLapse\t-0.25\t0\t1\r\n",
        "Equity\tSpread\tLapse\nlapse\t(25%)\t0%\t100%\n\nEquity\t100%\nSpread\t50%\t100%",
        "Risk;Equity;Spread;Lapse\nEquity;;0,5;−0,25\nSpread;;;0\nLapse;;;",
        "  Equity Spread Lapse\nEquity  1 0.5 -0.25\nSpread  0.5 1 0\nLapse -0.25 0 1",
        "factor, Equity, Spread, Lapse\nEquity, 1, .5, -.25\nSpread, .5, 1, 0\nLapse, -.25, 0, 1",
        "Correlations, 2026\t\t\t\n\tEquity\tSpread\tLapse\nEquity\t1\nSpread\t0.5\t1\nLapse\t-0.25\t0\t1",
    ],
)
def test_a_matrix_can_be_pasted(text):
    result = engine.run("dependence", matrix=text)

    assert result.tables["correlation_matrix"].drop("repaired").rows() == [
        ("Equity", "Spread", 0.5),
        ("Equity", "Lapse", -0.25),
        ("Spread", "Lapse", 0),
    ]
    assert engine.run("dependence", **result.params).to_json() == result.to_json()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (",a,b\na,1,0.5\nb,0.4,1", "differs"),
        (",a,b\na,1,50\nb,50,1", "between"),
        (",a,b\na,0.9,0\nb,0,1", "must be 1"),
        (",a,b\na,1\nb,,1", "missing"),
        (",a,b\na,1,high\nb,0,1", "high"),
        (",a,b\na,1,0\nc,0,1", "same factors"),
        (",a,b,c\nb,0,1,0\nc,0,0,1", "same factors"),
        ("1,0.5\n0.5,1", "names"),
    ],
)
def test_a_bad_matrix_is_named(text, named):
    with pytest.raises(engine.InputError, match=f"matrix.*{named}"):
        engine.run("dependence", matrix=text)
