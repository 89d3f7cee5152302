from datetime import date

import polars as pl
import pytest

import engine
from engine.mortality.examples import annuity_extract
from engine.mortality.survival.study import STUDY
from tests.engine.mortality.extracts import A_DEATH, TODAY, asked, dated, refusal, run

LIVES = annuity_extract(3000)
ROW, DEAD = pl.int_range(pl.len()), pl.col("status") == "dead"


def changed(column, rows, value, lives=LIVES):
    return lives.with_columns(pl.when(rows).then(pl.lit(value)).otherwise(column).alias(column))


def deaths(result):
    return result.tables["summary"]["deaths"].sum()


def test_the_extract_date_is_asked_for_and_a_mistyped_year_does_not_sway_the_suggestion():
    lives = changed("commencement_date", ROW == 0, date(2052, 3, 1))

    assert asked(refusal(lives, extract_date=None)) == {("extract_date",): TODAY}


def test_the_living_with_end_dates_are_asked_about_along_with_the_extract_date():
    lives = changed("status", DEAD & (ROW < 100), "alive")

    assert list(asked(refusal(lives, extract_date=None))) == [("extract_date",), ("alive_with_end_date",)]
    assert deaths(run(lives, alive_with_end_date="dead")) == deaths(run(LIVES))
    leavers, ignored = (run(lives, alive_with_end_date=answer) for answer in ("leaver", "ignore"))
    assert deaths(leavers) == deaths(ignored) < deaths(run(LIVES))
    assert (leavers.tables["summary"]["exposure_years"] < ignored.tables["summary"]["exposure_years"]).all()


def test_an_unknown_code_is_never_guessed():
    lives = changed("status", DEAD, "D")

    assert list(asked(refusal(lives))) == [("values", "status", "D")]
    assert deaths(run(lives, values={"status": {"D": "dead"}})) == deaths(run(LIVES))


def test_an_end_date_alone_is_not_a_death():
    lives = LIVES.drop("status", "region").filter(LIVES["status"] != "transferred")

    assert list(asked(refusal(lives))) == [("columns", "date_of_death")]
    assert deaths(run(lives, columns={"date_of_death": "end_date"})) == deaths(run(LIVES))


@pytest.mark.parametrize("extract_date", ["2025-06-30", "2026-12-31"])
def test_a_wrong_extract_date_is_questioned(extract_date):
    error = refusal(LIVES, extract_date=extract_date)

    assert asked(error) == {("extract_date",): TODAY}
    assert "study_end" in str(error)


def test_unreported_deaths_call_for_an_earlier_end():
    lives = annuity_extract(30_000)
    recent = (lives["end_date"] > date(2025, 10, 15)).fill_null(False)
    lives = changed("end_date", recent, None, changed("status", recent, "alive", lives))

    assert asked(refusal(lives)) == {("study_end",): "2025-06-30"}
    assert deaths(run(lives, study_end=TODAY)) > deaths(run(lives, study_end="2025-06-30"))


def test_losing_many_deaths_is_refused_though_they_are_few_of_the_rows():
    lives = changed("date_of_birth", DEAD & (ROW % 10 == 0), None)

    error = refusal(lives)

    assert all(word in str(error) for word in ("deaths", "unreadable", "date_of_birth", "max_rejected_share"))
    assert run(lives, max_rejected_share=0.2).finding("rejected_rows").status == "red"


def test_pension_bands_are_refused_where_the_pensions_of_the_dead_are_wiped():
    assert "group_by" in str(refusal(annuity_extract(2000, faults=["zeroed_pensions"]), group_by=["pension_band"]))


@pytest.mark.parametrize(
    ("lives", "params", "named"),
    [
        (LIVES.filter(~DEAD), {}, "no death"),
        (dated("1,,M,,,alive,1"), {}, "no death"),
        (dated("1,,M,,,alive,1"), {"extract_date": None}, "extract_date"),
        (dated(A_DEATH), {"start_age": 99}, "start_age"),
        (LIVES.drop("sex"), {}, "sex"),
        (LIVES, {"group_by": ["colour"]}, "region"),
        (LIVES, {"study_start": "2030-01-01"}, "study_start"),
        (LIVES, {"horizon_age": 50}, "horizon_age"),
        (LIVES, {"pension_bands": [2, 1]}, "pension_bands"),
        (pl.DataFrame({"entry_age": [60], "exit_age": [70], "died": [1]}), {"study_end": TODAY}, "study_end"),
    ],
)
def test_a_refusal_names_its_cause(lives, params, named):
    assert named in str(refusal(lives, **params))


@pytest.mark.parametrize(
    ("renamed", "columns", "grouping"),
    [
        ({}, {}, "id"),
        ({}, {}, "Date of Birth"),
        ({"postcode": "Zip"}, {}, "zip"),
        ({}, {"postcode": None}, "postcode"),
        ({"postcode": "area"}, {"postcode": "area"}, "area"),
        ({"postcode": "area"}, {}, "area"),
        ({"id": "reference"}, {"id": "region"}, "reference"),
        ({}, {"transfer_in_date": "date_of_birth", "date_of_birth": "date_of_birth"}, "transfer_in_date"),
    ],
)
def test_no_renaming_turns_an_identifier_into_a_grouping(renamed, columns, grouping):
    lives = annuity_extract(90).with_columns(postcode=pl.format("ZZ{} 1AA", ROW % 3)).rename(renamed)

    assert "identify people" in str(refusal(lives, columns=columns, group_by=[grouping], start_age=60))


def test_only_broad_columns_are_offered_as_groupings():
    lives = LIVES.with_columns(name=pl.format("Member {}", ROW), branch=ROW % 40)

    options = STUDY.options({"extract": engine.read("survival", lives).loaded})

    assert options == {"group_by": ["sex", "pension_band", "region", "branch"]}
    assert "100 groups" in str(refusal(lives, group_by=["branch", "region"]))


def test_levels_ignore_case_and_a_blank_is_unknown():
    lives = changed("region", ROW % 7 == 0, None, changed("region", ROW % 50 == 0, " NORTH"))

    groups = run(lives, group_by=["Region"], start_age=65).tables["summary"]["group"]

    assert groups.to_list() == ["East", "North", "South", "West", "unknown"]
