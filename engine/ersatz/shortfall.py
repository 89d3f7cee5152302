"""Expected shortfall of next year's loss less an estimate, from stop-loss premiums π(d) = E(Y − d)₊."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.ersatz import families, tabulated
from engine.ersatz.estimates import Tally, replicate_means
from engine.ersatz.references import Reference
from engine.ersatz.remedies import MULTIPLIERS, Promise, Root

LINKED_NODES = 12
# Newton's method squares its error, so a last step of this share leaves far less than the noise.
LAST_STEP, MOST_STEPS = 3e-3, 25


def _mean_above(law: families.Law, loss: Floats) -> Floats:
    """E(X; X > loss) for a family in its standard form."""
    match law:
        case families.GeneralisedPareto(xi):
            above = law.survival(loss) * (1 + loss / (1 - xi))
        case families.Gamma(shape):
            above = special.gammaincc(shape + 1, shape * loss)
        case families.Weibull(shape):
            above = special.gammaincc(1 + 1 / shape, (loss * math.gamma(1 + 1 / shape)) ** shape)
        case families.Lognormal(shape):
            above = special.ndtr(shape / 2 - np.log(loss) / shape)
        case families.Normal():
            above = np.exp(-(loss**2) / 2) / math.sqrt(2 * math.pi)
        case families.Logistic():
            scale = math.sqrt(3) / math.pi
            above = loss * law.survival(loss) + scale * np.logaddexp(0, -loss / scale)
        case families.StudentT(degrees):
            at_zero = math.sqrt(degrees - 2) / (degrees - 1) / special.beta(degrees / 2, 0.5)
            above = at_zero * np.exp((1 - degrees) / 2 * np.log1p(loss**2 / (degrees - 2)))
        case _:
            raise NotImplementedError(law)
    return np.asarray(above)


def stop_loss(reference: Reference, capital: Floats, latest_scores: Floats | None) -> Floats:
    """E((Y − capital)₊ | history)."""
    if latest_scores is not None:
        return _linked_stop_loss(reference, capital, latest_scores)
    size = reference.future_scale * reference.unit
    standard = (capital - reference.future_shift - reference.future_scale * reference.origin) / size
    within = standard if reference.signed else np.maximum(standard, 0)
    premiums = _mean_above(reference.law, within) - standard * reference.law.survival(within)
    return np.where(capital == np.inf, 0, size * premiums)


def _linked_stop_loss(reference: Reference, capital: Floats, latest_scores: Floats) -> Floats:
    """The chance p of a breach times its average size: Gauss-Laguerre over the losses beaten with chance p·e^−t."""
    chances = reference.breach_chances(capital, latest_scores)
    hazards, average = -np.log(np.maximum(chances, tabulated.TINY)), np.zeros_like(capital)
    for node, weight in zip(*np.polynomial.laguerre.laggauss(LINKED_NODES), strict=True):
        shocks = tabulated.normal_scores(hazards + node)
        scores = reference.rho * latest_scores + math.sqrt(1 - reference.rho**2) * shocks
        average += weight * reference.losses(tabulated.normal_hazards(scores))
    excess = reference.future_shift + reference.future_scale * average - capital
    return np.where(chances > 0, chances * np.maximum(excess, 0), 0)


def true_shortfall(reference: Reference, beta: float) -> float:
    """Of next year's loss, not knowing this year's."""
    percentile = reference.true_percentiles(np.array([beta]))
    return float((percentile + stop_loss(reference, percentile, None) / beta)[0])


@dataclass(frozen=True)
class Shortfall:
    """The risk that remains once capital is held, at the level of `promise`."""

    promise: Promise

    def residual(self, capital: Floats) -> Root:
        """ES(Y − capital) = minᵣ r + E π(capital + r)/β."""
        return self._at_best(capital)[0]

    def multiplier(self, base: Floats, estimates: Floats) -> Root:
        """The k with ES(Y − base − k(estimate − base)) = 0, by Newton's method: that is convex in k."""
        margins, multiple = estimates - base, 1.0
        for _ in range(MOST_STEPS):
            risk, threshold = self._at_best(base + multiple * margins)
            tail = self.promise.weights * self.promise.reference.breach_chances(threshold, self.promise.latest_scores)
            # Each unit of k takes the average margin in the tail off the risk.
            slope = np.where(tail > 0, tail * margins, 0).sum() / tail.sum()
            step = risk.value / slope
            if not slope > 0:
                break
            if abs(step) < LAST_STEP * multiple:
                return Root(multiple + step, risk.standard_error / slope)
            before, multiple = multiple, float(np.clip(multiple + step, *MULTIPLIERS))
            if multiple == before:
                break
        return Root()

    def _at_best(self, capital: Floats) -> tuple[Root, Floats]:
        """The risk, and capital + r. The best r is VaR(Y − capital), and at a minimum its own noise has no effect."""
        promise = self.promise
        best = promise.residual(capital, promise.delivered(capital)).value
        if not math.isfinite(best):
            return Root(), capital
        premiums = stop_loss(promise.reference, capital + best, promise.latest_scores)
        beyond = Tally.of(replicate_means(premiums, promise.weights, promise.points) / promise.alpha)
        return Root(best + float(beyond.mean), float(beyond.standard_error)), capital + best
