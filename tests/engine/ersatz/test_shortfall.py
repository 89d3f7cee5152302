import numpy as np
import pytest
from scipy import integrate, optimize, signal, special, stats

import engine
from engine.ersatz.references import Reference
from engine.ersatz.shortfall import stop_loss

BETA = 0.01
LAWS = {
    "exponential": stats.expon(scale=100),
    "pareto": stats.lomax(4, scale=300),
    "gamma": stats.gamma(2, scale=50),
    "weibull": stats.weibull_min(0.8, scale=100 / special.gamma(2.25)),
    "lognormal": stats.lognorm(1, scale=100 * np.exp(-0.5)),
    "gpd": stats.genpareto(0.25, scale=75),
    "normal": stats.norm(),
    "logistic": stats.logistic(scale=np.sqrt(3) / np.pi),
    "student_t": stats.t(4, scale=np.sqrt(0.5)),
}


def run(*methods, **params):
    return engine.run("ersatz", methods=methods, **{"es_confidence": 0.99, "charts": False, "trials": 2**14} | params)


def row(method, **params):
    return run(method, **params).tables["shortfall"].row(0, named=True)


def plug_in_residual(k, years=10):
    """ES(Y − k × average) for unit exponential losses. Its best r is positive here, so E π = e^−r (1 + k/n)^−n."""
    return 1 - np.log(BETA) - years * np.log1p(k / years)


def assert_honest(found, name, exact):
    errors = np.abs([(each[name] - exact) / each[f"{name}_se"] for each in found])

    # Sixteen replicates give Student's t on 15 degrees of freedom: 95% within 2.13, and 67% within 1.
    assert np.mean(errors < 2.13) > 0.87, name
    assert 0.52 < np.mean(errors < 1) < 0.82, name


@pytest.mark.parametrize("family", LAWS)
def test_stop_loss_premiums_match_quadrature(family):
    law, reference = LAWS[family], Reference(family=family, future_scale=2, future_shift=3)
    points = np.array([-1, law.isf(0.6), law.isf(0.001)])
    exact = [2 * integrate.quad(law.sf, point, np.inf)[0] for point in points]

    with np.errstate(all="ignore"):
        assert stop_loss(reference, 3 + 2 * points, None) == pytest.approx(exact, rel=1e-5)


def test_the_plug_in_row_has_honest_standard_errors():
    found = [row("exp_plugin", trials=2048, seed=seed) for seed in range(100)]
    k = 1 - np.log(BETA)
    needed = optimize.brentq(plug_in_residual, k, 20)

    assert found[0]["true_es"] == pytest.approx(100 * k)
    assert_honest(found, "es_mean", 100 * k)
    assert_honest(found, "residual_es", 100 * plug_in_residual(k))
    # At the root the best r is −1, which is above minus the estimate in all but a few histories in a million.
    assert_honest(found, "es_multiplier", (needed - 1) / (k - 1))


def test_selection_shares_have_honest_standard_errors():
    # A test at 5% keeps the normal on 95% of normal histories, up to the noise in its critical value.
    params = {"reference": {"family": "normal"}, "es_confidence": None, "trials": 1024}
    tables = [run("sequential", seed=seed, **params).tables["selection"] for seed in range(80)]

    assert tables[0]["share"].sum() == pytest.approx(1)
    assert_honest([table.row(0, named=True) for table in tables], "share", 0.95)


@pytest.mark.parametrize("rho", [0, 0.5])
def test_a_few_long_histories_have_honest_standard_errors(rho):
    # With rho, a fixed estimate is still beaten as often as the margin says. Without it, the plug-in's closed form.
    method, exact = (lambda h, p: h[..., 0] * 0 + 100 * np.log(200), 0.005) if rho else ("exp_plugin", 1.02649**-200)
    params = {"reference": {"rho": rho}, "history": 200, "es_confidence": None, "trials": 64}
    found = [run(method, seed=seed, **params).tables["results"].row(0, named=True) for seed in range(100)]

    assert found[0]["histories"] == 64
    assert_honest(found, "exceedance", exact)


def test_ten_normal_years_need_about_two_fifths_more():
    # Smith and Tsanakas report about 40%.
    result = run("normal_mle", "normal_adjusted", reference={"family": "normal"}, currency="GBP", scale=1000)
    found, finding = result.tables["shortfall"].row(0, named=True), result.finding("shortfall_normal_mle")

    assert found["es_multiplier"] == pytest.approx(1.4, abs=0.03)
    assert (finding.status, finding.amount) == ("red", 1000 * found["residual_es"])
    assert result.finding("shortfall_normal_adjusted").status == "green"


def test_clustered_losses_match_a_plain_count():
    shocks = np.random.default_rng(2).standard_normal((9, 400_000))
    shocks[1:] *= np.sqrt(1 - 0.6**2)
    losses = LAWS["pareto"].isf(special.ndtr(-signal.lfilter([1], [1, -0.6], shocks, axis=0)))
    means, future, k = losses[:-1].mean(axis=0), 20 + 1.2 * losses[-1], 1 + np.log(20)
    reference = {"family": "pareto", "rho": 0.6, "future_scale": 1.2, "future_shift": 20}

    found = row("exp_plugin", reference=reference, history=8, es_confidence=0.95)

    def shortfall(capital):
        return np.sort(future - capital)[-20_000:].mean()

    assert found["residual_es"] == pytest.approx(shortfall(k * means), abs=8)
    assert shortfall(means * (1 + found["es_multiplier"] * (k - 1))) == pytest.approx(0, abs=8)


def test_a_model_with_no_shortfall_is_not_graded():
    result = run("lognormal_adjusted", "gpd_mle", trials=1024)
    none, some = result.tables["shortfall"].rows(named=True)

    assert (none["es_mean"], none["residual_es"], none["es_multiplier"]) == (None, None, None)
    assert result.finding("shortfall_lognormal_adjusted").status == "info"
    assert some["residual_es"] > 0
