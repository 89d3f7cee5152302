"""The reserve study, from a table of cells to its verdicts."""

import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

import engine
from engine.errors import InputError
from engine.reserving.examples import paid_triangle
from engine.reserving.reserve.study import more_live
from tests.engine.reserving.published import TAYLOR_ASHE

# Mack (1993).
RESERVE, SE = 18_680_856, 2_447_095
LATEST = TAYLOR_ASHE.latest.sum()


def cells(cumulative=TAYLOR_ASHE.cumulative, column="paid", scale=1):
    origin, lag = np.nonzero(~np.isnan(cumulative))
    return pl.DataFrame({"origin": 2001 + origin, "development": lag + 1, column: cumulative[origin, lag] * scale})


def run(data=None, **params):
    return engine.run("reserve", cells() if data is None else data, **{"tail": 1, "methods": ["mack"]} | params)


def row(result, method="mack"):
    return result.tables["summary"].filter(method=method).row(0, named=True)


def finding(result, name):
    return next(finding for finding in result.findings if finding.id == name)


def lognormal(mean, se):
    spread = 1 + (se / mean) ** 2
    return stats.lognorm(math.sqrt(math.log(spread)), scale=mean / math.sqrt(spread))


def test_mack_gives_the_published_reserve_and_lognormal_percentiles():
    result = run(currency="GBP", scale=1)

    assert (row(result)["unpaid"], row(result)["se"]) == pytest.approx((RESERVE, SE), abs=1)
    assert row(result)["p995"] == pytest.approx(lognormal(RESERVE, SE).ppf(0.995))
    assert "still to be paid at £18.7m" in finding(result, "reserve_range").headline


def test_incurred_amounts_are_never_called_unpaid_and_percentiles_fit_the_ultimate():
    result = run(cells(column="incurred"))

    assert row(result)["unpaid"] is None
    assert row(result)["p995"] == pytest.approx(lognormal(RESERVE + LATEST, SE).ppf(0.995) - LATEST)
    assert "still to be paid" not in result.to_json()


def test_a_tail_that_matters_is_asked_about_with_its_cost():
    with pytest.raises(InputError, match=r"8\.4% of the reserve") as refusal:
        run(tail=None)

    assert [question.param for question in refusal.value.questions] == [("tail",)]


def test_the_exponential_tail_matches_r_chainladder():
    assert row(run(tail="exponential"))["reserve"] == pytest.approx(20_245_461, abs=1)


@pytest.mark.parametrize("method", ["mack", "bootstrap"])
def test_a_tail_multiplies_ultimates_and_errors(method):
    plain, tailed = (row(run(methods=[method], tail=tail, trials=200), method) for tail in (1, 1.1))

    assert (tailed["ultimate"], tailed["se"]) == pytest.approx((1.1 * plain["ultimate"], 1.1 * plain["se"]))


def test_an_empty_young_origin_is_refused_or_red_unless_premium_prices_it():
    data = cells().with_columns(paid=pl.when(origin=2010).then(0).otherwise("paid"), premium=8e6)

    with pytest.raises(InputError, match=r"(?s)2010.*allow_empty_origins"):
        run(data)
    first = run(data, allow_empty_origins=True).findings[0]
    assert (first.id, first.status) == ("data", "red")
    assert finding(run(data, methods=["cape_cod"]), "data").status == "green"


@pytest.mark.parametrize(
    ("method", "named"),
    [("cape_cod", "premium"), ("separation", "premium"), ("ppcf", "finalised"), ("granular", "claim")],
)
def test_an_absent_input_is_named(method, named):
    with pytest.raises(InputError, match=named):
        run(methods=[method])


def test_an_excluded_ratio_leaves_the_factor_and_skips_other_methods_without_blame():
    result = run(methods=["mack", "odp"], exclude=[{"origin": 2004, "development": 3}])
    kept = np.delete(TAYLOR_ASHE.cumulative[:7], 3, axis=0)

    assert result.tables["factors"]["factor"][2] == pytest.approx(kept[:, 3].sum() / kept[:, 2].sum())
    assert "18,680,856" in row(result)["note"]
    assert (row(result, "odp")["status"], finding(result, "data").status) == ("skipped", "green")


@pytest.mark.parametrize(("origin", "lag"), [("2001", 9), ("2010", 1), ("1999", 1), ("2001", 10)])
def test_a_ratio_that_is_absent_or_alone_cannot_be_excluded(origin, lag):
    with pytest.raises(InputError, match="exclude"):
        run(exclude=[{"origin": origin, "development": lag}])


def test_the_cells_that_can_be_clicked_are_the_live_choices():
    result = run()
    heat = next(chart for chart in result.charts if chart.toggles == "exclude").panels[0].marks[0]
    live = next(live for live in more_live(result.tables) if live.param == "exclude")

    assert [key for keys in heat.keys for key in keys if key] == [choice.value for choice in live.choices]
    assert len(live.choices) == 44


@pytest.mark.parametrize(("share", "status"), [(0.9, "red"), (0.97, "amber"), (1.05, "green"), (1000, "amber")])
def test_the_booked_reserve_is_placed_and_priced(share, status):
    result = run(booked=share * RESERVE, currency="GBP", scale=1000)
    verdict = finding(result, "booked_reserve")

    assert verdict.status == status
    assert verdict.amount == pytest.approx(1000 * abs(share - 1) * RESERVE, rel=1e-5)
    chance = lognormal(RESERVE, SE).sf(share * RESERVE)
    assert result.tables["booked"]["chance_exceeded"][0] == pytest.approx(chance, abs=1e-6)


def test_the_forms_of_the_chain_ladder_count_once():
    assert finding(run(methods=None, trials=100), "method_spread").status == "info"


@pytest.mark.parametrize(
    ("fault", "name", "words"),
    [({"speed_up": 0.08}, "settlement_rate", "faster"), ({"inflation": 0.3}, "calendar_effect", "usual pattern")],
)
def test_a_planted_fault_is_found(fault, name, words):
    verdict = finding(run(paid_triangle(**fault)), name)

    assert verdict.status == "red"
    assert words in verdict.headline


@pytest.mark.parametrize("size", [3, 6])
@pytest.mark.parametrize("level", [100.0, -100.0])
def test_a_triangle_that_never_moves_needs_no_reserve(size, level):
    flat = np.where(np.add.outer(range(size), range(size)) < size, level, np.nan)

    result = run(cells(flat), methods=None, cumulative=True, tail=None, trials=10, booked=0)

    assert row(result)["reserve"] == 0
    assert finding(result, "tail_factor").status == "green"


def test_with_every_method_skipped_there_is_no_estimate():
    assert not finding(run(methods=["odp"], last_n=3, booked=1), "reserve_range").tested


def test_a_tail_near_nothing_is_refused():
    with pytest.raises(InputError, match="tail"):
        run(tail=5e-324)


def test_a_monthly_triangle_is_worded_in_months_and_its_ratios_can_be_left_out():
    data = cells().with_columns(origin=pl.date(2025, pl.col("origin") - 2000, 1))

    result = run(data, exclude=[{"origin": "2025-04", "development": 3}])

    assert "month 10" in finding(result, "tail_factor").headline
    # Ten months of development all fall within the next year.
    assert row(result)["one_year_se"] == pytest.approx(row(result)["se"])


def test_simulated_figures_vary_between_seeds_as_their_standard_errors_say():
    runs = pl.concat(run(methods=["bootstrap"], trials=2000, seed=seed).tables["summary"] for seed in range(40))

    for column in ("reserve", "se", "cv", "p75", "p995"):
        # The deviation of 40 runs is itself out by 11% or so.
        assert runs[column].std() == pytest.approx(runs[f"{column}_se"].mean(), rel=0.4)
    assert row(run())["p995_se"] is None
