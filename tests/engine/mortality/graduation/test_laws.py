import numpy as np
import polars as pl
import pytest
from scipy import integrate, stats
from statsmodels.tools.numdiff import approx_fprime, approx_hess

import engine
from engine import runner
from engine.mortality.examples import annuity_extract
from engine.mortality.graduation import valuation
from engine.mortality.laws import LAWS
from engine.simulation import Chunk, chunk_sizes
from tests.engine.mortality.graduation.portfolios import EFFECTS, TRUTH, effect, estimates, integral, mu, portfolio, run

SEX = {"sex=male": 0.5}


@pytest.mark.parametrize("law", TRUTH)
def test_estimates_recover_the_parameters_that_made_the_lives(law):
    fitted = run(portfolio(law, 30_000), laws=[law], factors=["sex", "score"]).tables["parameters"]

    assert set(fitted["term"]) == {*TRUTH[law], *EFFECTS}
    for _, term, estimate, error in fitted.rows():
        assert estimate == pytest.approx((TRUTH[law] | EFFECTS)[term], abs=4 * error)
        assert error < 0.3 * abs(estimate)


@pytest.mark.parametrize("law", ["gompertz", "hermite"])
def test_95_percent_intervals_cover_the_truth_about_95_times_in_100(law):
    covered = []
    for seed in range(80):
        given = {"start_age": 45, "factors": ["sex"]}
        model = runner.prepare("graduation", portfolio(law, 800, seed, SEX), given).work.model
        fitted = model.fit(LAWS[law]).reported(model.design)
        covered += [abs(fitted[term][0] - true) < 1.96 * fitted[term][1] for term, true in (TRUTH[law] | SEX).items()]

    assert 0.91 < np.mean(covered) < 0.985


@pytest.mark.parametrize("factors", [["sex"], ["score", "sex"]])
@pytest.mark.parametrize("law", TRUTH)
def test_the_fit_is_the_maximum_of_the_likelihood_written_plainly(law, factors):
    lives = portfolio(law, 1000, seed=3)
    result = run(lives, laws=[law], factors=factors)
    fitted, errors = estimates(result), result.tables["parameters"]["std_error"].drop_nulls().to_numpy()

    def plain(steps):
        p = dict(zip(fitted, np.array([*fitted.values()]) + steps * errors, strict=True))
        at_death = np.log(mu(law, p, lives["exit_age"].to_numpy(), effect(p, lives))) @ lives["died"].to_numpy()
        return at_death - integral(law, p, lives).sum()

    here, row = np.zeros(len(errors)), result.tables["models"].row(0, named=True)
    assert row["log_likelihood"] == pytest.approx(plain(here), abs=2e-3)
    assert row["bic"] == pytest.approx((len(TRUTH[law]) + len(factors)) * np.log(1000) - 2 * plain(here), abs=4e-3)
    assert approx_fprime(here, plain, 1e-4, centered=True) == pytest.approx(0, abs=0.01)
    assert np.diag(np.linalg.inv(-approx_hess(here, plain, 1e-3))) == pytest.approx(1, rel=0.01)


def test_a_term_that_runs_to_zero_leaves_the_limiting_fit_and_still_counts():
    # Mortality that levels off is the opposite of what a Makeham constant adds.
    result = run(portfolio("beard", 8000), laws=["makeham", "gompertz"])
    makeham, gompertz = result.tables["models"].rows(named=True)

    assert (makeham["note"], gompertz["note"]) == ("boundary", None)
    assert makeham["aic"] == pytest.approx(gompertz["aic"] + 2)
    assert result.tables["parameters"].filter(term="makeham").row(0)[2:] == (None, None)
    assert estimates(result) == estimates(result, "gompertz")


def test_a_fit_that_does_not_converge_says_so_and_gives_no_figures():
    # Under 50 the Hermite curve is level, so nothing can fix its other two parameters.
    young = portfolio().with_columns(entry_age=pl.lit(30.0), exit_age=pl.col("exit_age") / 10 + 35)
    result = run(young, laws=["hermite", "gompertz"], factors=["sex"], start_age=30)

    assert result.tables["models"].row(0) == ("hermite", 4, None, None, None, "not_converged")
    assert set(result.tables["parameters"]["law"]) == {"gompertz"}
    assert all(result.tables[name].is_empty() for name in ("rates", "life_table", "annuities", "actual_expected"))
    assert result.finding("fit").status == "red"
    assert "could not be fitted" in result.finding("fit").headline
    assert "could not be fitted" in result.charts[0].title


def test_each_step_compares_the_fits_with_and_without_its_factor():
    data = engine.read("graduation", portfolio())
    without, added = (run(data, factors=names).tables["models"] for names in (["sex"], ["sex", "score"]))
    gain = 2 * (added["log_likelihood"][0] - without["log_likelihood"][0])

    step = run(portfolio(), factors=["sex", "score", "pension_band"]).tables["steps"].row(1)

    assert step == pytest.approx(("score", added["aic"][0], 2 - gain, stats.chi2.sf(gain, 1)))


@pytest.mark.parametrize("law", TRUTH)
def test_rates_and_annuities_agree_with_adaptive_quadrature(law):
    ages, given = [49.5, 72.25, 109.5], {"Sex": "M", "score": 12}
    result = run(portfolio(law), laws=[law], factors=["sex", "score"], profile=given, ages=ages, interest=0.04)
    p = estimates(result)

    def rate(age):
        return mu(law, p, age, p["sex=male"] + 12 * p["score"])

    for (age, force, q), annuity in zip(
        result.tables["rates"].rows(), result.tables["annuities"]["annuity"], strict=True
    ):
        # Thiele's equation, from 120 backwards.
        thiele = integrate.solve_ivp(
            lambda x, a: (rate(x) + np.log(1.04)) * a - 1, (120, age), [0], rtol=1e-9, atol=1e-11
        )
        assert (force, q) == pytest.approx((rate(age), 1 - np.exp(-integrate.quad(rate, age, age + 1)[0])))
        assert annuity == pytest.approx(thiele.y[0, -1], rel=2e-5)
    assert result.tables["life_table"]["age"].to_list() == list(range(45, 121))
    assert result.tables["life_table"]["mu"].to_numpy() == pytest.approx(rate(np.arange(45, 121)))


def test_a_book_of_one_kind_of_life_has_that_annuitys_value_and_risk():
    lives = portfolio(lives=1500).with_columns(pension=pl.lit(100.0))
    lives = lives.with_columns(exit_age=pl.when(died=0).then(70.0).otherwise("exit_age"))
    result = run(
        lives.filter(pl.col("exit_age") > pl.col("entry_age")), ages=[70], trials=100_000, currency="GBP", scale=1
    )
    (_, annuity, risk, error), (_, count, value, gain) = (result.tables[n].row(0) for n in ("annuities", "valuation"))

    assert value == pytest.approx(100 * count * annuity)
    assert error < 0.02 * risk
    assert gain / value == pytest.approx(risk, rel=0.05)
    assert result.finding("mis_estimation").amount == pytest.approx(gain, rel=0.05)


def test_dates_give_the_same_basis_as_the_ages_they_imply():
    dated, today = annuity_extract(120_000), pl.date(2025, 12, 31)
    days = [
        (day - pl.col("date_of_birth")).dt.total_days()
        for day in (pl.col("commencement_date"), pl.coalesce("end_date", today))
    ]
    entry, exit = (dated.select(day).to_series().to_numpy() / 365.25 for day in days)
    aged = dated.select("sex", "status", "pension", entry_age=entry, exit_age=exit)
    given = {"factors": ["sex"], "start_age": 60}

    by_date, by_age = run(dated, extract_date="2025-12-31", **given), run(aged, **given)

    for table, column in (("parameters", "estimate"), ("residuals", "expected"), ("actual_expected", "ratio")):
        assert by_date.tables[table][column].to_numpy() == pytest.approx(by_age.tables[table][column].to_numpy())


def test_keeping_only_the_highest_draws_gives_the_quantile_of_them_all():
    given = {"trials": 12_000, "ages": [65, 80], "start_age": 60}
    prepared = runner.prepare("graduation", portfolio("gompertz", 3000), given)
    fit, terms = prepared.work.model.fit(LAWS["gompertz"]), prepared.work.profile.terms
    chunks = (Chunk(1, index, size) for index, size in enumerate(chunk_sizes(12_000, valuation.DRAWS_AT_ONCE)))
    draws = np.hstack([valuation._drawn(fit, terms, np.array([65.0, 80]), 0.03, chunk) for chunk in chunks])

    table = prepared.execute().tables["annuities"]

    assert (table["annuity"] * (1 + table["mis_estimation"])).to_list() == pytest.approx(
        np.quantile(draws, 0.995, axis=1)
    )
