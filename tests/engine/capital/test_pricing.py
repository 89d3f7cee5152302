"""A linear loss in jointly normal factors has the SCR z sqrt(c'Rc), which is where the expected amounts come from."""

import json

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import engine
from tests.engine.capital.test_dependence import history, normals

BAD = normals(400, rho=0.7)
HISTORY = history(Equity=-BAD["a"], **{"Credit Spread": BAD["b"]})
NAMES, Z = ("equity", "credit_spread", "lapse"), stats.norm.ppf(0.995)


@pytest.fixture
def run(tmp_path):
    def ran(weights=(-300, 200, 100), correlations=(-0.2, 0, 0), names=NAMES, model=None, **params):
        pairs = zip((names[:2], names[::2], names[1:]), correlations, strict=True)
        written = {
            "convention": "loss",
            "copula": {"family": "gaussian"},
            "factors": [{"name": name, "distribution": "normal", "mean": 0, "sd": 1} for name in names],
            "correlations": [[*pair, rho] for pair, rho in pairs],
            "proxy": [{"term": name, "coefficient": weight} for name, weight in zip(names, weights, strict=False)],
        }
        (path := tmp_path / "model.json").write_text(json.dumps(written | (model or {})))
        settings = {"flip": ["equity"], "currency": "GBP", "scale": 1000, "trials": 200, "scr_trials": 200_000}
        return engine.run("dependence", {"history": HISTORY, "model": path}, **settings | params)

    return ran


def scr(rho):
    return Z * np.sqrt(300**2 + 200**2 + 100**2 + 2 * rho * 300 * 200)


def effect(result, alternative):
    return result.tables["scr_effect"].filter(alternative=alternative).row(0, named=True)


@pytest.mark.parametrize(
    ("changed", "start"),
    [
        ({}, 0.2),
        ({"rho": 0.45}, 0.45),
        ({"weights": (300, -200, -100), "model": {"convention": "own_funds"}}, 0.2),
        ({"weights": (300, 200, 100), "correlations": (0.2, 0, 0), "orientation": {"equity": "opposite"}}, 0.2),
        ({"names": ("shares", "SPREADS", "x"), "in_model": {"equity": "Shares", "credit_spread": "spreads"}}, 0.2),
    ],
)
def test_the_add_on_is_priced_however_the_model_is_signed_or_named(run, changed, start):
    result = run(**changed)
    matching, error = result.tables["tail_match"]["matching_rho"][0], effect(result, "add_on")["change_se"]
    exact = scr(matching) - scr(start)

    assert result.tables["model"]["rho"][0] == start
    assert 0 < error < 0.04 * exact
    assert result.finding("tail_fit").amount == pytest.approx(1000 * exact, abs=4500 * error)
    assert result.finding("add_on").amount == result.finding("tail_fit").amount
    assert ("model's own" in result.finding("capital_model").headline) == ("rho" not in changed)
    assert result.finding("matrix_valid").amount is None


def test_a_t_model_is_tested_and_matched_as_a_t_and_the_fitted_df_is_priced(run):
    factors = [{"name": name, "distribution": "student_t", "location": 0, "scale": 1, "df": 5} for name in NAMES]
    result = run(model={"copula": {"family": "t", "df": 5}, "factors": factors})
    row, tested = effect(result, "add_on"), result.tables["tail_curve"].filter(tail="upper", level=0.9)
    h, rho = stats.t.ppf(0.9, 5), row["rho"]
    both, _ = integrate.quad(
        lambda x: stats.t.pdf(x, 5) * stats.t.sf((h - rho * x) / np.sqrt((5 + x * x) * (1 - rho**2) / 6), 6), h, np.inf
    )

    assert result.tables["model"].filter("under_test")["copula", "df"].row(0) == ("t", 5)
    assert both / 0.1 == pytest.approx(tested["empirical"].item())
    exact = (scr(rho) - scr(0.2)) / Z * stats.t.ppf(0.995, 5)
    assert row["change"] == pytest.approx(exact, abs=4.5 * row["change_se"])


def test_the_fitted_t_copula_costs_what_a_plain_simulation_says(run):
    result = run()
    row = effect(result, "fitted_t")
    world = stats.multivariate_t(shape=[[1, -0.2, 0], [-0.2, 1, 0], [0, 0, 1]], df=row["df"], seed=1)
    losses = stats.norm.ppf(stats.t.cdf(world.rvs(200_000), row["df"])) @ [-300, 200, 100]

    assert row["df"] == result.tables["fits"].filter(copula="t", method="mpl")["df"].item()
    assert row["scr"] == pytest.approx(np.quantile(losses, 0.995), abs=4.5 * 2**0.5 * row["scr_se"])
    assert result.finding("copula_choice").amount == pytest.approx(1000 * row["change"])


def test_an_add_on_that_breaks_the_matrix_is_repaired_and_says_so(run):
    result = run(correlations=(-0.1, 0.6, 0.6))
    row = effect(result, "add_on")

    assert 0.1 < row["repaired_rho"] < row["rho"]
    assert "needs repair" in result.finding("add_on").detail


def test_the_repair_of_an_impossible_matrix_is_priced_by_the_formula(run):
    # By symmetry the nearest valid matrix has every correlation at 0.5 in size, with the same signs.
    def size(rho):
        return Z * np.sqrt(300**2 + 200**2 + 100**2 + 2 * rho * (300 * 200 - 300 * 100 + 200 * 100))

    nearest = optimize.brentq(lambda r: np.linalg.eigvalsh([[1, -r, r], [-r, 1, r], [r, r, 1]])[0], 0, 0.9)
    finding = run(correlations=(-0.9, 0.9, 0.9)).finding("matrix_valid")

    assert finding.status == "red"
    assert finding.amount == pytest.approx(1000 * (size(nearest) - size(0.9)))


def test_an_unknown_name_is_asked_about_with_the_other_questions(run):
    with pytest.raises(engine.InputError) as refusal:
        run(names=("equity", "spread", "lapse"), flip=None)
    flip, name = refusal.value.questions

    assert (flip.param, name.param, name.suggestion) == (("flip",), ("in_model", "Credit Spread"), "spread")
    assert [choice.value for choice in name.choices] == ["spread", "lapse"]


def test_a_model_that_is_hurt_the_other_way_is_asked_about(run):
    with pytest.raises(engine.InputError, match="flip") as refusal:
        run(weights=(300, 200, 100))

    assert [question.param for question in refusal.value.questions] == [("orientation", "Equity")]


def test_two_columns_cannot_be_one_factor(run):
    with pytest.raises(engine.InputError, match="in_model"):
        run(in_model={"equity": "lapse", "credit spread": "lapse"})


@pytest.mark.parametrize("lacking", [{"weights": ()}, {"currency": None}])
def test_there_are_no_amounts_without_a_proxy_or_a_currency(run, lacking):
    assert {finding.amount for finding in run(**lacking).findings} == {None}
