from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

from engine.capital import copulas, fitting, matrices, ranks, tails
from engine.simulation import Job
from tests.engine.capital import plain


def ranked_sample(shape, rho, df, seed=1, grain=1e-9):
    law = stats.multivariate_t(shape=[[1, rho], [rho, 1]], df=df, seed=seed)
    return ranks.average_ranks((np.moveaxis(law.rvs(shape), -1, 0) / grain).round())


@pytest.mark.parametrize("df", [None, 1, 2.5, 5, 200])
@pytest.mark.parametrize("rho", [-0.7, 0, 0.5, 0.95])
def test_joint_exceedance_equals_the_integral_of_the_conditional_law(rho, df):
    levels = [0.2, 0.51, 0.9, 0.995]

    expected = [plain.joint_exceedance(level, rho, df) for level in levels]

    assert copulas.joint_exceedance(levels, rho, df) == pytest.approx(expected, rel=1e-5, abs=0)
    # Sheppard's formula, which holds for every elliptical law.
    assert copulas.joint_exceedance(0.5, rho, df) == pytest.approx(0.25 + np.arcsin(rho) / (2 * np.pi))


def test_matching_rho_inverts_owens_formula_and_stops_at_its_reach():
    assert copulas.matching_rho(0.99, 0.0025943) == pytest.approx(plain.matching_rho(0.99, 0.0025943), abs=1e-7)
    assert copulas.matching_rho(0.5, [1e-9, 0.5]).tolist() == [-0.99, 0.99]


def test_rank_moments_of_a_nearly_gaussian_copula_have_closed_forms():
    spearman, arachnitude = copulas.rank_moments(np.array([0, 0.5]), 1e7)

    assert spearman == pytest.approx([0, 6 / np.pi * np.arcsin(0.25)], abs=1e-4)
    assert arachnitude[0] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    ("size", "rho", "df", "grain"), [(20, 0.3, 3, 1e-9), (240, -0.6, 4, 0.3), (240, 0.97, 1, 1e-9), (600, 0.1, 9, 1e-9)]
)
def test_fits_equal_scipys_optimiser_on_scipys_densities(size, rho, df, grain):
    x, y = ranked_sample(size, rho, df, grain=grain)
    u, v, sample = x / (size + 1), y / (size + 1), fitting.Sample(x, y)
    gaussian, t, at_rho = sample.gaussian_mpl(), sample.t_mpl(), sample.t(fitting.rho_from_kendall(sample.kendall))
    peer_rho, peer_df = plain.t_mpl(u, v)

    assert gaussian.rho == pytest.approx(plain.gaussian_mpl(u, v), abs=1e-4)
    assert (t.rho, 1 / t.df) == pytest.approx((peer_rho, 1 / peer_df), abs=3e-4)
    assert at_rho.df == pytest.approx(plain.likeliest_df(u, v, at_rho.rho), rel=1e-3)
    for fit in (gaussian, t, at_rho, sample.t_arachnitude()):
        assert fit.loglik == pytest.approx(plain.loglik(u, v, fit.rho, fit.df and float(fit.df)), abs=1e-4)


@pytest.mark.parametrize("method", ["gaussian_mpl", "t_mpl", "t_arachnitude"])
def test_a_batch_is_fitted_as_each_sample_would_be_alone(method):
    x, y = ranked_sample((2, 3, 80), 0.5, 5)

    batch, alone = (getattr(fitting.Sample(*both), method)() for both in ((x, y), (x[1, 2], y[1, 2])))

    assert (batch.rho[1, 2], batch.loglik[1, 2]) == pytest.approx((float(alone.rho), float(alone.loglik)), abs=1e-5)


@pytest.mark.parametrize("rho", [-0.5, 0.5])
def test_the_arachnitude_fit_recovers_the_copula_that_made_a_long_history(rho):
    x, y = ranked_sample((30, 4000), rho, 5)

    fit = fitting.Sample(x, y).t_arachnitude()

    assert (fit.rho.mean(), (1 / fit.df).mean()) == pytest.approx((rho, 1 / 5), abs=0.015)


def test_a_rank_exactly_on_the_line_is_not_in_the_tail():
    # With 19 rows the 90% line is rank 18, so only the 19th is beyond it.
    x = np.arange(1.0, 20)

    joint, alone = tails.observed_counts(x, x, np.array([0.5, 0.9]))

    assert joint.tolist() == alone.tolist() == [[9, 1], [9, 1]]


@pytest.mark.parametrize("df", [None, 0.5, 3.0])
def test_the_envelope_matches_a_plain_loop_on_tied_ranks(df):
    x, y = ranked_sample(90, 0.4, 5, grain=0.5)
    levels, trials = np.array([0.5, 0.7, 0.9]), 2000
    counts, seen = plain.simulated_counts(x, y, levels, 0.4, df, trials), plain.joint_counts(x, y, levels)

    envelope = tails.envelope(x, y, levels, 0.4, df, trials=40_000, seed=1, job=Job())

    assert (tails.observed_counts(x, y, levels)[0] == seen).all()
    assert envelope.p_value(seen) == pytest.approx((counts >= seen).mean(axis=0), abs=4.5 * 0.5 / trials**0.5)
    for level in (0.025, 0.975):
        assert envelope.quantile(level) == pytest.approx(np.quantile(counts, level, axis=0), abs=1)


def test_an_envelope_worked_by_hand():
    # 99 samples: 50 with a count of 0, 45 of 1, 3 of 2 and 1 of 3.
    envelope = tails.Envelope(np.array([[[50, 95, 98, 99]]]), 99)

    assert [envelope.p_value(np.array([[count]])).item() for count in range(4)] == [1, 0.5, 0.05, 0.02]
    assert envelope.critical_count(0.05).item() == 3
    assert (envelope.quantile(0.025).item(), envelope.quantile(0.975).item()) == (0, 2)


def test_the_envelope_ignores_the_number_of_threads():
    x, y = ranked_sample(500, 0.4, 5)

    def on(threads):
        with ThreadPoolExecutor(threads) as pool:
            return tails.envelope(x, y, plain.LEVELS, 0.4, 4.0, trials=2000, seed=3, job=Job(pool)).at_most

    assert (on(1) == on(3)).all()


def test_the_nearest_matrix_is_highams():
    # The 3 × 3 example associated with Higham (2002); digits from R's Matrix::nearPD.
    nearest = matrices.nearest_correlation(np.array([[1.0, 1, 0], [1, 1, 1], [0, 1, 1]]))

    assert nearest[np.triu_indices(3, 1)] == pytest.approx([0.7607, 0.1573, 0.7607], abs=1e-4)


def test_a_repair_is_valid_and_no_valid_matrix_is_nearer():
    rng = np.random.default_rng(1)
    upper = np.triu(rng.uniform(-1, 1, (12, 12)), 1)
    raw = upper + upper.T + np.eye(12)

    nearest = matrices.nearest_correlation(raw)

    assert matrices.nearest_correlation(nearest) is nearest
    assert nearest.diagonal() == pytest.approx(1, abs=1e-14)
    # At the nearest point of a convex set, every other point of the set lies at an obtuse angle.
    for _ in range(50):
        assert ((raw - nearest) * (np.corrcoef(rng.standard_normal((12, 4))) - nearest)).sum() <= 1e-7
