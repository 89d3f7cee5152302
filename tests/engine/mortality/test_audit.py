from datetime import date

import numpy as np
import polars as pl
import pytest

import engine
from engine.mortality.examples import annuity_extract
from tests.engine.mortality.extracts import audited, run, words

ROW, DEAD = pl.int_range(pl.len()), pl.col("status") == "dead"
LIVES = annuity_extract(3000)


def weaknesses(result):
    return {f.id: f.status for f in result.findings if f.is_weakness and f.id != "data_quality"}


@pytest.mark.parametrize("seed", range(4))
def test_a_clean_book_raises_no_alarm(seed):
    result = run(annuity_extract(6000, seed=seed))

    assert weaknesses(result) == {}
    assert all(finding.tested and finding.amount is None and finding.use == "all" for finding in result.findings)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("scrambled_sex", {"sex_gap": "red"}),
        ("head_office_postcode", {"postcode_on_deaths": "red"}),
        ("zeroed_pensions", {"pension_on_deaths": "red"}),
        ("default_birth_dates", {"default_birth_dates": "red"}),
        ("bulk_transfer", {"bulk_transfer": "amber"}),
        ("missing_deaths", {"missing_deaths": "red"}),
        ("duplicates", {"duplicates": "red", "rejected_rows": "red"}),
        ("bad_dates", {"rejected_rows": "amber", "date_order": "amber"}),
    ],
)
def test_each_planted_fault_is_found_and_speaks_first(fault, expected):
    result = run(annuity_extract(8000, faults=[fault]))

    assert expected.items() <= weaknesses(result).items()
    assert result.findings[0].id == next(iter(expected))
    assert result.finding("data_quality").status == result.findings[0].status


def test_the_postcode_and_birth_date_at_fault_are_for_analysts_only():
    lives = annuity_extract(3000, faults=["head_office_postcode", "default_birth_dates"])
    lives = lives.with_columns(
        postcode=pl.when(ROW % 2 == 0).then(pl.col("postcode").str.to_lowercase()).otherwise("postcode")
    )
    result = run(lives, start_age=65)

    assert audited(result, "postcode_on_deaths")["subject"].upper() == "ZZ0 1HQ"
    assert audited(result, "default_birth_dates")["subject"] == "1935-01-01"
    assert not any(secret in words(result).upper() for secret in ("ZZ0", "1935-", "JANUARY 1935"))
    assert not {"audit", "rejected_rows", "reach"} & result.shared_tables.keys()


def test_a_care_home_is_not_a_head_office():
    resident = (DEAD & (ROW < 200)) | (ROW < 20)
    lives = LIVES.with_columns(postcode=pl.when(resident).then(pl.lit("ZZ9 9CH")).otherwise("postcode"))

    assert run(lives).finding("postcode_on_deaths").status == "green"


def test_a_gap_reversed_only_among_the_young_is_red():
    lives = annuity_extract(20_000)
    young = DEAD & ((pl.col("end_date") - pl.col("date_of_birth")).dt.total_days() < 75 * 365)
    swapped = pl.when(young).then(pl.col("sex").replace({"M": "F", "F": "M"})).otherwise("sex")

    assert audited(run(lives.with_columns(sex=swapped)), "sex_gap")["sign"] == "reversed_young"


def test_missing_deaths_agrees_with_the_integral_taken_life_by_life():
    lives = annuity_extract(3000, faults=["missing_deaths"]).vstack(
        LIVES.filter(DEAD).head(40).with_columns(id=pl.lit("x"))
    )
    result = run(lives, start_age=65)
    check = audited(result, "missing_deaths")

    lives = lives.with_columns(pl.col("end_date").fill_null(date(2025, 12, 31)), died=DEAD)
    birth, entry, end = (
        lives[name].cast(int).to_numpy() for name in ("date_of_birth", "commencement_date", "end_date")
    )
    eve = (date.fromisoformat(check["subject"]) - date(1970, 1, 2)).days

    def weight(until):
        return (
            np.exp(0.1 * (np.clip(until, entry, end) - birth) / 365.25) - np.exp(0.1 * (entry - birth) / 365.25)
        ).sum()

    p, before, total = weight(eve) / weight(end), (lives["died"].to_numpy() & (end <= eve)).sum(), lives["died"].sum()
    assert check["value"] == pytest.approx((before / p) / ((total - before) / (1 - p)))
    assert result.tables["summary"]["restricted_life_expectancy"].null_count() == 2


def test_a_later_start_cures_missing_deaths():
    lives = annuity_extract(3000, faults=["missing_deaths"])

    assert (
        run(lives, study_start=audited(run(lives), "missing_deaths")["subject"]).finding("data_quality").status
        == "green"
    )


def test_births_spread_over_new_years_days_are_amber():
    new_year = pl.when(ROW % 45 == 0).then(pl.col("date_of_birth").dt.truncate("1y")).otherwise("date_of_birth")

    assert weaknesses(run(LIVES.with_columns(date_of_birth=new_year))) == {"default_birth_dates": "amber"}


def test_one_person_under_two_numbers_is_kept_and_counted():
    result = run(LIVES.vstack(LIVES.head(30).with_columns(pl.col("id") + "b")))

    assert (audited(result, "duplicates")["status"], audited(result, "duplicates")["value"]) == ("amber", 30)


def test_a_block_transferred_in_is_amber():
    day = date(2010, 4, 1)
    joins = (pl.col("commencement_date") < day) & (pl.col("end_date") > day).fill_null(True) & (ROW % 5 == 0)
    lives = LIVES.with_columns(transfer_in_date=pl.when(joins).then(day))

    check = audited(run(lives), "bulk_transfer")

    assert (check["status"], check["value"], check["subject"]) == ("amber", lives["transfer_in_date"].count(), str(day))


def test_pass_marks_move_a_verdict():
    lives = annuity_extract(3000, faults=["bad_dates"])

    assert run(lives, pass_marks={"date_order": {"red": 0.001}}).finding("date_order").status == "red"


def test_a_check_without_its_columns_is_not_tested():
    result = engine.run("survival", pl.DataFrame({"entry_age": [60] * 30, "exit_age": range(61, 91), "died": 1}))

    assert sum(not finding.tested for finding in result.findings) == 7
    assert "Seven more could not be made" in result.finding("data_quality").headline
