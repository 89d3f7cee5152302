"""Meyers's two lognormal models, with the levels e + a_i and the lag terms b_j integrated out.

Given the variances and one more number, gamma or rho (here the `link` between origins), both are normal
linear models. Arrays have the chains on their first axis.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints

PRIOR_LOG_LOSS_RATIO = -0.4
PRIOR_VARIANCE = 10.0
GAMMA_DEVIATION = 0.05


@dataclass(frozen=True)
class Model:
    link_name: str
    link_deviation: float
    log_prior: Callable[[Floats], Floats]
    correlated: bool

    def rho(self, link: Floats) -> Floats:
        return link if self.correlated else np.zeros_like(link)

    def speeds(self, link: Floats, origins: int) -> Floats:
        """(1 - gamma)^(i-1), by chain and origin."""
        gamma = np.zeros_like(link) if self.correlated else link
        return (1 - gamma[:, None]) ** np.arange(origins)

    def whiten(self, link: Floats, values: Floats) -> Floats:
        """x_i <- x_i - rho x_(i-1) down the origins, which leaves the cells independent."""
        if not self.correlated:
            return values
        origins = np.arange(values.shape[-2])
        powers = np.vander(-link, origins.size, increasing=True)
        return (powers[:, origins[:, None] - origins] * (origins[:, None] >= origins)) @ values


CSR = Model("gamma", GAMMA_DEVIATION, lambda gamma: -((gamma / GAMMA_DEVIATION) ** 2) / 2, correlated=False)
# (rho + 1)/2 is Beta(2, 2).
CCL = Model("rho", 0.2**0.5, lambda rho: np.log1p(-(rho**2)), correlated=True)


class Regression:
    """The posterior of (e, a, b) for each chain, and the likelihood with them integrated out.

    With Q = X'DX + I/10 and h = X'Dy, that is (h'Q^-1 h - y'Dy - ln det Q)/2, leaving out ln det D/2.
    The block of Q for b is diagonal, so b is eliminated first and only origins x origins is factorised.
    `response` is ln(C/premium) less its prior mean; `weights` is 1/sigma^2, or 0 in a cell left out.
    """

    def __init__(self, model: Model, link: Floats, response: Floats, weights: Floats) -> None:
        chains, origins, _ = weights.shape
        self.level_design = np.eye(origins)
        self.level_design[:, 0] = 1.0
        self.design = np.broadcast_to(model.whiten(link, self.level_design), (chains, origins, origins))
        self.speeds = model.whiten(link, model.speeds(link, origins)[..., None])
        self.response = model.whiten(link, response)

        # The last lag has no term of its own.
        lag_weights = weights[..., :-1] * self.speeds
        self.lag_precision = (self.speeds.mT @ lag_weights)[:, 0] + 1 / PRIOR_VARIANCE
        lag_score = np.einsum("cij,cij->cj", lag_weights, self.response[..., :-1])
        self.lag_means = lag_score / self.lag_precision
        cross = self.design.mT @ lag_weights
        self.lag_slopes = cross / self.lag_precision[:, None]

        weighted = weights * self.response
        squares = np.einsum("cij,cij->c", weighted, self.response) - np.vecdot(lag_score, self.lag_means)
        precision = (self.design.mT * np.einsum("cij->ci", weights)[:, None]) @ self.design - self.lag_slopes @ cross.mT
        score = np.vecmat(np.einsum("cij->ci", weighted), self.design) - np.matvec(cross, self.lag_means)

        # Bordering Q with h makes the factor's last row L^-1 h: numpy has no stacked triangular solve.
        bordered = np.zeros((chains, origins + 1, origins + 1))
        bordered[:, :-1, :-1] = precision + np.eye(origins) / PRIOR_VARIANCE
        bordered[:, -1, :-1] = score
        bordered[:, -1, -1] = 2 * squares + 1
        factor = np.linalg.cholesky(bordered)
        self.root, self.scaled_score = factor[:, :-1, :-1], factor[:, -1, :-1]

        log_determinant = 2 * np.log(np.linalg.diagonal(self.root)).sum(1) + np.log(self.lag_precision).sum(1)
        self.log_likelihood: Floats = (np.vecdot(self.scaled_score, self.scaled_score) - squares - log_determinant) / 2

    def draw(self, chains: Ints, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """One exact draw for each of `chains`: the levels by origin, and every cell's independent residual."""
        score, precision = self.scaled_score[chains], self.lag_precision[chains]
        terms = np.linalg.solve(self.root[chains].mT, (score + rng.standard_normal(score.shape))[..., None])[..., 0]
        lag_terms = self.lag_means[chains] - np.vecmat(terms, self.lag_slopes[chains])
        lag_terms += rng.standard_normal(precision.shape) / np.sqrt(precision)
        residuals = self.response[chains] - self.design[chains] @ terms[..., None]
        residuals[..., :-1] -= self.speeds[chains] * lag_terms[:, None]
        return terms @ self.level_design.T, residuals
