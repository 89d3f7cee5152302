"""The files beside the model, the proxy fitted to runs, and the re-run list."""

import numpy as np
import polars as pl
import pytest

from engine.capital.model import example_runs
from engine.capital.model.file import MODEL
from engine.capital.model.template import life_insurer
from engine.capital.scr import proxy_fit, reruns
from engine.capital.scr.evidence import Evidence
from engine.capital.scr.inputs import EXACT, RUNS, SCENARIO_SET
from engine.capital.scr.params import CapitalParams
from engine.capital.scr.proxy_findings import extrapolation, proxy_error
from engine.capital.scr.summary import measures
from engine.errors import InputError, LimitError
from engine.reading.spec import Limits, Reading

EXAMPLE = example_runs.example_model()


def read(expected, source):
    return expected.load(expected.open(source, Reading(), Limits()))


def test_columns_are_matched_to_factors_by_name_or_label_in_any_order():
    runs = example_runs.calibration_runs(20)
    kept = runs.select(reversed(runs.columns)).rename(
        {"credit_spread": "Credit Spread (bp)", "lapse": "Lapse rate change"}
    )
    kept = kept.with_row_index("line").with_columns(comment=pl.lit("checked"))
    assert (read(RUNS, kept).values(EXAMPLE) == runs.drop("heavy").to_numpy()).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda runs: runs.rename({"equity": "equitty"}), 'no risk factor called "equitty"'),
        (lambda runs: runs.drop("lapse"), "no column for lapse"),
        (lambda runs: runs.with_columns(Equity=pl.col("lapse")), "two columns for equity"),
        (lambda runs: runs.with_columns(runs["heavy"].scatter(4, None)), "no usable number for scenario 5"),
        (lambda runs: runs.with_columns(pl.col("equity") * 100).rename({"equity": "equity %"}), "in per cent"),
        (lambda runs: runs.head(3), "at least 4"),
        (lambda runs: runs.head(12), "too few"),
    ],
)
def test_runs_that_would_give_a_wrong_proxy_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        proxy_fit.fit_proxy(EXAMPLE, read(RUNS, change(example_runs.calibration_runs(50))), 3)


def test_a_search_past_the_limit_is_refused():
    factors = [{"name": f"x{at}", "distribution": "normal", "mean": 0, "sd": 1} for at in range(60)]
    model = read(MODEL, {"convention": "loss", "factors": factors})
    runs = pl.DataFrame(np.ones((5, 61)), schema=[*model.names, "heavy"], orient="row")
    with pytest.raises(LimitError, match="max_degree"):
        proxy_fit.fit_proxy(model, read(RUNS, runs), 4)


@pytest.mark.parametrize(("reach", "status"), [(1, "green"), (3, "amber")])
def test_own_funds_are_fitted_and_shown_as_a_loss_with_a_warning_beyond_the_runs(reach, status):
    model = read(MODEL, life_insurer() | {"convention": "own_funds"})
    runs = example_runs.calibration_runs(60).with_columns(heavy=2490 + 800 * pl.col("equity"))
    fit = proxy_fit.fit_proxy(model, read(RUNS, runs), 3)
    tables = proxy_fit.fit_tables(fit, np.outer([0, -0.3 * reach], np.eye(6)[0]), base=2500)
    tables["capital"] = pl.DataFrame(list(proxy_fit.fit_measures(fit).items()), ["measure", "value"], orient="row")
    assert dict(tables["proxy_terms"].iter_rows()) == pytest.approx({"1": 10, "equity": -800})
    assert [finding.status for finding in extrapolation(Evidence(CapitalParams(), tables))] == [status]


def verdict(tables):
    return proxy_error(Evidence(CapitalParams(), tables | {"capital": measures({})}))


def corrected(losses, results, *, rank, bound, model=EXAMPLE, base=0):
    names = pl.Series([f"S{at}" for at in range(len(losses))])
    given = {"names": names, "losses": losses, "values": np.zeros((len(losses), 6)), "rank": rank, "bound": bound}
    listed = reruns.rerun_tables(model, **given, exact=None, base=base)
    assert verdict(listed).status == "info"
    exact = pl.DataFrame({"scenario": names, "heavy": results}).join(listed["rerun"], on="scenario")
    tables = reruns.rerun_tables(model, **given, exact=read(EXACT, exact), base=base)
    return tables["rerun_check"].row(0, named=True), verdict(tables)


@pytest.mark.parametrize("seed", range(10))
def test_the_short_list_gives_the_scr_of_running_everything(seed):
    rng = np.random.default_rng(seed)
    losses = 400 * rng.standard_normal(2000)
    heavy = losses + 40 * (rng.uniform(-1, 1, 2000) if seed % 2 else rng.choice([-1, 1], 2000))
    model = read(MODEL, life_insurer() | {"convention": "own_funds"})
    check, finding = corrected(losses, 3000 - heavy, rank=1990, bound=40, model=model, base=3000)
    assert check["corrected_scr"] == pytest.approx(np.sort(heavy)[1989])
    assert check["listed"] < 40
    assert finding.status == "green"


def test_a_missing_result_is_amber_and_a_broken_bound_is_red():
    losses = np.array([0.0, 90, 100, 110, 200])
    check, finding = corrected(losses, [0, 95, None, 108, 200], rank=3, bound=10)
    assert (finding.status, check["listed"], check["low"], check["high"]) == ("amber", 3, 95, 108)
    check, finding = corrected(losses, [0, 95, None, 121, 200], rank=3, bound=10)
    assert (finding.status, check["worst_scenario"]) == ("red", "S3")


def test_a_long_list_is_warned_of():
    losses = np.arange(1001.0)
    assert "the list is long" in corrected(losses, losses, rank=996, bound=500)[1].detail


def test_exact_results_need_a_bound_and_known_scenarios():
    exact, scenarios = read(EXACT, EXACT.example()), read(SCENARIO_SET, SCENARIO_SET.example().head(10))
    with pytest.raises(InputError, match="error_bound"):
        reruns.check_exact(exact, None, None)
    with pytest.raises(InputError, match=exact.names[0]):
        reruns.check_exact(exact, 30, scenarios)
