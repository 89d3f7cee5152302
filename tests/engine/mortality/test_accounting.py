from datetime import date

import polars as pl
import pytest

from engine.mortality.examples import annuity_extract
from tests.engine.mortality.extracts import A_DEATH, HEADER, dated, pooled, reasons, run


def summary(result):
    return result.tables["summary"].row(0, named=True)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("1,,M,2010-01-01,,alive,1", "unreadable"),
        ("1,1950-01-01,,2010-01-01,,alive,1", "unreadable"),
        ("1,1950-01-01,M,2010-01-01,,lapsed,1", "unreadable"),
        ("1,1950-01-01,M,2010-01-01,2020-02-30,dead,1", "unreadable"),
        (A_DEATH, "duplicate"),
        ("1,1950-01-01,M,2010-01-01,,commuted,1", "missing_end_date"),
        ("1,1950-01-01,M,2010-01-01,9999-12-31,dead,1", "missing_end_date"),
        ("1,1950-01-01,M,1949-01-01,,alive,1", "date_order"),
        ("1,1950-01-01,M,2010-01-01,2009-12-31,dead,1", "date_order"),
        ("1,1950-01-01,M,2010-01-01,2026-01-01,dead,1", "date_order"),
        ("1,1950-01-01,M,2026-01-01,,alive,1", "date_order"),
        ("1,1910-01-01,M,1975-01-01,,alive,1", "implausible_age"),
        ("Z,1930-01-01,F,2000-01-01,,alive,5", "merged"),
        ("1,1950-01-01,M,2015-01-01,2015-01-01,dead,1", "no_exposure"),
        ("1,1970-01-01,M,2020-01-01,,alive,1", "no_exposure"),
        ("1,1950-01-01,M,2010-01-01,1900-01-01,alive,1", None),
        ("1,1950-01-01,M,2010-01-01,2025-12-31,In Payment,", None),
        ("1,1800-01-01,M,1860-01-01,1880-01-01,Deceased,1", None),
        ("Z,1935-01-01,M,2000-01-01,,alive,5", None),
    ],
)
def test_each_row_falls_under_the_first_reason_that_applies(row, reason):
    result = pooled(dated(A_DEATH, row))

    assert reasons(result) == ({2: reason} if reason else {})
    assert result.tables["row_accounting"]["rows"].sum() == 2
    assert result.tables["row_accounting"].height == 8


def test_overlapping_pensions_are_one_life_that_dies_once():
    life = "7,1940-01-01,M"
    result = pooled(
        dated(
            f"{life},2012-01-01,2020-01-01,dead,10",
            f"{life},2005-01-01,2010-01-01,commuted,20",
            f"{life},2008-01-01,,alive,30",
            f"{life},2001-01-01,2005-01-01,transferred,40",
            ",1941-01-01,M,2024-12-31,,alive,0",
            ",1941-01-01,M,2024-12-31,,alive,1",
        )
    )

    assert reasons(result) == {2: "merged", 3: "merged"}
    days = (date(2020, 1, 1) - date(2001, 1, 1)).days + 2 * 365
    assert summary(result)["exposure_years"] == pytest.approx(days / 365.25)
    assert [summary(result)[name] for name in ("lives", "deaths", "total_pension")] == [4, 1, 101]
    assert dict(result.tables["in_force"].rows())[date(2009, 6, 30)] == 1


def test_both_ends_of_the_window_are_inside_it():
    rows = [f"{day},1940-01-01,M,2005-01-01,{day},dead,1" for day in ("2019-12-31", "2020-01-01", "2020-12-31")]
    result = pooled(dated(*rows, A_DEATH), study_start="2020-01-01", study_end="2020-12-31")

    assert reasons(result) == {1: "no_exposure"}
    assert summary(result)["deaths"] == 2
    assert summary(result)["exposure_years"] == pytest.approx((1 + 366 + 366) / 365.25)
    assert result.tables["in_force"]["lives"].to_list() == [2] * 11 + [1]


def test_a_life_comes_into_view_when_it_is_transferred_in():
    result = pooled(dated(f"{A_DEATH},2025-11-20", header=(*HEADER, "transfer_in_date")))

    assert summary(result)["exposure_years"] == pytest.approx(10 / 365.25)


def test_a_date_of_death_does_not_undo_an_earlier_transfer():
    header = (*HEADER, "DOD")
    rows = ("1,1940-01-01,M,2010-01-01,2011-01-01,transferred,1,2020-01-01", f"{A_DEATH},1995-01-11")

    assert summary(pooled(dated(*rows, header=header)))["exposure_years"] == pytest.approx(375 / 365.25)
    assert summary(pooled(dated(*rows, header=header).drop("status")))["deaths"] == 2


def test_ended_pensions_are_brought_up_to_the_extract_date():
    rows = dated("1,1940-01-01,M,2010-01-01,2021-12-31,dead,100", "2,1940-01-01,M,2010-01-01,,alive,100")

    assert summary(pooled(rows, pension_increase=0.03))["total_pension"] == pytest.approx(100 * 1.03**4 + 100)


def test_the_two_layouts_give_the_same_curves():
    lives = annuity_extract(1500)

    def age(day):
        return (day - lives["date_of_birth"]).dt.total_days().to_numpy() / 365.25

    end = lives["end_date"].fill_null(date(2025, 12, 31))
    ages = lives.select("sex", "status", entry_age=pl.Series(age(lives["commencement_date"])), exit_age=age(end))

    assert run(ages).tables["curve_steps"].equals(run(lives).tables["curve_steps"])
