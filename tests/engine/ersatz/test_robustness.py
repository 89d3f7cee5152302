import numpy as np
import pytest
from scipy import stats

import engine
from engine.runner import prepare
from engine.simulation import Job

GAMMAS = [{"family": "gamma", "shape": 2, "label": "mild"}, {"family": "gamma", "shape": 0.5, "label": "wild"}]
SHAPES = {"mild": 2, "wild": 0.5}


def run(**params):
    return engine.run("robustness", **{"references": GAMMAS, "methods": ["exp_plugin"], "trials": 4096} | params)


def exact(row):
    """A gamma loss over a gamma total is beta-prime."""
    shape, years = SHAPES[row["reference"]], row["history"]
    return stats.betaprime.sf(np.log(200) / years, shape, years * shape)


def test_the_grid_and_the_worst_case_match_the_closed_form():
    result = run(histories=[40, 10, 10], currency="GBP", scale=1000)
    grid, worst, finding = result.tables["grid"], result.tables["worst_case"], result.findings[0]

    for row in grid.rows(named=True):
        assert row["exceedance"] == pytest.approx(exact(row), abs=4.5 * row["exceedance_se"], rel=0)
        assert row["exceedance_se"] < 0.03 * exact(row)
    assert worst.select("history", "reference").rows() == [(10, "wild"), (40, "wild")]
    assert worst["robust_confidence"].to_list() == pytest.approx([1 - exact(r) for r in worst.rows(named=True)], 1e-3)
    assert (finding.status, finding.amount) == ("red", 1000 * grid["residual_var"].max())
    assert "ten years of data, our 1-in-200 estimate is beaten 1 year in 23" in finding.headline
    assert result.charts[0].panels[0].marks[0].texts[1][0] == "1 in 23 ◆"


def test_standard_errors_are_honest():
    rows = [run(histories=[10, 25], trials=1024, seed=seed).tables["grid"].rows(named=True) for seed in range(80)]
    errors = np.abs([[(row["exceedance"] - exact(row)) / row["exceedance_se"] for row in grid] for grid in rows])

    # Student's t on 15 degrees of freedom: 95% within 2.13, and 67% within 1.
    assert np.mean(errors < 2.13) > 0.89
    assert 0.55 < np.mean(errors < 1) < 0.79


@pytest.mark.parametrize(
    ("standard", "status", "words"),
    [(0.95, "green", "within the 1-in-20"), (0.96, "green", "close to the 1-in-25"), (0.97, "amber", "misses")],
)
def test_the_worst_cell_is_graded_against_the_standard(standard, status, words):
    # The worst cell is 4.41%.
    finding = run(standard=standard, period="quarter").findings[0]

    assert finding.status == status
    assert words in finding.headline
    assert "year" not in finding.headline + finding.detail


def test_a_label_left_out_is_made_up_and_never_repeats():
    references = [
        {"family": "pareto"},
        {"family": "pareto", "mean": 5, "label": " "},
        {"rho": 0.5},
        {"label": "Pareto 4"},
    ]
    labels = [reference["label"] for reference in run(references=references).params["references"]]

    assert labels == ["Pareto 4 (2)", "Pareto 4 (3)", "Exponential, clustered 0.5", "Pareto 4"]


def test_the_default_methods_suit_the_references():
    assert engine.run("robustness", trials=1).tables["grid"].height == 3 * 6 * 3
    assert run(references=[{}, {"family": "normal"}], methods=None).params["methods"][0] == "normal_mle"


def test_a_lone_case_is_drawn_as_a_bar_and_not_as_a_map():
    result = run(references=GAMMAS[:1], histories=[10])

    assert [chart.id for chart in result.charts] == [result.findings[0].chart] == ["worst_case"]


def test_progress_only_rises():
    shares = []
    prepare("robustness", None, {"trials": 1}).execute(Job(progress=shares.append))

    assert (shares, shares[-1]) == (sorted(shares), 1)


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"references": []}, "references"),
        ({"references": [{"label": "a"}, {"label": "a"}]}, "label"),
        ({"references": [{"family": "pareto", "shape": 1}]}, "shape"),
        ({"references": [{}, {"family": "logistic"}]}, "positive"),
        ({"histories": [2]}, "histories"),
        ({"histories": []}, "histories"),
        ({"standard": 98}, "standard"),
    ],
)
def test_a_bad_param_is_named(params, words):
    with pytest.raises(engine.InputError, match=words):
        run(**params)
