"""Small networks that correct a Poisson model's log means, trained side by side in one set of arrays."""

import numpy as np

from engine.arrays import Bools, Floats

UNITS = 8
RATE = 0.01
WEIGHT_DECAY = 1e-5
# Adam's usual constants (Kingma and Ba 2015).
MOMENTUM, MEMORY, EPSILON = 0.9, 0.999, 1e-8


def starting_weights(networks: int, inputs: int, rng: np.random.Generator) -> Floats:
    """A row for each network: hidden weights from N(0, 1), then output weights and their bias at 0."""
    return np.hstack([rng.standard_normal((networks, UNITS * inputs)), np.zeros((networks, UNITS + 1))])


def forward(weights: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    """Outputs (networks by cells) and hidden units. `inputs` is inputs by cells, with a row of ones for the biases."""
    hidden = weights[:, : -UNITS - 1].reshape(-1, len(inputs)) @ inputs
    hidden = np.tanh(hidden, out=hidden).reshape(len(weights), UNITS, -1)
    return (weights[:, None, -UNITS - 1 : -1] @ hidden)[:, 0] + weights[:, -1:], hidden


def backward(weights: Floats, inputs: Floats, hidden: Floats, errors: Floats) -> Floats:
    """The loss's gradient in the weights, given `errors`, its gradient in the outputs. It overwrites `hidden`."""
    outer = (hidden @ errors[:, :, None])[:, :, 0]
    pulls = errors[:, None, :] * inputs
    inner = pulls.sum(axis=2)[:, None, :] - np.square(hidden, out=hidden) @ pulls.transpose(0, 2, 1)
    inner *= weights[:, -UNITS - 1 : -1, None]
    return np.hstack([inner.reshape(len(weights), -1), outer, errors.sum(axis=1, keepdims=True)])


def train(weights: Floats, inputs: Floats, actual: Floats, base: Floats, held_out: Bools, epochs: int) -> Floats:
    """Each network's weights at the epoch that was best on its held-out cells.

    Full-batch Adam on sum (m - Y ln m) / sum Y over its other cells, where m = base x exp(output).
    """
    shares = ~held_out / actual.sum()
    best, least = weights.copy(), np.full(len(weights), np.inf)
    drift, spread = np.zeros_like(weights), np.zeros_like(weights)
    for epoch in range(1, epochs + 2):
        outputs, hidden = forward(weights, inputs)
        means = base * np.exp(outputs)
        losses = np.vecdot(means - actual * outputs, held_out)
        better = losses < least
        best[better], least[better] = weights[better], losses[better]

        gradient = backward(weights, inputs, hidden, (means - actual) * shares) + WEIGHT_DECAY * weights
        drift += (1 - MOMENTUM) * (gradient - drift)
        spread += (1 - MEMORY) * (gradient**2 - spread)
        weights = weights - RATE / (1 - MOMENTUM**epoch) * drift / (np.sqrt(spread / (1 - MEMORY**epoch)) + EPSILON)
    return best
