"""What a reader meets: headlines, chart titles and the progress bar."""

import re

import polars as pl
import pytest

import engine
from engine.capital import examples
from engine.capital.model import example_runs
from engine.capital.model.template import life_insurer
from engine.runner import prepare
from engine.simulation import Job
from tests.engine.capital.plain import daily_history

HISTORY, MODEL = examples.market_history(df=3, seed=4), {"model": life_insurer()}
MARKETS, LOSSES = {**examples.HISTORY_PARAMS, "trials": 200}, {**examples.SCENARIO_PARAMS, "scr": 1000}
CHANGES = {"flip": [], "transform": "diff", "trials": 20}
RUNS = [
    ("dependence", HISTORY, MARKETS | {"rho": 0.1}),
    ("dependence", HISTORY.head(25), MARKETS | {"tail_level": 0.95}),
    ("dependence", None, {"rho": 0.5, "df": 1}),
    ("proxy", examples.out_of_sample(understates_tail=True), LOSSES | {"refinement": "shift"}),
    ("proxy", examples.out_of_sample(10), LOSSES),
    ("capital", MODEL, {"trials": 20_000, "df": 1, "scenarios": {"Crash": {"equity": -0.4}}}),
    ("capital", MODEL | {"scenario_set": example_runs.scenario_set(1)}, {"error_bound": 5}),
    ("copula-test", None, {"trials": 20, "df": 4, "methods": "gaussian_spearman"}),
]


@pytest.mark.parametrize(("study", "data", "params"), RUNS)
def test_headlines_are_short_and_plain_with_no_false_precision(study, data, params):
    result = engine.run(study, data, **params, currency="GBP", scale=1_000_000)

    for finding in result.findings:
        assert len(finding.headline.split()) <= 28
        assert not re.search(r"_|heavy|degrees of freedom|half-space|£\d\.\d{3}|£\d{3}\.\d", finding.headline)
        assert not re.search(r"(?<![\d,.])1 (scenarios|degrees|months|runs)", finding.headline + finding.detail)


def test_a_priced_runs_progress_never_goes_back():
    shares = []

    prepare("dependence", {"history": HISTORY, **MODEL}, MARKETS).execute(Job(progress=shares.append))

    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_long_history_is_thinned_evenly_so_that_its_corners_are_no_denser_than_they_were():
    result = engine.run("dependence", daily_history(9001, 2), **CHANGES)

    marks = next(chart for chart in result.charts if chart.id == "ranks").panels[0].marks
    drawn = {mark.name: len(mark.x) for mark in marks if mark.kind == "points"}
    both_bad = result.tables["tail_curve"].filter(tail="upper", level=0.9)["joint_count"].item()
    assert drawn["Both very bad"] / sum(drawn.values()) == pytest.approx(both_bad / 9000, rel=0.25)


def test_long_names_are_numbered_along_the_foot_of_the_matrix():
    history = daily_history(50, 3).select("date", pl.exclude("date").name.prefix("Sterling investment grade "))

    panel = engine.run("dependence", history, **CHANGES).charts[-1].panels[0]

    assert panel.x.categories == ("1", "2")
    assert [label[:2] for label in panel.y.categories] == ["1.", "2.", "3."]


def test_a_history_of_one_row_is_refused_for_its_length():
    with pytest.raises(engine.InputError, match="has 1 row"):
        engine.run("dependence", HISTORY.head(1))
