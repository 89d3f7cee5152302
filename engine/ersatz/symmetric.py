"""Normal, logistic and Student t4 curves: a standard bell with a location and a scale, by maximum likelihood."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from scipy import special

from engine.arrays import Bools, Floats
from engine.ersatz import fits
from engine.ersatz.newton import LAST_STEP, mean_product, quietly, settle

# No step moves the scale by more than this in logs, and a longer Newton step is not trusted.
LONGEST_STEP = 0.5


class Bell(Protocol):
    """A law symmetric about 0. Its density is `peak` × exp(−penalty)."""

    peak: float
    # Fisher's information in one loss, about the location and about the log of the scale.
    information: tuple[float, float]

    def penalty(self, z: Floats) -> Floats: ...

    def tail(self, z: Floats) -> tuple[Floats, Floats]:
        """The chance of exceeding z, and the density there."""

    def cdf(self, z: Floats) -> Floats: ...

    def stop_loss(self, z: Floats) -> Floats:
        """E(Z − z)₊."""

    def percentile(self, alpha: float) -> float: ...


class NormalBell:
    peak, information = 1 / math.sqrt(2 * math.pi), (1.0, 2.0)

    def penalty(self, z: Floats) -> Floats:
        return z * z * 0.5

    def tail(self, z: Floats) -> tuple[Floats, Floats]:
        return self.cdf(-z), self.peak * np.exp(z * z * -0.5)

    def cdf(self, z: Floats) -> Floats:
        return np.asarray(special.ndtr(z))

    def stop_loss(self, z: Floats) -> Floats:
        survival, density = self.tail(z)
        return density - z * survival

    def percentile(self, alpha: float) -> float:
        return -float(special.ndtri(alpha))


class LogisticBell:
    peak, information = 1.0, (1 / 3, (3 + math.pi**2) / 9)

    def penalty(self, z: Floats) -> Floats:
        size = np.abs(z)
        return np.asarray(size + 2 * np.log(1 + np.exp(-size)))

    def tail(self, z: Floats) -> tuple[Floats, Floats]:
        survival = 1 / (1 + np.exp(z))
        return survival, survival * (1 - survival)

    def cdf(self, z: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-z)))

    def stop_loss(self, z: Floats) -> Floats:
        return np.asarray(np.maximum(-z, 0) + np.log1p(np.exp(-np.abs(z))))

    def percentile(self, alpha: float) -> float:
        return -float(special.logit(alpha))

    def pull(self, z: Floats) -> tuple[Floats, Floats]:
        """The first two derivatives of the penalty."""
        pull = z * 0.5
        slope = np.square(np.tanh(pull, out=pull))
        slope *= -0.5
        slope += 0.5
        return pull, slope


class T4Bell:
    peak, information = 3 / 8, (5 / 7, 8 / 7)

    def penalty(self, z: Floats) -> Floats:
        return 2.5 * np.log(1 + z * z * 0.25)

    def tail(self, z: Floats) -> tuple[Floats, Floats]:
        """With g = 1 − z/√(4 + z²), the chance is g²(3 − g)/4."""
        inverse = 1 / (4 + z * z)
        root = np.sqrt(inverse)
        gap = 1 - z * root
        return gap * gap * (0.75 - 0.25 * gap), 12 * inverse * inverse * root

    def cdf(self, z: Floats) -> Floats:
        return self.tail(-z)[0]

    def stop_loss(self, z: Floats) -> Floats:
        survival, density = self.tail(z)
        return (4 + z * z) / 3 * density - z * survival

    def percentile(self, alpha: float) -> float:
        return -float(special.stdtrit(4, alpha))

    def pull(self, z: Floats) -> tuple[Floats, Floats]:
        """The first two derivatives of the penalty."""
        weights = z * z
        weights += 4
        np.divide(5, weights, out=weights)
        slope = weights * 1.6
        slope -= 1
        slope *= weights
        weights *= z
        return weights, slope


NORMAL, LOGISTIC, T4 = NormalBell(), LogisticBell(), T4Bell()


@dataclass(frozen=True)
class Symmetric:
    bell: Bell
    location: Floats
    scale: Floats
    shape = None

    @property
    def mean(self) -> Floats:
        return self.location

    @quietly
    def percentile(self, alpha: float) -> Floats:
        return self.location + self.scale * self.bell.percentile(alpha)

    @quietly
    def expected_shortfall(self, beta: float) -> Floats:
        z = np.array(self.bell.percentile(beta))
        return self.location + self.scale * float(z + self.bell.stop_loss(z) / beta)

    @quietly
    def cdf(self, losses: Floats) -> Floats:
        return self.bell.cdf(self.standardised(losses))

    @quietly
    def log_likelihood(self, losses: Floats) -> Floats:
        penalty = self.bell.penalty(self.standardised(losses)).sum(axis=0)
        return np.asarray(len(losses) * (math.log(self.bell.peak) - np.log(self.scale)) - penalty)

    def standardised(self, losses: Floats) -> Floats:
        z = losses - self.location
        z /= self.scale
        return z


def normal(losses: Floats) -> Symmetric:
    fit = fits.normal(losses, adjusted=False)
    return Symmetric(NORMAL, fit.mean, fit.sd)


@quietly
def logistic(losses: Floats) -> Symmetric:
    mean = losses.mean(axis=0)
    return _climb(LOGISTIC, losses, mean, np.abs(losses - mean).mean(axis=0) / math.log(4))


@quietly
def t4(losses: Floats) -> Symmetric:
    """It fails if four fifths of the losses are equal, since the likelihood then grows as the scale shrinks."""
    # The fit ignores up to a fifth of the losses however wild they are, so its start must too.
    ordered, wild = np.sort(losses, axis=0), (len(losses) - 1) // 5
    low, high = ordered[wild], ordered[-1 - wild]
    spread = np.where(high > low, high - low, ordered[-1] - ordered[0])
    middle = low + (ordered[wild : len(losses) - wild] - low).mean(axis=0)
    return _climb(T4, losses, middle, spread / (2 * T4.percentile((wild + 1) / (len(losses) + 1))))


def _climb(bell: LogisticBell | T4Bell, losses: Floats, location: Floats, scale: Floats) -> Symmetric:
    z = Symmetric(bell, location, scale).standardised(losses)
    start = np.stack([np.zeros_like(scale), np.ones_like(scale)])
    shift, stretch = settle(partial(_step, bell), start, z)
    return Symmetric(bell, location + scale * shift, scale * stretch)


def _step(bell: LogisticBell | T4Bell, state: Floats, losses: Floats) -> tuple[Floats, Bools]:
    """Newton's step for the a and b that turn each residual z into (1 + b)z − a.

    Far from the top it takes a cautious step in the location, and Newton's step in the log of the scale alone.
    """
    location, scale = state
    z = losses - location
    z *= 1 / scale
    pull, slope = bell.pull(z)
    push, spread = pull.mean(axis=0), mean_product(pull, z)
    aa = slope.mean(axis=0)
    slope *= z
    ab, bb = slope.mean(axis=0), mean_product(slope, z) + 1
    determinant = aa * bb - ab * ab
    a, b = (bb * push + ab * (1 - spread)) / determinant, (ab * push + aa * (1 - spread)) / determinant
    size = np.maximum(np.abs(a), np.abs(b))
    trusted = (size < LONGEST_STEP) & (determinant > 0) & (aa > 0)
    steepest = bell.pull(np.zeros(1, z.dtype))[1]
    shift = np.where(trusted, a / (1 + b), push / steepest)
    stretch = np.where(
        trusted, 1 / (1 + b), np.exp(((spread - 1) / (bb - 1 + spread)).clip(-LONGEST_STEP, LONGEST_STEP))
    )
    return np.stack([location + scale * shift, scale * stretch]), np.where(trusted, size > LAST_STEP, spread > 0)
