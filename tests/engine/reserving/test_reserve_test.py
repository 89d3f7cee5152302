import numpy as np
import polars as pl
import pytest
from scipy import stats

import engine
from engine.errors import LimitError
from engine.reserving.examples import paid_triangle
from engine.reserving.reserve_test.study import STUDY


def run(data=None, **params):
    return engine.run("reserve-test", data, **{"methods": ["mack"], "trials": 200, "draws": 100} | params)


def statuses(result):
    return {finding.id: finding.status for finding in result.findings}


def real_squares(cumulative):
    square, origin, lag = np.indices(cumulative.shape).reshape(3, -1)
    return pl.DataFrame(
        {
            "square": [f"s{number}" for number in square],
            "group": np.where(square % 2, "odd", "even"),
            "origin": 2001 + origin,
            "development": lag + 1,
            "paid": cumulative.ravel(),
        }
    )


def test_the_scores_agree_with_scipy():
    tables = run(reference="gamma").tables
    squares, summary = tables["squares"], tables["summary"].row(0, named=True)
    errors, u = (squares["estimate"] - squares["outcome"]).to_numpy(), squares["percentile"].to_numpy()
    spread = np.sqrt(np.log1p((squares["se"] / squares["estimate"]).to_numpy() ** 2))
    median = squares["estimate"].to_numpy() * np.exp(-(spread**2) / 2)

    assert u == pytest.approx(stats.lognorm.cdf(squares["outcome"].to_numpy(), spread, scale=median))
    assert (summary["bias"], summary["bias_se"]) == pytest.approx((errors.mean(), stats.sem(errors)))
    assert summary["rmsep"] == pytest.approx(np.linalg.norm(errors) / np.sqrt(200))
    assert summary["ks"] == pytest.approx(stats.kstest(u, "uniform").statistic)
    for row in tables["exceedance"].to_dicts():
        exact = stats.binomtest(int((u > row["level"]).sum()), 200, row["expected"], alternative="greater")
        assert row["p_value"] == pytest.approx(exact.pvalue)


@pytest.mark.parametrize(
    ("reference", "status", "words"),
    [("odp", "green", "right on average"), ("inflation", "red", "understates"), ("settlement", "red", "overstates")],
)
def test_a_change_that_the_chain_ladder_cannot_see_is_reported_as_its_bias(reference, status, words):
    finding = run(reference=reference).findings[0]

    assert finding.status == status
    assert words in finding.headline


def test_adding_a_method_changes_neither_the_squares_nor_the_others_draws():
    alone, joined = (run(methods=[*first, "bootstrap"], trials=20).tables["squares"] for first in ([], ["mack"]))

    assert joined.filter(method="bootstrap").equals(alone)


def test_a_method_with_no_range_gets_a_bias_alone_and_few_squares_cannot_confirm_a_tail():
    result = run(methods=["chain_ladder", "mack"], trials=20)

    assert list(statuses(result)) == ["bias_chain_ladder", "bias_mack", "tail_mack", "calibration_mack"]
    assert statuses(result)["tail_mack"] != "green"
    assert [finding.for_comparison for finding in result.findings] == [False, True, True, True]


def test_real_squares_are_scored_by_group_and_a_failed_fit_is_counted():
    cumulative = np.random.default_rng(1).gamma(50, 2, (4, 6, 6)).cumsum(axis=2)
    # This square's last lag falls, which the over-dispersed Poisson model cannot fit.
    cumulative[3, :, -1] = cumulative[3, :, -2] - 1

    tables = run(real_squares(cumulative), methods=["odp"]).tables

    counts = tables["summary"].select("group", "squares", "failed").rows()
    assert counts == [("all", 3, 1), ("even", 2, 0), ("odd", 1, 1)]
    hidden = cumulative[0, :, -1].sum() - np.fliplr(cumulative[0]).trace()
    assert tables["squares"].filter(square="s0")["outcome"].item() == pytest.approx(hidden)


def test_ones_own_triangle_sets_the_mean_outcome_and_prices_the_bias():
    own = paid_triangle()
    reserve = engine.run("reserve", own, methods=["chain_ladder"], tail=1).tables["summary"]["reserve"].item()

    steady, changed = (run(own, reference=world, currency="GBP", scale=1) for world in ("odp", "settlement"))

    assert steady.tables["summary"]["mean_outcome"].item() == pytest.approx(reserve, rel=0.02)
    assert changed.findings[0].amount == pytest.approx(reserve * changed.tables["summary"]["relative_bias"].item())


def test_counts_pay_when_claims_settle_faster():
    result = run(reference="claims", strength=0.08, trials=40)

    assert result.tables["detail"]["method"].to_list() == ["ppcf", "granular"]
    assert "claim detail pays: the payments-per-claim model" in result.findings[-1].headline


@pytest.mark.parametrize(
    "params",
    [{"trials": 1}, {"size": 3}, {"dispersion": 1e6}, {"reference": "legislative", "strength": 1}],
    ids=str,
)
def test_extreme_worlds_still_give_a_verdict_on_each_method(params):
    result = run(**{"methods": ["odp", "mack", "bootstrap"], "trials": 10} | params)

    assert {"bias_odp", "bias_mack", "bias_bootstrap"} <= set(statuses(result))


def test_work_that_cannot_be_done_is_refused_with_its_remedy():
    with pytest.raises(LimitError, match="the limit is 60"):
        run(methods=["bootstrap"], trials=1_000_000, draws=100_000)
    with pytest.raises(engine.InputError, match=r'finalised.*"claims"'):
        run(methods=["ppcf"])


def test_the_slider_on_show_means_the_same_in_every_world():
    def sliders(result):
        return [
            live.param
            for live in STUDY.more_live(result.tables)
            if live.low is not None and (live.value_in(result.params) or live.resolved(result.tables)) is not None
        ]

    assert sliders(run()) == ["severity"]
    assert sliders(run(strength=0.2)) == ["strength"]
    for reference, strength in (("inflation", 0.2), ("settlement", 0.06)):
        assert run(reference=reference, severity=2).tables["world"]["strength"][0] == pytest.approx(strength)
