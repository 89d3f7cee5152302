"""The timeline's figures, against plain counting, peers, and portfolios generated from known events."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from lifelines import KaplanMeierFitter
from scipy import stats
from scipy.interpolate import BSpline

import engine
from engine.mortality.dates import day_number
from engine.mortality.examples import Events, annuity_extract
from engine.mortality.timeline import delay
from tests.engine.mortality.timelines import CALM, THEN, TODAY, book, row, run, story


def life_days(extract, first, last):
    """The slow way: a row for each day that each life is at risk."""
    day, end = pl.col("day"), pl.col("end_date")
    days = pl.DataFrame({"day": pl.date_range(first, last, eager=True)})
    return (
        extract.join(days, how="cross")
        .filter(day > pl.col("commencement_date"), end.is_null() | (day <= end))
        .with_columns(
            died=((day == end) & (pl.col("status") == "dead")).fill_null(False).cast(int),
            age=(day - pl.col("date_of_birth")).dt.total_days() / 365.25,
            t=day.cast(int),
        )
    )


@pytest.fixture(scope="module")
def small():
    extract = annuity_extract(1500, seed=3, events=Events())
    # Every death, and few enough of the living for a regression on life-days.
    extract = extract.filter((pl.col("status") == "dead") | (pl.int_range(pl.len()) % 8 == 0))
    result = run(extract, study_start="2024-01-01", factors=["sex", "pension"], knots_per_year=1.5, bandwidth_days=31)
    return life_days(extract, date(2024, 1, 1), TODAY), result.tables


def poisson(split, tables, calendar_terms):
    shares = tables["delay"]["reported_share"].to_numpy()
    seen = np.maximum(shares[np.minimum(day_number(TODAY) - split["t"].to_numpy(), 730)], 1e-6)
    lives = split.select(pl.col("age") - 75, (pl.col("sex") == "M").cast(float), pl.col("pension") / 1e4).to_numpy()
    design = np.hstack([calendar_terms, lives])
    return sm.GLM(split["died"].to_numpy(), design, sm.families.Poisson(), offset=np.log(seen / 365.25)).fit(tol=1e-11)


def test_the_hazard_is_a_running_mean_of_deaths_over_lives_cut_at_the_ends(small):
    split, tables = small
    counted = split.group_by("day").agg(at_risk=pl.len(), deaths=pl.col("died").sum()).sort("day")
    rates = pd.Series((counted["deaths"] / counted["at_risk"]).to_numpy())
    seen = pd.Series(tables["delay"]["reported_share"].to_numpy()[::-1])

    hazard, window = tables["hazard"], {"window": 31, "center": True, "min_periods": 1}
    assert hazard.select("date", "at_risk", "deaths").rows() == counted.rows()
    assert hazard["hazard"].to_numpy() == pytest.approx(365.25 * rates.rolling(**window).mean())
    nowcast = 365.25 * rates.rolling(**window).sum() / seen.rolling(**window).sum()
    assert hazard["nowcast_hazard"].to_numpy()[:-30] == pytest.approx(nowcast[:-30])


def test_seasons_and_the_worst_run_match_statsmodels_on_life_days(small):
    split, tables = small
    y = (split["t"].to_numpy() - day_number(date(2000, 1, 1)) + 0.5) / 365.25
    fit = poisson(split, tables, np.column_stack([y * 0 + 1, y - 25, np.cos(2 * np.pi * y), np.sin(2 * np.pi * y)]))
    _, trend, a, b = fit.params[:4]

    peak_day = 365.25 * np.arctan2(b, a) / (2 * np.pi) % 365.25
    assert tables["seasonality"]["value"].to_list() == pytest.approx([np.hypot(a, b), peak_day, trend], rel=1e-6)
    assert tables["seasonality"]["std_error"][2] == pytest.approx(fit.bse[1], rel=1e-5)
    by_day = split.with_columns(e=fit.mu).group_by("day").agg(pl.col("died", "e").sum()).sort("day")
    runs = by_day.with_columns(pl.col("died", "e").rolling_sum(29, center=True)).drop_nulls()
    residuals = sm.families.Poisson().resid_dev(runs["died"].to_numpy(), runs["e"].to_numpy())
    day, deaths, expected, _, residual, *_ = tables["shock"].row(0)
    assert (day, deaths) == runs.row(int(residuals.argmax()))[:2]
    assert (expected, residual) == pytest.approx((runs["e"][int(residuals.argmax())], residuals.max()), rel=1e-5)


def test_the_level_and_its_limits_match_statsmodels_with_scipys_splines(small):
    split, tables = small
    knots = np.r_[[0] * 3, np.linspace(0, 731, 3 + 1), [731] * 3]
    splines = BSpline.design_matrix(np.arange(731) + 0.5, knots, 3).toarray()
    fit = poisson(split, tables, splines[split["t"].to_numpy() - day_number(date(2024, 1, 1))])

    centred = splines - splines.mean(axis=0)
    f, error = centred @ fit.params[:6], np.sqrt(np.einsum("ti,ij,tj->t", centred, fit.cov_params()[:6, :6], centred))
    assert tables["level"]["multiplier"].to_numpy() == pytest.approx(np.exp(f), rel=1e-5)
    assert tables["level"]["upper"].to_numpy() == pytest.approx(np.exp(f + 1.959964 * error), rel=1e-4)


def test_the_delay_is_lifelines_kaplan_meier_in_reversed_time():
    rng = np.random.default_rng(5)
    delays, waited = rng.integers(-5, 800, 4000), rng.integers(0, 1200, 4000)
    kept = (delays >= 0) & (delays <= np.minimum(waited, 730))
    peer = KaplanMeierFitter().fit(1000 - delays[kept], entry=999.5 - np.minimum(waited[kept], 730))

    assert delay.from_reports(delays, waited).shares == pytest.approx(peer.predict(999.5 - np.arange(731)).to_numpy())


def test_bands_never_fall_are_capped_and_are_joined_through_their_midpoints():
    shares = delay.from_bands(np.array([31, 60, 50, 0, 120]), np.array([100, 100, 100, 0, 100])).shares

    # By hand: (-1, 0), (14.5, 0.31), (44.5, 0.6), (74.5, 0.6), no band at 104.5, (134.5, 1).
    assert shares[[0, 14, 60, 91, 135, 730]] == pytest.approx([0.02, 0.3, 0.6, 0.6 + 0.4 * 16.5 / 60, 1, 1])


@pytest.mark.parametrize("source", ["date_reported", "earlier"])
def test_a_known_delay_is_recovered(source):
    data = {"extract": book(TODAY, 200_000)}
    if source == "earlier":
        data = {"extract": data["extract"].drop("date_reported"), "earlier": book(THEN, 200_000)}

    result = run(data, earlier_extract_date=THEN)

    days = np.array([30, 91, 182, 365])
    truth = stats.lognorm(Events.delay_spread, scale=Events.median_delay).cdf(days + 1)
    assert result.tables["delay"]["reported_share"].to_numpy()[days] == pytest.approx(truth, abs=0.04)
    assert result.finding("reporting_delay").status == "amber"


def test_a_shock_is_hidden_in_one_extract_revealed_by_the_nowcast_and_confirmed_by_the_next():
    result = story()
    peak, year_before = (row(result, "hazard", date=day) for day in (Events.shock_date, date(2023, 10, 28)))

    assert peak["later_hazard"] > 1.8 * year_before["hazard"]
    assert peak["hazard"] < 0.65 * peak["later_hazard"]
    assert peak["nowcast_hazard"] == pytest.approx(peak["later_hazard"], rel=0.15)
    assert abs(result.tables["shock"]["date"][0] - Events.shock_date).days < 14
    assert (result.findings[0].id, result.findings[0].status) == ("shock", "red")
    assert result.finding("nowcast_check").status == "green"
    assert "hid a shock" in result.charts[0].title


def test_six_knots_or_more_suit_a_shock_and_find_its_height():
    result = run(book(TODAY, 200_000), knots_per_year=12)

    truth = Events().multiplier(result.tables["level"]["date"].to_physical().to_numpy())
    height = row(result, "level", date=Events.shock_date)["multiplier"]
    assert height == pytest.approx(truth.max() / stats.gmean(truth), rel=0.1)
    assert result.tables["knots"].sort("bic")["knots_per_year"][0] >= 6


def test_intervals_cover_known_seasons_levels_and_unreported_deaths_about_95_times_in_100():
    covered, shocks = {"seasons": [], "level": [], "nowcast": []}, []
    for seed in range(40):
        first, later = (book(day, 12_000, seed, CALM) for day in (THEN, date(2030, 1, 1)))
        result = run(first, extract_date=THEN)
        _, value, error = result.tables["seasonality"].get_columns()
        covered["seasons"] += list((value - pl.Series([CALM.amplitude, CALM.peak_day, 0])).abs() < 1.96 * error)
        level = result.tables["level"]
        truth = CALM.multiplier(level["date"].to_physical().to_numpy())
        truth /= stats.gmean(truth)
        covered["level"] += list((level["lower"].to_numpy() < truth) & (truth < level["upper"].to_numpy()))
        months = later.filter(status="dead")["end_date"].dt.strftime("%Y-%m")
        for month, *_, nowcast, spread, _ in result.tables["nowcast"][-5:-1].rows():
            covered["nowcast"].append(abs((months == month).sum() - nowcast) < 1.96 * spread)
        shocks.append(result.finding("shock").status)

    for name, hits in covered.items():
        assert 0.89 < np.mean(hits) < 0.99, name
    assert shocks.count("green") >= 39


@pytest.mark.parametrize(("median", "status"), [(15, "green"), (55, "amber"), (130, "red")])
def test_the_delay_is_graded_at_three_months(median, status):
    assert run(book(TODAY, events=replace(CALM, median_delay=median))).finding("reporting_delay").status == status


@pytest.mark.parametrize(("stated", "status"), [(55, "green"), (35, "amber"), (200, "red")])
def test_the_nowcast_is_judged_by_the_later_count(stated, status):
    # The delay is learnt from one portfolio's reports, while the latest deaths come in at another pace.
    first, other = (book(THEN, 100_000, events=replace(CALM, median_delay=days)) for days in (stated, 55))
    recent = book(TODAY, 100_000, events=CALM).filter(pl.col("end_date") > date(2024, 6, 30))["id"].implode()
    latest = other.filter(pl.col("id").is_in(recent)).with_columns(date_reported=pl.lit(None, pl.Date))
    data = {"extract": pl.concat([first.filter(~pl.col("id").is_in(recent)), latest])}

    result = run(data | {"later": book(TODAY, 100_000, events=CALM)}, extract_date=THEN, later_extract_date=TODAY)

    assert result.finding("nowcast_check").status == status


def test_pass_marks_move_the_shock():
    assert story(pass_marks={"shock": {"red_ratio": 9}}).finding("shock").status == "amber"


def test_a_thin_start_takes_fewer_knots_and_says_so():
    result = engine.run("mortality-timeline", annuity_extract(), extract_date=TODAY)

    # The generator has no trend, so the truth is 1 throughout.
    assert result.tables["level"]["multiplier"].median() == pytest.approx(1, abs=0.2)
    assert "fewer bends (knots) than asked for" in result.finding("level").detail
