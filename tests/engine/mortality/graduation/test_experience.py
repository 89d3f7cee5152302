import re

import numpy as np
import polars as pl
import pytest

import engine
from engine import registry
from engine.mortality.examples import annuity_extract
from engine.mortality.graduation.standard_table import example_table
from tests.engine.mortality.extracts import TODAY, words
from tests.engine.mortality.graduation.portfolios import TRUTH, estimates, integral, portfolio, run

LIVES = portfolio()
FLAT = pl.DataFrame({"age": range(45, 111), "qx": 0.05})


def dated(extract, table=None, **params):
    data = {"extract": extract} | ({} if table is None else {"table": table})
    return engine.run("graduation", data, **{"extract_date": TODAY, "trials": 100} | params)


def compared(result, basis, weight, group="all"):
    return result.tables["actual_expected"].filter(basis=basis, weight=weight, group=group).row(0, named=True)


@pytest.mark.parametrize("factors", [["sex"], ["sex", "score"]])
def test_expected_deaths_are_the_summed_integrals(factors):
    result = run({"extract": LIVES, "table": FLAT}, laws=["perks"], factors=factors)
    p, men = estimates(result), LIVES.filter(sex="M")
    at_80 = LIVES.with_columns(pl.col("entry_age", "exit_age").clip(80, 81))
    age, deaths, years, expected, residual = result.tables["residuals"].filter(age=80).row(0)
    amounts = compared(result, "model", "amounts", "sex=male")

    assert amounts["actual"] == pytest.approx(men.filter(died=1)["pension"].sum())
    assert amounts["expected"] == pytest.approx(integral("perks", p, men) @ men["pension"].to_numpy(), rel=1e-4)
    exposure = (men["exit_age"] - men["entry_age"]).sum()
    assert compared(result, "table", "lives", "sex=male")["expected"] == pytest.approx(-np.log(0.95) * exposure)
    assert deaths == LIVES.filter(pl.col("exit_age").is_between(age, age + 1), died=1).height
    assert years == pytest.approx((at_80["exit_age"] - at_80["entry_age"]).sum())
    assert expected == pytest.approx(integral("perks", p, at_80).sum(), rel=1e-4)
    assert residual**2 == pytest.approx(2 * (deaths * np.log(deaths / expected) - deaths + expected))


def test_a_death_on_a_birthday_belongs_to_the_year_that_it_ends():
    residuals = run(LIVES.with_columns(pl.col("exit_age").ceil())).tables["residuals"]

    assert residuals.filter(age=79)["deaths"][0] == LIVES.filter(pl.col("exit_age").ceil() == 80, died=1).height


@pytest.mark.parametrize(("level", "status"), [(1, "green"), (0.93, "amber"), (1.3, "red")])
def test_a_table_is_graded_by_how_surely_and_how_far_it_is_out(level, status):
    result = dated(annuity_extract(20_000), example_table(level), currency="GBP", scale=1)

    assert result.finding("actual_expected").status == status
    assert compared(result, "table", "lives")["ratio"] == pytest.approx(1 / level, abs=0.03)
    assert result.finding("actual_expected").amount > 0


def test_a_table_is_judged_by_amounts_once_the_pension_increase_is_given():
    finding = dated(annuity_extract(), example_table(), pension_increase=0.03).finding("actual_expected")

    assert finding.headline.startswith("Weighted by pension")


def test_wiped_pensions_leave_no_figure_in_money():
    result = dated(annuity_extract(faults=["zeroed_pensions"]), example_table(), currency="GBP", scale=1)

    assert set(result.tables["actual_expected"]["weight"]) == {"lives"}
    assert {finding.amount for finding in result.findings} == {None}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (FLAT.remove(age=70), "no qx at age 70"),
        (FLAT.with_columns(qx=pl.when(age=80).then(1.0).otherwise("qx")), "outside 0 to just under 1 at age 80"),
        (FLAT.with_columns(sex=pl.lit("F")), r"no qx at \d+ ages from 45 to \d+ \(male\)"),
        (pl.concat([FLAT, FLAT.head(1).with_columns(qx=0.1)]), "different qx for age 45"),
    ],
)
def test_a_table_that_lacks_a_needed_rate_is_refused(table, message):
    with pytest.raises(engine.InputError, match=message):
        run({"extract": LIVES, "table": table})


def test_certain_death_at_an_age_that_nobody_reaches_is_accepted():
    closed = pl.concat([FLAT, pl.DataFrame({"age": [120], "qx": [1.0]})])

    assert run({"extract": LIVES, "table": closed}).tables["valuation"].filter(basis="table")["value"][0] > 0


@pytest.mark.parametrize(("male", "status"), [(0.5, "green"), (1.2, "amber"), (2.0, "red"), (-0.4, "amber")])
def test_a_factor_is_doubted_as_its_effect_grows_or_reverses(male, status):
    result = run(portfolio(effects={"sex=male": male}), factors=["sex"])

    assert result.finding("factor_credibility").status == status


def test_a_hermite_effect_is_judged_at_75():
    # At 75 h00 is 0.624, so e^1.2 = 3.3 has faded to 2.1.
    result = run(portfolio("hermite", 20_000, effects={"sex=male": 1.2}), laws=["hermite"], factors=["sex"])

    assert result.tables["effects"]["ratio"][1] == pytest.approx(np.exp(0.62384 * estimates(result)["sex=male"]), 1e-4)
    assert result.finding("factor_credibility").status == "green"


def test_a_level_given_only_to_the_dead_is_called_out():
    moved = pl.when((pl.col("died") == 1) & (pl.col("score") > 10)).then(pl.lit("city")).otherwise(pl.lit("north"))
    finding = run(LIVES.with_columns(region=moved), factors=["sex", "region"]).findings[0]

    assert (finding.status, finding.headline) == ("red", "Region predicts death too well: everyone in “city” is dead.")


@pytest.mark.parametrize(("law", "status"), [("makeham_beard", "green"), ("gompertz", "red")])
def test_only_the_law_that_made_the_lives_fits_them(law, status):
    lives = portfolio("makeham_beard", 40_000, effects={})
    result = run(lives, laws=[law, *TRUTH])

    assert result.finding("fit").status == status
    assert "Makeham-Beard fits these deaths best" in result.finding("law_choice").headline


def test_nothing_shared_shows_an_id_a_postcode_or_a_birth_date():
    extract = annuity_extract(3000, faults=["head_office_postcode", "default_birth_dates", "bad_dates", "duplicates"])
    result = dated(extract, example_table(), factors=["sex", "region", "pension"], laws=[*TRUTH]).shared()
    shared = words(result) + "".join(table.write_csv() for name, table in result.tables.items() if name != "in_force")

    assert not re.search(r"A\d{7}|ZZ\d", shared)
    assert not any(day.isoformat() in shared for day in extract["date_of_birth"].unique())
    for column in ("id", "postcode", "date_of_birth"):
        with pytest.raises(engine.InputError, match="identify"):
            dated(extract, factors=[column])


@pytest.mark.parametrize("label", ["Abbots", "Zealots"])
def test_viewers_get_no_level_of_under_ten_lives_nor_its_complement(label):
    few = (pl.col("died") == 1) & (pl.col("died").cum_sum() <= 3)
    lives = LIVES.with_columns(grade=pl.when(few).then(pl.lit(label)).otherwise(pl.lit("Others")))
    result = run(lives, factors=["sex", "grade"], profile={"grade": label})
    shared = result.shared_tables

    assert label in result.tables["effects"]["level"]
    assert label not in words(result) + "".join(table.write_csv() for table in shared.values())
    assert all(shared[name].is_empty() for name in ("rates", "life_table", "annuities"))
    assert set(shared["actual_expected"]["group"]) == {"all", "sex=female", "sex=male"}
    assert shared["actual_expected"].filter(weight="amounts")["actual"].count() == 0
    for table in ("effects", "residuals", "crude_rates"):
        assert (shared[table]["deaths"].drop_nulls() % 10 == 0).all()


@pytest.mark.parametrize("lives", [2, 9, 30])
@pytest.mark.parametrize("first", ["gompertz", "makeham_beard"])
def test_a_handful_of_lives_gives_a_result_whose_evidence_exists(lives, first):
    few = LIVES.filter(pl.col("entry_age") > 75).head(lives)
    result = run({"extract": few, "table": FLAT}, laws=[first, "hermite"], factors=["score"], ages=[0, 119.9, 125])

    assert {finding.chart for finding in result.findings} <= {None, *(chart.id for chart in result.charts)}
    assert not re.search(r"\bnan\b|None", " ".join(f.headline + f.detail for f in result.findings))


@pytest.mark.parametrize("profile", [{"sex": "unsure"}, {"score": "high"}, {"colour": "red"}])
def test_a_profile_that_no_life_could_have_is_refused(profile):
    with pytest.raises(engine.InputError, match="profile"):
        run(LIVES, factors=["sex", "score"], profile=profile)


def test_the_form_offers_factors_and_their_levels():
    options = registry.find("graduation").options({"extract": engine.read("graduation", annuity_extract(500)).loaded})

    assert options["factors"] == ["sex", "pension_band", "region", "pension"]
    assert (options["profile.region"], options["profile.pension"]) == (["East", "North", "South", "West"], ())
