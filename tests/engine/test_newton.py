import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import rosen, rosen_der, rosen_hess

from engine.newton import maximise


def poisson(design, counts):
    def objective(parameters):
        predictor = design @ parameters
        mean = np.exp(predictor)
        hessian = -(design.T * mean) @ design
        return counts @ predictor - mean.sum(), design.T @ (counts - mean), hessian

    return objective


@pytest.mark.parametrize("units", [(1, 1, 1), (1e-8, 1, 1e9)])
def test_poisson_regression_matches_statsmodels_in_any_units(units):
    rng = np.random.default_rng(1)
    design = sm.add_constant(rng.normal(size=(200, 2)))
    counts = rng.poisson(np.exp(design @ [7, 0.5, -0.3]))
    peer = sm.GLM(counts, design, sm.families.Poisson()).fit(tol=1e-12)

    found = maximise(poisson(design * units, counts), np.zeros(3))

    assert found.converged
    assert found.parameters * units == pytest.approx(peer.params, rel=1e-9)
    assert found.standard_errors * units == pytest.approx(peer.bse, rel=1e-6)


@pytest.mark.parametrize("start", [(-1.2, 1), (0, 3), (5, 40)])
def test_it_climbs_where_the_hessian_is_not_definite(start):
    found = maximise(lambda x: (-rosen(x), -rosen_der(x), -rosen_hess(x)), start)
    assert found.converged
    assert found.parameters == pytest.approx([1, 1])


def test_it_steps_back_from_points_outside_the_domain():
    def objective(rate):
        return 5 * np.log(rate[0]) - 10 * rate[0], 5 / rate - 10, np.diag(-5 / rate**2)

    found = maximise(objective, [30])
    assert found.parameters == pytest.approx([0.5])
    assert found.standard_errors == pytest.approx([0.5 / np.sqrt(5)])
    assert not maximise(objective, [-1]).converged


def test_a_level_with_no_events_gives_the_limiting_fit_unconverged():
    found = maximise(poisson(np.array([[1.0, 0], [1, 1]]), np.array([20, 0])), [0, 0])
    assert not found.converged
    assert found.parameters[0] == pytest.approx(np.log(20))
    assert found.log_likelihood == pytest.approx(20 * np.log(20) - 20)


def test_aliased_terms_have_no_standard_errors():
    found = maximise(poisson(np.ones((2, 2)), np.array([3, 5])), [0, 0])
    assert not found.converged
    assert found.parameters.sum() == pytest.approx(np.log(4))
    assert np.isnan(found.standard_errors).all()


def test_a_search_tries_no_more_points_than_it_is_allowed():
    objective, tried = poisson(np.ones((1, 1)), np.array([20])), []

    found = maximise(lambda level: tried.append(level) or objective(level), [10], most_trials=4)

    assert len(tried) == 4
    assert not found.converged
    assert maximise(objective, [10]).parameters == pytest.approx([np.log(20)], abs=1e-8)
