import json

import numpy as np
import polars as pl
import pytest
from scipy import stats

import engine
from engine import runner
from engine.capital.model.template import life_insurer
from engine.capital.scr.study import STUDY
from tests.engine.capital import plain_capital

SIGMA = np.array([[1, -0.5], [-0.5, 1]]) * np.outer([0.15, 60], [0.15, 60])
WEIGHTS = np.array([-1500, 3])
SD = np.sqrt(WEIGHTS @ SIGMA @ WEIGHTS)
Z = stats.norm.ppf(0.995)


def linear(df=None, rho=-0.5, proxy=None, **more):
    """Jointly normal or jointly t factors, for which a linear loss has a closed form."""

    def margin(scale):
        if df is None:
            return {"distribution": "normal", "mean": 0, "sd": scale}
        return {"distribution": "student_t", "location": 0, "scale": scale, "df": df}

    terms = proxy or {"equity": -1500, "spread": 3}
    return {
        "convention": "loss",
        "copula": {"family": "t" if df else "gaussian", "df": df},
        "factors": [{"name": "equity", "unit": "fraction", **margin(0.15)}, {"name": "spread", **margin(60)}],
        "correlations": [["equity", "spread", rho]],
        "proxy": [{"term": term, "coefficient": coefficient} for term, coefficient in terms.items()],
    } | more


def run(model, files=None, **params):
    return engine.run("capital", {"model": model, **(files or {})}, **{"trials": 200_000, "sensitivities": []} | params)


def rows(result, table):
    return {next(iter(row.values())): row for row in result.tables[table].to_dicts()}


def finding(result, name):
    return next(found for found in result.findings if found.id == name)


@pytest.mark.parametrize("df", [None, 5])
def test_a_linear_loss_has_its_closed_forms(df):
    law, crash = stats.t(df) if df else stats.norm(), np.array([-0.35, 150])
    exact = SD * law.ppf(0.995)
    year = SIGMA @ WEIGHTS * exact / SD**2

    result = run(linear(df), scenarios={"crash": {"equity": -0.35, "spread": 150}})

    capital, named = rows(result, "capital"), rows(result, "named_scenarios")["crash"]
    scr, shortfall = capital["scr"], capital["expected_shortfall"]
    assert scr["se"] == pytest.approx(SD * np.sqrt(0.995 * 0.005 / 200_000) / law.pdf(exact / SD), rel=0.35)
    assert scr["value"] == pytest.approx(exact, abs=4 * scr["se"])
    assert shortfall["value"] == pytest.approx(SD * law.expect(lb=exact / SD) / 0.005, abs=4 * shortfall["se"])
    assert capital["correlation_matrix"]["value"] == pytest.approx(exact)
    assert capital["undiversified"]["value"] == pytest.approx((225 + 180) * law.ppf(0.995))
    assert result.tables["allocation"]["euler"].to_numpy() == pytest.approx(WEIGHTS * year, rel=0.07)
    assert result.tables["allocation"]["euler"].sum() == pytest.approx(scr["value"])
    likeliest = result.tables["representative"]["most_likely"].to_numpy()
    assert likeliest == pytest.approx(year * scr["value"] / exact, rel=1e-3)
    assert named["probability"] == pytest.approx(law.sf(975 / SD), abs=4 * named["se"])
    assert named["depth"] == pytest.approx(law.sf(np.sqrt(crash @ np.linalg.solve(SIGMA, crash))))
    assert result.tables["window_scenarios"]["proxy_loss"].to_numpy() == pytest.approx([exact] * 10, rel=0.08)


def test_a_curved_loss_agrees_with_a_plain_script():
    model = plain_capital.large_model(5)
    scr, _, euler, likeliest = plain_capital.capital(model, 200_000)

    result = run(model)

    ours = rows(result, "capital")["scr"]
    assert ours["value"] == pytest.approx(scr, abs=6 * ours["se"])
    assert result.tables["allocation"]["euler"].to_numpy() == pytest.approx(euler, abs=0.04 * scr)
    assert result.tables["representative"]["most_likely"].to_numpy() == pytest.approx(likeliest, abs=0.01)


def test_a_loss_reached_by_a_rise_or_a_fall_has_a_harmless_average_and_a_real_likeliest_year():
    result = run(linear(proxy={"equity^2": 10_000, "equity": -20}))

    capital = rows(result, "capital")
    fall = min(np.roots([10_000, -20, -capital["scr"]["value"]]))
    assert rows(result, "representative")["equity"]["most_likely"] == pytest.approx(fall, rel=1e-4)
    assert capital["smoothed_loss"]["value"] < 0.1 * capital["scr"]["value"]
    assert "does not stand for them" in finding(result, "representative").detail


def test_alternatives_have_their_closed_forms_and_the_largest_is_priced():
    result = run(linear(), sensitivities=["Gaussian", "independent", "shift:0.3"], currency="GBP", scale=1000)

    table = rows(result, "sensitivity")
    assert table["gaussian"]["change_pct"] == 0
    for name, rho in (("independent", 0), ("shift:0.3", 0.8)):
        exact = np.sqrt(225**2 + 180**2 + 2 * rho * 225 * 180) / SD
        assert table[name]["change_pct"] == pytest.approx(100 * (exact - 1), abs=4 * table[name]["change_pct_se"])
    found = finding(result, "copula_sensitivity")
    assert (found.status, found.amount) == ("amber", 1000 * table["shift:0.3"]["change"])


@pytest.mark.parametrize(("cross", "status"), [(0, "green"), (-1, "amber"), (-5, "red"), (4, "amber")])
def test_the_formula_is_red_only_when_it_holds_too_little(cross, status):
    result = run(linear(proxy={"equity": -1500, "spread": 3, "equity*spread": cross * 1.5}))

    assert finding(result, "matrix_gap").status == status


@pytest.mark.parametrize(("trials", "status"), [(300, "red"), (5000, "red"), (50_000, "amber"), (500_000, "green")])
def test_too_few_scenarios_are_called_out(trials, status):
    assert finding(run(linear(), trials=trials), "simulation_error").status == status


def test_a_level_is_asked_about_and_then_taken_off():
    model = linear(proxy={"1": 2500, "equity": 1500, "spread": -3}, convention="own_funds")
    with pytest.raises(engine.InputError) as refusal:
        run(model)

    assert [(question.param, question.suggestion) for question in refusal.value.questions] == [(("base",), 2500)]
    result = run(model, base=2500)
    assert rows(result, "capital")["correlation_matrix"]["value"] == pytest.approx(Z * SD)
    assert rows(result, "allocation")["constant"]["euler"] == 0


def test_impossible_correlations_are_asked_about_and_then_repaired():
    model = life_insurer() | {"correlations": [["equity", "lapse", 1], ["equity", "property", 1]]}
    with pytest.raises(engine.InputError, match="not positive semi-definite") as refusal:
        run(model)

    assert refusal.value.questions[0].param == ("repair",)
    # Higham (2002)'s example, whose nearest matrix has 0.7607 for each 1.
    assert run(model, repair=True).tables["copula"]["largest_repair"][0] == pytest.approx(0.2393, abs=1e-4)


def test_perfectly_correlated_risks_do_not_diversify():
    result = run(linear(rho=-1), scenarios={"both": {"equity": -0.3, "spread": 120}})

    assert rows(result, "capital")["diversification"]["value"] == pytest.approx(0, abs=0.02)
    assert rows(result, "named_scenarios")["both"]["depth"] == pytest.approx(stats.norm.sf(2))


@pytest.mark.parametrize(
    "text",
    ["name\tEquity\tspread\nCrash\t-35%\t150\nMild\t-10%\t", "Scenario;equity;spread\nCrash;-0,35;150\nMild;-0,1;"],
)
def test_scenarios_may_be_pasted(text):
    assert run(linear(), scenarios=text).tables["named_scenarios"]["loss"].to_list() == pytest.approx([975, 150])


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"scenarios": {"typo": {"equitty": 1}}}, "equitty"),
        ({"scenarios": "name,equity\nCrash,bad"}, "scenarios"),
        ({"sensitivities": ["t:0"]}, "sensitivities"),
        ({"trials": 10**8, "level": 0.5}, "limit"),
    ],
)
def test_bad_settings_are_refused_by_name(params, words):
    with pytest.raises(engine.InputError, match=words):
        run(linear(), **params)


def test_a_scenario_never_seen_and_one_that_cannot_happen_are_said_to_be_so():
    result = run(life_insurer(), scenarios={"Your scenario": {"equity": -1.5, "credit_spread": 900}})

    headline = finding(result, "named_scenario").headline
    assert "under 3 years in 200,000" in headline
    assert "impossible" in headline


@pytest.mark.parametrize("proxy", [{"1": 0}, {"1": -7}, {"equity^2": -1}, {"equity": 1e-40}, {"spread^10": 1e40}])
@pytest.mark.parametrize("df", [None, 3])
def test_odd_proxies_give_a_whole_result(proxy, df):
    result = run(linear(proxy=proxy), base=0, df=df, trials=2000, sensitivities=["t:1"], error_bound=0)

    assert json.loads(result.to_json(), parse_constant=pytest.fail)["charts"]


def test_a_copula_what_if_is_the_sensitivity_and_is_remembered():
    model, settings = engine.read("capital", {"model": life_insurer()}), {"trials": 200_000}
    first = engine.run("capital", model, **settings)
    moved = settings | {"copula": "t", "scenarios": {"Your scenario": {"equity": -0.3}}}
    cold = runner.prepare("capital", model, moved).seconds

    result = engine.run("capital", model, **moved)

    assert rows(result, "capital")["scr"]["value"] == rows(first, "sensitivity")["t:5"]["scr"]
    assert rows(result, "capital")["own_copula_scr"]["value"] == rows(first, "capital")["scr"]["value"]
    assert runner.prepare("capital", model, moved).seconds < cold
    assert result.to_json() == engine.run("capital", {"model": life_insurer()}, **moved).to_json()


def test_each_factor_has_a_slider_with_round_stops():
    equity, spread = STUDY.more_live(run(linear()).tables)

    # The 1-in-10,000 moves are 3.72 standard deviations: 0.558 and 223.
    assert (equity.low, equity.high, equity.step, equity.percent) == (-0.55, 0.55, 0.01, True)
    assert (spread.low, spread.high, spread.step, spread.path) == (
        -220,
        220,
        5,
        ("scenarios", "Your scenario", "spread"),
    )


def test_a_supplied_set_is_used_as_it_stands():
    values = np.random.default_rng(1).multivariate_normal([0, 0], SIGMA, 2000)
    scenarios = pl.DataFrame(
        {"scenario": [f"S{row}" for row in range(2000)], "equity": values[:, 0], "spread": values[:, 1]}
    )
    losses = np.sort(values @ WEIGHTS)

    result = run(linear(), {"scenario_set": scenarios}, sensitivities=["t:5"])

    assert rows(result, "capital")["scr"]["value"] == pytest.approx(losses[1989])
    assert rows(result, "capital")["expected_shortfall"]["value"] == pytest.approx(losses[1990:].mean())
    assert "sensitivity" not in result.tables
    assert not finding(result, "copula_sensitivity").tested


def test_reruns_of_simulated_scenarios_give_the_heavy_models_scr():
    listed = run(linear(), error_bound=20).tables["rerun"]
    heavy = listed.select("scenario", heavy=-1510 * pl.col("equity") + 3.02 * pl.col("spread"))
    truth = rows(run(linear(proxy={"equity": -1510, "spread": 3.02})), "capital")["scr"]["value"]

    result = run(linear(), {"exact": heavy}, error_bound=20)

    assert rows(result, "capital")["corrected_scr"]["value"] == pytest.approx(truth, rel=1e-5)
    assert finding(result, "proxy_error").status == "green"
    # Another copula's scenarios are not those that were run.
    assert finding(run(linear(), {"exact": heavy}, error_bound=20, df=4), "proxy_error").status == "info"
