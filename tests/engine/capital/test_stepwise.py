from itertools import product

import numpy as np
import pytest
import statsmodels.api as sm

from engine.capital.stepwise import stepwise


def design(values, terms):
    return np.column_stack([(values ** np.array(term)).prod(axis=1) for term in terms])


def by_brute_force(values, results, degree):
    """Refit for every addition and removal. Also counts the removals."""
    runs, factors = values.shape
    constant, *candidates = (term for term in product(range(degree + 1), repeat=factors) if sum(term) <= degree)

    def criterion(terms):
        columns = design(values, [constant, *terms])
        basis, _ = np.linalg.qr(columns)
        return runs * np.log(((results - basis @ (basis.T @ results)) ** 2).mean()) + len(terms) * np.log(runs)

    chosen, removals = set(), 0
    while criterion(best := min((chosen ^ {term} for term in candidates), key=criterion)) < criterion(chosen):
        chosen, removals = best, removals + (best < chosen)
    return chosen | {constant}, removals


def test_the_terms_are_those_of_brute_force_and_the_fit_is_that_of_statsmodels():
    removals = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        # Factors far from 0 make the candidates alike, so that early choices are later undone.
        standard = rng.standard_normal((120, 3))
        values = (standard + [0, 2, 30][seed % 3]) * [0.1, 3, 1]
        a, b, c = standard.T
        results = 500 + 9 * a - 5 * b + 3 * a * c + 2 * b**2 + c**3 + 0.3 * rng.standard_normal(120)
        expected, removed = by_brute_force(values, results, 3)
        removals += removed

        found = stepwise(values, results, degree=3, most_terms=20)

        assert set(map(tuple, found.polynomial.powers)) == expected
        columns = design(values, found.polynomial.powers)
        lengths = np.linalg.norm(columns, axis=0)
        peer = sm.OLS(results, columns / lengths).fit()
        assert found.polynomial.coefficients == pytest.approx(peer.params / lengths, rel=1e-6)
        assert found.loo_rmse == pytest.approx(np.sqrt(np.mean(peer.get_influence().resid_press ** 2)), rel=1e-6)
    assert removals > 3


def test_an_exact_polynomial_is_recovered_with_no_spare_terms():
    values = np.random.default_rng(1).uniform(0, 2, (200, 12))
    results = 4 + values[:, 0] - 2 * values[:, 3] * values[:, 7] + 3 * values[:, 11] ** 3
    found = stepwise(values, results, degree=3, most_terms=100)
    assert found.polynomial.names("abcdefghijkl") == ["1", "a", "d*h", "l^3"]
    assert found.polynomial.coefficients == pytest.approx([4, 1, -2, 3])


def test_where_runs_cannot_tell_terms_apart_the_lowest_degree_is_taken():
    values = np.array(list(product([-1.0, 0, 1], [-2.0, 0, 2], [0.0], [5.0])) * 2)
    found = stepwise(values, 3 * values[:, 0] + values[:, 1] ** 2, degree=4, most_terms=14)
    assert found.polynomial.names("abcd") == ["1", "a", "b^2"]


@pytest.mark.parametrize(("values", "results"), [(np.zeros((9, 2)), np.arange(9.0)), (np.eye(9), np.full(9, 4.0))])
def test_with_nothing_to_explain_or_to_explain_it_by_the_fit_is_the_mean(values, results):
    assert stepwise(values, results, degree=2, most_terms=5).polynomial.coefficients == pytest.approx([4])


def test_a_search_of_noise_is_stopped_early_and_an_exact_fit_among_as_many_candidates_is_not():
    rng = np.random.default_rng(1)
    values = rng.standard_normal((200, 40))
    results = 3 * values[:, 0] - values[:, 20] * values[:, 39] + values[:, 5] * values[:, 38] ** 2

    exact = stepwise(values, results, degree=3, most_terms=160)
    noisy = stepwise(values, results + rng.standard_normal(200), degree=3, most_terms=160)

    assert exact.stopped is None
    assert exact.polynomial.coefficients == pytest.approx([0, 3, -1, 1], abs=1e-9)
    assert noisy.stopped == "noise"
    assert len(noisy.polynomial.coefficients) < 60
