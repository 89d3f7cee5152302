import numpy as np
import pytest
from scipy import signal, stats

from engine.reserving.bayes.mixing import mixing
from engine.reserving.bayes.model import CCL, CSR, Regression
from engine.reserving.bayes.sampler import Chains
from engine.reserving.catalogue import find
from engine.reserving.method import CannotFitError, Choices
from tests.engine.reserving.meyers_example import INCURRED, PAID, PREMIUM, triangle

MODELS = {"csr": CSR, "ccl": CCL}
both_models = pytest.mark.parametrize("name", MODELS)


def fit(name, amounts, draws=200, seed=1):
    return find(name).fit(amounts, Choices(draws=draws), np.random.default_rng(seed))


def plain_covariance(name, link, variances, origins):
    """Of ln C over the whole square, row by row, straight from the model. `variances` may be stacked."""
    lags = variances.shape[-1]
    i, j = np.indices((origins, lags)).reshape(2, -1)
    speed = (1 - link) ** i if name == "csr" else np.ones(i.size)
    design = np.column_stack(
        [np.ones(i.size), i[:, None] == np.arange(1, origins), (j[:, None] == np.arange(lags - 1)) * speed[:, None]]
    )
    noise = np.eye(i.size) + (link * np.eye(i.size, k=-lags) if name == "ccl" else 0)
    return 10 * design @ design.T + (noise * variances[..., None, j]) @ noise.T


@both_models
@pytest.mark.parametrize(("origins", "lags"), [(3, 3), (6, 6), (7, 4)])
def test_the_integrated_likelihood_is_a_multivariate_normal(name, origins, lags):
    rng = np.random.default_rng(origins)
    response = rng.normal(size=(origins, lags))
    past = np.add.outer(range(origins), range(lags)) < origins
    links, variances = rng.uniform(-0.5, 0.5, 4), rng.uniform(0.001, 1, (4, lags))

    ours = Regression(MODELS[name], links, np.stack([response] * 4), past / variances[:, None]).log_likelihood

    seen = np.ix_(past.ravel(), past.ravel())
    exact = [
        stats.multivariate_normal.logpdf(response[past], cov=plain_covariance(name, link, row, origins)[seen])
        for link, row in zip(links, variances, strict=True)
    ]
    constant = (past.sum() * np.log(2 * np.pi) + (origins + lags - 1) * np.log(10)) / 2
    assert ours - np.log(variances) @ past.sum(0) / 2 - constant == pytest.approx(exact, abs=1e-7)


def quadrature(name, log_ratios):
    """Posterior means of the link, of each ln sigma^2 and of the last cell, for two lags; midpoints in u^(1/3)."""
    points = (np.arange(24) + 0.5) / 24
    roots = np.stack(np.meshgrid(points, points), axis=-1).reshape(-1, 2)
    variances = np.column_stack([(roots**3).sum(1), roots[:, 1] ** 3])
    seen = ~np.isnan(log_ratios.ravel())
    response = log_ratios.ravel()[seen] + 0.4
    links, prior = (
        (0.5 * points - 0.25, stats.norm(0, 0.05)) if name == "csr" else (2 * points - 1, stats.beta(2, 2, -1, 2))
    )
    weights, values = [], []
    for link in links:
        whole = plain_covariance(name, link, variances, len(log_ratios))
        covariance = whole[:, seen][:, :, seen]
        solved = np.linalg.solve(covariance, response)
        likelihood = np.exp(-solved @ response / 2) / np.sqrt(np.linalg.det(covariance))
        weights.append(likelihood * prior.pdf(link) * (roots**2).prod(1))
        last = np.vecdot(whole[:, -1, seen], solved) - 0.4
        values.append(np.column_stack([np.full(last.size, link), np.log(variances), last]))
    return np.average(np.vstack(values), weights=np.concatenate(weights), axis=0)


@both_models
@pytest.mark.parametrize("third", [45, np.nan], ids=["whole", "blank"])
def test_the_posterior_agrees_with_quadrature(name, third):
    amounts = triangle([[30, 70], [36, 90], [third, 85], [50, 72], [44, 60], [41]], [100] * 6)
    log_ratios = np.log(amounts.cumulative / 100)
    *exact, last_cell = quadrature(name, log_ratios)

    chains = Chains(MODELS[name], log_ratios, ~amounts.future, 64, np.random.default_rng(1))
    chains.warm_up(40)
    draws = chains.sample(200)
    ultimates = fit(name, amounts, draws=10_000).draws + 41

    sampled = [draws.link, *np.log(draws.variances).transpose(2, 0, 1)]
    for values, expected in zip(sampled, exact, strict=True):
        effective = mixing(values).effective_draws
        assert effective > 500
        assert values.mean() == pytest.approx(expected, abs=4.5 * values.std() / np.sqrt(effective))
    assert np.log(ultimates / 100).mean() == pytest.approx(last_cell, abs=0.04)


@pytest.mark.parametrize(
    ("name", "rows", "ultimate", "se", "link", "value", "within"),
    # Meyers (2019), Tables 7.1, 7.2, 8.1 and 8.2.
    [("csr", PAID, 37_597, 2_401, "gamma", 0.0446, 0.003), ("ccl", INCURRED, 39_193, 1_859, "rho", 0.1709, 0.02)],
)
def test_meyers_published_figures(name, rows, ultimate, se, link, value, within):
    amounts = triangle(rows)

    estimate = fit(name, amounts, draws=10_000)

    assert estimate.reserves.sum() + amounts.latest.sum() == pytest.approx(ultimate, rel=0.005)
    assert estimate.se == pytest.approx(se, rel=0.08)
    assert estimate.parameters[link][0] == pytest.approx(value, abs=within)
    assert estimate.parameters["effective_sample_size"][0] > 1_000
    assert estimate.parameters["r_hat"][0] < 1.05
    assert estimate.draws.size == 10_000
    assert estimate.reserves[0] == estimate.origin_se[0] == 0


@both_models
def test_the_unit_of_money_only_scales_the_draws(name):
    in_dollars = triangle([np.multiply(row, 1000) for row in PAID], np.multiply(PREMIUM, 1000))

    assert fit(name, in_dollars).draws == pytest.approx(1000 * fit(name, triangle(PAID)).draws, rel=1e-5)


@both_models
def test_a_closed_book_has_no_reserve(name):
    estimate = fit(name, triangle([row[:4] for row in PAID[:5]], PREMIUM[:5], periods=8))

    assert not estimate.draws.any()
    assert not estimate.notes


@both_models
def test_amounts_that_never_move_have_almost_no_reserve(name):
    amounts = triangle([[row[-1]] * len(row) for row in PAID])

    assert abs(fit(name, amounts).reserves.sum()) < 1e-3 * amounts.latest.sum()


def test_chains_that_disagree_on_the_total_give_no_answer(monkeypatch):
    # One chain in two has its levels shifted, as if it were stuck in another mode.
    def apart(chains, length, thin):
        draws = sample(chains, length)
        draws.levels[:, ::2] += 1
        return draws

    sample = Chains.sample
    monkeypatch.setattr(Chains, "sample", apart)

    with pytest.raises(CannotFitError, match="did not settle"):
        fit("csr", triangle(PAID))


@both_models
@pytest.mark.parametrize(
    ("rows", "premium", "cause"),
    [
        ([[1, 2, 3], [0, 2], [1]], [5, 5, 5], "origin 1989 at lag 1"),
        ([[1, -2, 3], [1, 2], [1]], [5, 5, 5], "origin 1988 at lag 2"),
        ([[1, 2, 3], [1, 2], [1]], [5, 0, 5], "premium"),
        ([[1, 2, 3], [1, 2], [1]], [5, np.nan, 5], "premium"),
        ([[1e300, 2e300, 3e300], [1e300, 2e300], [1e300]], [5e300] * 3, "too extreme"),
    ],
)
def test_unsuitable_amounts_are_named(name, rows, premium, cause):
    with pytest.raises(CannotFitError, match=cause):
        fit(name, triangle(rows, premium))


@pytest.mark.parametrize("memory", [0.0, 0.5, 0.8])
def test_effective_draws_of_an_autoregression(memory):
    draws = signal.lfilter([1], [1, -memory], np.random.default_rng(1).normal(size=(2100, 32)), axis=0)[100:]

    mixed = mixing(draws)

    assert mixed.effective_draws == pytest.approx(draws.size * (1 - memory) / (1 + memory), rel=0.1)
    assert mixed.r_hat == pytest.approx(1, abs=0.01)


def test_split_r_hat_sees_a_drift_that_all_chains_share():
    draws = np.random.default_rng(1).normal(size=(1000, 64))
    draws[500:] += 2

    # The halves have variance 1 about means of variance 1.
    assert mixing(draws).r_hat == pytest.approx(np.sqrt(2), rel=0.02)
