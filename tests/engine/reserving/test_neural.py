import numpy as np
import pytest

from engine.reserving import network
from engine.reserving.method import CannotFitError, Choices
from engine.reserving.methods import neural
from tests.engine.reserving.plain_lasso import changed_law, triangle_of


def fit(triangle, **choices):
    return neural.fit(triangle, Choices(**choices), np.random.default_rng(1))


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(1)
    weights, inputs, errors = rng.normal(size=(3, 41)), rng.normal(size=(4, 20)), rng.normal(size=(3, 20))

    def loss(moved):
        return (network.forward(moved, inputs)[0] * errors).sum(axis=1)

    differences = [(loss(weights + nudge) - loss(weights - nudge)) / 2e-6 for nudge in 1e-6 * np.eye(41)]
    gradient = network.backward(weights, inputs, network.forward(weights, inputs)[1], errors)
    np.testing.assert_allclose(gradient, np.transpose(differences), atol=1e-6)


def test_the_epoch_that_is_best_on_held_out_cells_is_kept():
    # Four like cells at twice their base pull the ratio from 1 to 2; the held-out cell says where to stop.
    inputs, actual = np.ones((1, 5)), np.array([2.0, 2, 2, 2, 1.5])
    start, held_out = network.starting_weights(1, 1, np.random.default_rng(1)), np.arange(5)[None] == 4

    for judge, kept in ((1.5, 1.5), (0.5, 1.0)):
        actual[4] = judge
        weights = network.train(start, inputs, actual, np.ones(5), held_out, 200)
        np.testing.assert_allclose(np.exp(network.forward(weights, inputs)[0]), kept, rtol=0.04)


def test_no_training_is_the_chain_ladder():
    # By hand: the factors are 450/300 = 1.5 and 165/150 = 1.1.
    triangle = triangle_of(np.array([[100.0, 50, 15], [200, 100, 0], [400, 0, 0]]))

    np.testing.assert_allclose(fit(triangle, epochs=0).reserves, [0, 30, 260], atol=1e-6)


def test_training_fits_what_the_chain_ladder_misses():
    triangle = changed_law(12, seed=1, dispersion=10)

    before, after = fit(triangle, epochs=0), fit(triangle)

    assert after.parameters["deviance"][0] < 0.6 * before.parameters["deviance"][0]
    assert after.tables["neural_reserves"]["reserve"].mean() == pytest.approx(after.reserves.sum())
    assert len(after.tables["neural_ratio"]) == 144


@pytest.mark.parametrize(
    ("increments", "cause"),
    [(np.tile([1.0, 0, 0], (3, 1)), "at least five"), (np.tile([9.0, 4, -1, 1], (4, 1)), "negative")],
)
def test_it_says_why_it_cannot_fit(increments, cause):
    with pytest.raises(CannotFitError, match=cause):
        fit(triangle_of(increments))
