"""What a viewer gets, who may move the start age and the grouping, and subtract one answer from another."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import engine
from engine.mortality.examples import annuity_extract
from engine.mortality.survival.disclosure import stopping_months
from tests.engine.mortality.extracts import run, words

ROW = pl.int_range(pl.len())
LIVES = annuity_extract(1200).with_columns(region=pl.when(ROW < 4).then(pl.lit("Boardroom")).otherwise("region"))
DATA = engine.read("survival", LIVES)
COUNTS = {"summary": ("lives", "deaths", "lives_at_start"), "curve_steps": ("at_risk",), "in_force": ("lives",)}


@pytest.mark.parametrize("group_by", [[], ["sex"], ["region"], ["sex", "region", "pension_band"]])
@pytest.mark.parametrize("start_age", [50, 60, 75, 88, 89, 95])
def test_no_count_is_small_or_exact_and_no_small_group_is_named(group_by, start_age):
    result = run(DATA, group_by=group_by, start_age=start_age)

    shown = result.shared_tables
    moving = shown["row_accounting"].filter(pl.col("reason").is_in(["used", "no_exposure"]))["rows"]
    for counts in (moving, *(shown[table][column] for table, columns in COUNTS.items() for column in columns)):
        assert ((counts >= 10) & (counts % 10 == 0)).all()
    assert (shown["summary"]["exposure_years"] % 100 == 0).all()
    assert (shown["summary"]["median_age"] % 1 == 0).all()
    assert shown["summary"]["total_pension"].count() == 0
    behind = result.tables["curve_steps"].join(shown["curve_steps"], on=["group", "age"], how="semi")
    assert (behind.filter(pl.col("age") > start_age)["at_risk"] >= 10).all()
    assert "Boardroom" not in result.shared().to_json()


def test_analysts_keep_the_exact_figures():
    summary = run(DATA, group_by=["region"], start_age=50).tables["summary"]

    assert summary.row(0)[:3] == ("Boardroom", 50, 4)
    assert summary["total_pension"].sum() == pytest.approx(LIVES["pension"].sum())


def test_findings_quote_no_count_that_moves_with_the_start_age():
    result = run(annuity_extract(6000), start_age=70)

    summary = result.tables["summary"]
    exact = [summary["lives"].sum(), summary["deaths"].sum(), *summary["lives"]]
    assert all(count % 10 == 0 or f"{count:,}" not in words(result) for count in exact)
    assert any(count % 10 for count in exact)


def test_nothing_shown_depends_on_one_persons_pension_or_the_oldest_death():
    oldest = (pl.col("end_date") - pl.col("date_of_birth")).arg_max() == ROW
    other = LIVES.with_columns(
        pension=pl.when(ROW == 7).then(9e6).otherwise("pension"),
        date_of_birth=pl.when(oldest).then(pl.col("date_of_birth") - timedelta(20)).otherwise("date_of_birth"),
    )

    for start_age in (88, 89):
        assert run(other, start_age=start_age).shared().to_json() == run(LIVES, start_age=start_age).shared().to_json()


def test_a_death_among_a_few_early_lives_cannot_be_had_by_dividing_two_curves():
    spells = {"entry_age": [60, 60] + [62] * 40, "exit_age": [60.5, 90, *range(63, 103)], "died": 1}

    result = engine.run("survival", pl.DataFrame(spells), start_age=60)

    assert result.shared_tables["curve_steps"].is_empty()
    assert result.shared_tables["summary"]["restricted_life_expectancy"][0] is None


def test_the_total_less_the_curves_shown_never_leaves_under_ten_lives():
    result = run(DATA, group_by=["region"], start_age=70)

    shown = result.shared_tables["curve_steps"]
    hidden = result.tables["curve_steps"].join(shown, on=["group", "age"], how="anti")
    left = hidden.join(shown, on="age", how="semi").group_by("age").agg(pl.col("at_risk").sum())["at_risk"]
    assert shown["group"].n_unique() >= 3
    assert not left.is_between(1, 9).any()
    assert result.shared_tables["tests"].is_empty()


def test_the_smallest_other_curve_stops_with_one_that_has_dwindled():
    at_risk = np.array([[20, 9, 5, 1, 0], [40, 30, 20, 12, 0], [90, 80, 70, 60, 0]])

    assert stopping_months(at_risk, np.full(3, np.inf)).tolist() == [1, 1, 4]
