import json

import numpy as np
import pytest
from scipy import optimize, stats

import engine
from engine.capital import copulas, fitting
from engine.capital.copula_test.params import METHODS
from engine.capital.copula_test.trials import fit_all, histories


def run(**params):
    return engine.run("copula-test", **{"trials": 20} | params)


@pytest.mark.parametrize("df", [None, 2, 4.5, 50])
def test_the_joint_percentile_is_the_root_that_scipy_finds_far_into_the_tail(df):
    levels = np.array([0.5, 0.9, 0.995, 0.999999])
    rhos = np.array([-0.999999, -0.99, -0.6, 0, 0.5, 0.99, 0.999999])

    found = copulas.joint_percentile(levels[:, None], rhos, df)

    for (i, j), m in np.ndenumerate(found):
        root = optimize.brentq(
            lambda q, i=i, j=j: copulas.joint_exceedance(q, rhos[j], df) - (1 - levels[i]), 0.2, 1 - 1e-9, xtol=1e-15
        )
        assert 1 - m == pytest.approx(1 - root, rel=1e-5)


def test_independent_risks_have_the_square_root_as_their_joint_percentile():
    assert copulas.joint_percentile(np.array(0.99), np.array(0.0)) == pytest.approx(0.9)


def test_a_batch_gives_each_history_the_fit_it_has_alone():
    x, y = histories(np.random.default_rng(1), 6, 100, 0.4, 5)

    together = fit_all(x, y, list(METHODS), 0.9)

    for at in range(6):
        for copula, method in fitting.FITS:
            alone, (rho, df) = fitting.Sample(x[at], y[at]).fit(copula, method), together[f"{copula}_{method}"]
            assert rho[at] == pytest.approx(alone.rho, abs=1e-5)
            assert df is None or df[at] == pytest.approx(alone.df, rel=2e-3)
        joint = np.sum((x[at] > 90.9) & (y[at] > 90.9))
        rho = together["gaussian_tail_match"][0][at]
        both = stats.multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf([stats.norm.ppf(0.1)] * 2)
        assert both == pytest.approx(0.1 * np.clip(joint, 0.5, 9.5) / 10, rel=1e-3)


def test_the_expected_rate_is_what_a_plain_back_test_counts():
    rng, rates = np.random.default_rng(2), []
    world = stats.multivariate_t(shape=[[1, 0.5], [0.5, 1]], df=3, seed=rng)
    for _ in range(150):
        rho = np.sin(np.pi / 2 * stats.kendalltau(*world.rvs(60).T).statistic)
        forecast = optimize.brentq(lambda m, rho=rho: copulas.joint_exceedance(m, rho) - 0.01, 0.5, 0.999)
        rates.append(np.mean(world.rvs(4000).min(axis=1) > stats.t.ppf(forecast, 3)))

    coverage = run(df=3, months=60, methods=["gaussian_kendall"], trials=2000).tables["coverage"]
    row = coverage.filter(method="gaussian_kendall", level=0.99).row(0, named=True)

    assert stats.sem(rates) < 0.03 * np.mean(rates)
    assert row["expected_rate"] == pytest.approx(np.mean(rates), abs=4.5 * stats.sem(rates))
    assert row["observed_rate"] == pytest.approx(row["expected_rate"], abs=4.5 * row["se"])


def test_standard_errors_match_the_spread_between_seeds():
    runs = [run(methods=["gaussian_spearman"], trials=100, months=48, seed=seed).tables for seed in range(40)]

    for table, column, error in (
        ("methods", "score", "score_se"),
        ("coverage", "expected_rate", "expected_rate_se"),
        ("coverage", "observed_rate", "se"),
    ):
        values, errors = np.array([tables[table][column, error].row(0) for tables in runs]).T
        assert values.std(ddof=1) == pytest.approx(errors.mean(), rel=0.35)


def test_the_family_decides_the_light_and_every_verdict_names_the_world():
    wrong = run(df=4, methods=["gaussian_mpl", "t_mpl"], trials=200)
    right = run(df=4, methods=["t_mpl", "gaussian_mpl"], trials=200)

    assert [result.finding("method_in_use").status for result in (wrong, right)] == ["red", "green"]
    assert all("extremes cluster (t, 4 df)" in finding.headline for finding in wrong.findings)
    assert wrong.tables["methods"]["method", "rank"].rows() == [("gaussian_mpl", 2), ("t_mpl", 1), ("oracle", None)]
    assert "tie" not in wrong.finding("best_method").headline


def test_with_no_method_named_all_are_compared_and_none_is_graded():
    result = run(level=0.98)
    oracle = result.tables["coverage"].filter(method="oracle")

    assert result.finding("method_in_use").status == "info"
    assert result.tables["methods"]["method"].to_list() == [*METHODS, "oracle"]
    assert oracle["expected_rate"].to_list() == pytest.approx([0.1, 0.05, 0.02, 0.01])
    assert "in a tie" in result.finding("best_method").headline


def test_one_name_alone_is_the_method_in_use_among_all():
    assert run(methods="t_mpl").params["methods"][:2] == ["t_mpl", "gaussian_spearman"]


def test_the_family_switches_the_world():
    assert run(family="gaussian", df=4).tables["coverage"].equals(run().tables["coverage"])
    assert run(family="t").tables["coverage"].equals(run(df=4).tables["coverage"])


def test_a_tail_with_no_months_in_it_is_refused():
    with pytest.raises(engine.InputError, match="tail_level"):
        run(months=20, tail_level=0.99)


@pytest.mark.parametrize("rho", [-0.999999, -0.9, 0.999999])
@pytest.mark.parametrize("extra", [{"df": 0.5, "level": 0.5}, {"level": 0.999999}, {"df": 1e6, "trials": 2}])
def test_extreme_worlds_give_a_whole_result(rho, extra):
    result = run(rho=rho, months=20, methods=list(METHODS), **extra)

    assert json.loads(result.to_json(), parse_constant=pytest.fail)
    assert result.tables["coverage"]["expected_rate"].is_between(0, 1).all()
    assert not result.tables["methods"]["score"].has_nulls()
