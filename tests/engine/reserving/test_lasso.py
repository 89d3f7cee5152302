import numpy as np
import polars as pl
import pytest

from engine.reserving.lasso.basis import CALENDAR, LAG, ORIGIN, Basis, Design, Term
from engine.reserving.lasso.solver import path
from engine.reserving.lasso.validation import penalty_grid
from engine.reserving.lasso.words import in_words
from engine.reserving.method import CannotFitError, Choices
from engine.reserving.methods import lasso
from tests.engine.reserving.plain_lasso import changed_law, changed_law_means, plain_basis, triangle_of


def fit(triangle, **choices):
    return lasso.fit(triangle, Choices(**choices), np.random.default_rng(0))


@pytest.mark.parametrize(("origins", "lags", "blanks"), [(7, 7, 0), (9, 5, 0), (8, 8, 3)])
def test_the_basis_is_the_one_written_out_in_full(origins, lags, blanks):
    rng = np.random.default_rng(1)
    known = np.indices((origins, lags)).sum(axis=0) < origins
    known[rng.integers(4, size=blanks), rng.integers(4, size=blanks)] = False
    basis, plain, values = Basis(known), plain_basis(known), rng.normal(size=known.sum())
    design = Design(basis, known)
    kept = np.flatnonzero(design.distinct())

    np.testing.assert_allclose(Design(basis, np.ones_like(known)).columns(kept), plain.reshape(len(plain), -1))
    np.testing.assert_allclose(design.products(values)[kept], plain[:, known] @ values, atol=1e-12)


@pytest.mark.parametrize("dispersion", [1, 100, 20_000])
def test_every_fit_on_the_path_is_optimal(dispersion):
    # The Karush-Kuhn-Tucker conditions. The largest dispersion leaves many cells at zero.
    triangle = changed_law(12, seed=2, dispersion=dispersion)
    known = triangle.known
    y = triangle.incremental[known] / triangle.incremental[known].mean()
    design, plain = Design(Basis(known), known), plain_basis(known)[:, known]
    penalties = penalty_grid(design, y)

    for penalty, found in zip(penalties, path(design, y, penalties, 1e-6), strict=True):
        errors = (np.exp(found.log_means(design)) - y) / len(y)
        assert errors.sum() == pytest.approx(0, abs=1e-5 * penalty)
        assert np.abs(plain @ errors).max() <= penalty * (1 + 1e-5)
        np.testing.assert_allclose(design.columns(found.terms) @ errors, -penalty * np.sign(found.coefficients), 1e-5)
        assert (len(found.terms) == 0) == (penalty == penalties[0])


@pytest.mark.parametrize("choices", [{}, {"penalty": 5.0}])
def test_level_payments_stay_level(choices):
    estimate = fit(triangle_of(np.full((6, 6), 40.0)), **choices)

    np.testing.assert_allclose(estimate.reserves, 40.0 * np.arange(6))
    assert estimate.parameters["terms"][0] == 0


def test_steady_inflation_is_found_and_runs_on():
    increments = 100 * 1.05 ** np.indices((10, 10)).sum(axis=0)
    triangle = triangle_of(increments)

    estimate = fit(triangle, penalty=1e-6)

    np.testing.assert_allclose(estimate.reserves, (increments * triangle.future).sum(axis=1), 1e-3)
    assert estimate.tables["lasso_inflation"]["calendar"].to_list() == list(range(2, 20))
    np.testing.assert_allclose(estimate.tables["lasso_inflation"]["rate"], 0.05, 1e-3)


def test_cross_validation_finds_a_planted_change_in_the_law():
    triangle = changed_law(15, seed=3, dispersion=1)

    estimate = fit(triangle)

    curve = estimate.tables["lasso_cv"]
    assert len(curve) == 51
    assert curve.filter("chosen").row(0)[:2] == (estimate.parameters["penalty"][0], curve["deviance"].min())
    assert estimate.reserves.sum() == pytest.approx(changed_law_means(15)[triangle.future].sum(), rel=0.03)
    change = estimate.tables["lasso_terms"].filter(pl.col("term").str.contains("from 2010 pay .* less from lag 3$"))
    assert change["coefficient"].item() == pytest.approx(np.log(0.7), rel=0.1)


def test_a_small_recovery_is_fitted():
    increments = changed_law_means(10)
    increments[1, 6] = -100
    triangle = triangle_of(increments)

    assert fit(triangle).reserves.sum() == pytest.approx(increments[triangle.future].sum(), rel=0.3)
    with pytest.raises(CannotFitError, match="Negative increments"):
        fit(triangle, penalty=1e-9)


@pytest.mark.parametrize(
    ("starts", "words"),
    [
        ({LAG: 3}, "From lag 4, the trend by lag turns down by 40% a period"),
        ({ORIGIN: 1, LAG: 5}, "Origins from 2022 pay 40% less from lag 6"),
        ({ORIGIN: 2, CALENDAR: 1}, "Origins from 2023 pay 40% less"),
        ({LAG: 1, CALENDAR: 2}, "All origins pay 40% less from lag 2 and from calendar period 2023"),
    ],
)
def test_terms_in_words(starts, words):
    assert in_words(Term(starts, 1.0), np.log(0.6), ("2021", "2022", "2023")) == words


@pytest.mark.parametrize(
    ("increments", "cause"),
    [
        (np.ones((81, 81)), "at most 3,240 known cells"),
        (np.ones((3, 3)), "at least 8 known cells"),
        (np.ones((12, 1)), "two or more origins and lags"),
        (np.zeros((6, 6)), "above zero"),
        (np.pad([[5.0]], (0, 5)), "Too few cells hold payments"),
    ],
)
def test_it_says_why_it_cannot_fit(increments, cause):
    with pytest.raises(CannotFitError, match=cause):
        fit(triangle_of(increments))
