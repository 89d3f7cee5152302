import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from engine.capital import copulas, tails
from engine.simulation import Job
from tests.engine.capital.test_dependence import history, run


def unrelated(factors, rows=240, seed=1):
    return {f"f{at}": values for at, values in enumerate(np.random.default_rng(seed).standard_normal((factors, rows)))}


def chances(counts, alone, size, rho, df):
    return tails.chance_of_count(counts, *(np.full(len(counts), each) for each in (alone, alone, size, rho)), df)[0]


def test_the_chance_of_a_count_is_scipys_noncentral_hypergeometric():
    both, counts = copulas.joint_exceedance(0.9, 0.5), np.arange(25)
    odds = both * (0.8 + both) / (0.1 - both) ** 2

    assert chances(counts, 24, 240, 0.5, None) == pytest.approx(
        stats.nchypergeom_fisher.sf(counts - 1, 240, 24, 24, odds)
    )


@pytest.mark.parametrize(("rho", "df"), [(-0.3, None), (0.5, None), (0.9, None), (0.5, 4)])
def test_it_is_near_the_simulated_chance_far_into_the_tail(rho, df):
    ranks, trials = np.arange(1.0, 241), 100_000
    drawn = tails.envelope(ranks, ranks, np.array([0.9]), rho, df, trials=trials, seed=1, job=Job())
    simulated = 1 - drawn.at_most[0, 0, :-1] / trials
    telling = simulated > 5e-4
    ratio = chances(np.arange(1, 25), 24, 240, rho, df)[telling] / simulated[telling]

    assert ratio.min() > 0.75
    assert ratio.max() < 1.6


def test_a_planted_pair_stands_out_among_many_and_chance_does_not():
    factors = unrelated(30, rows=600)
    sound = run(history(**factors))
    for name in ("f7", "f19"):
        factors[name][::20] += 6
    planted = run(history(**factors))
    table = planted.tables["all_pairs"]

    assert sound.finding("all_pairs").status == "green"
    assert (sound.tables["all_pairs"]["p_value"] < 0.05).any()
    assert planted.finding("all_pairs").status == "red"
    assert table.filter(table["adjusted_p"] < 0.05)["factor_1", "factor_2"].rows() == [("f7", "f19")]
    assert table["adjusted_p"].to_list() == pytest.approx(multipletests(table["p_value"], method="holm")[1])
    assert "leading_pairs" in [chart.id for chart in planted.charts]


def test_each_row_counts_as_that_pair_alone_does_with_gaps_and_ties():
    factors = unrelated(3)
    factors["f1"][:50], factors["f2"] = np.nan, factors["f2"].round(1)

    for first, second in (("f0", "f1"), ("f1", "f2")):
        tables = run(history(**factors), pair=[second, first], rho=0.3).tables
        row = tables["all_pairs"].filter(factor_1=first, factor_2=second)
        alone = tables["tail_curve"].filter(tail="upper", level=0.9)
        assert row["joint_count", "tail_count"].rows() == alone["joint_count", "tail_count"].rows()
        assert row["expected_count"].item() == pytest.approx(tables["power"]["expected_count"].item())


def test_pairs_that_cannot_be_tested_do_not_count_towards_the_adjustment():
    factors = unrelated(4)
    factors["f2"], factors["f3"] = factors["f2"].cumsum(), factors["f3"].cumsum()
    factors["f1"] += factors["f0"]

    table = run(history(**factors), transform="none", rho=0.3).tables["all_pairs"]

    assert table["adjusted_p"].is_null().to_list() == [False] * 5 + [True]
    assert table["adjusted_p"][:5].to_list() == pytest.approx(multipletests(table["p_value"][:5], method="holm")[1])


@pytest.mark.parametrize("tail_level", [0.9, 0.999])
def test_a_short_history_is_not_called_green(tail_level):
    assert not run(history(**unrelated(3, rows=40)), tail_level=tail_level).finding("all_pairs").tested
