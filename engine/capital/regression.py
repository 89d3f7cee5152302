"""Least squares on a model's errors, with the tests that go with it. What is undefined comes back as NaN."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats, Ints


@dataclass(frozen=True)
class Estimate:
    """A figure whose error follows Student's t."""

    value: float = np.nan
    se: float = np.nan
    df: float = 0

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return float(special.stdtrit(self.df, 0.975) * self.se)

    @property
    def p_value(self) -> float:
        """Two-sided, against a true value of zero."""
        if self.se == 0:
            return float(self.value == 0)
        return float(2 * special.stdtr(self.df, -abs(self.value) / self.se))


@dataclass(frozen=True)
class StraightLine:
    intercept: Estimate = Estimate()
    slope: Estimate = Estimate()
    residual_variance: float = np.nan


def mean(values: Floats) -> Estimate:
    size = len(values)
    if size < 2:
        return Estimate(float(values[0])) if size else Estimate()
    return Estimate(float(values.mean()), float(values.std(ddof=1) / np.sqrt(size)), size - 1)


def root_of_mean(squares: Floats) -> Estimate:
    """√ mean, floored at 0. Its error is the step one standard error makes: as the delta method, but finite at 0."""
    square = mean(squares)
    floored = max(square.value, 0)
    return Estimate(floored**0.5, (floored + square.se) ** 0.5 - floored**0.5, square.df)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Of independent estimates, with Welch's degrees of freedom."""
    se = float(np.hypot(first.se, second.se))
    df = 1 / sum((part.se / se) ** 4 / part.df for part in (first, second)) if se > 0 else first.df + second.df
    return Estimate(first.value - second.value, se, df)


def straight_line(x: Floats, y: Floats) -> StraightLine:
    """Regress y on x. A coefficient is a weighted sum Σ wᵢyᵢ, and its HC3 variance is Σ (wᵢ rᵢ / (1 − hᵢᵢ))²."""
    size = len(x)
    if size < 3 or x.min() == x.max() or not x.var():
        return StraightLine()
    centred = x - x.mean()
    slope_weights = centred / np.square(centred).sum()
    slope = float((slope_weights * (y - y.mean())).sum())
    residuals = y - y.mean() - slope * centred
    unexplained = 1 - 1 / size - centred * slope_weights
    # The line passes through a point of leverage 1 whatever its error, so that error cannot be estimated.
    left_out = residuals / np.where(unexplained > 1e-12, unexplained, np.nan)

    def estimate(value: float, weights: Floats) -> Estimate:
        return Estimate(value, float(np.sqrt(np.square(weights * left_out).sum())), size - 2)

    return StraightLine(
        intercept=estimate(float(y.mean() - slope * x.mean()), 1 / size - x.mean() * slope_weights),
        slope=estimate(slope, slope_weights),
        residual_variance=float(np.square(residuals).sum() / (size - 2)),
    )


@dataclass(frozen=True)
class Scan:
    """One entry for each factor's cubic, then one for each product of two factors, in `np.triu_indices` order."""

    r2: Floats
    adjusted_r2: Floats
    p_value: Floats


def scan_terms(factors: Floats, y: Floats) -> Scan:
    """Regress y on each term alone, with an intercept. `factors` has a row for each factor."""
    size = len(y)
    z = factors - factors.mean(axis=1, keepdims=True)
    z /= np.where(np.ptp(factors, axis=1) > 0, np.abs(z).max(axis=1), np.inf)[:, None]
    y = y - y.mean()
    cubics, cubic_df = zip(*(_explained_by_cubic(row, y) for row in z), strict=True)
    products, product_df = _explained_by_products(z, y)
    explained, df = np.append(cubics, products), np.append(cubic_df, product_df)
    total = np.square(y).sum()
    r2 = np.where(df > 0, np.clip(explained / (total or np.nan), 0, 1), np.nan)
    spare = size - df - 1
    # The F test, written as the beta distribution of R².
    p_value = special.betainc(spare / 2, df / 2, 1 - r2) if total else np.ones(len(df))
    return Scan(r2, 1 - (1 - r2) * (size - 1) / spare, p_value)


def _explained_by_cubic(z: Floats, y: Floats) -> tuple[float, int]:
    """The sum of squares explained, and the terms that count: fewer than three if z takes few values."""
    powers = np.stack([z, z * z, z * z * z])
    powers -= powers.mean(axis=1, keepdims=True)
    spreads, directions = np.linalg.eigh(powers @ powers.T)
    real = spreads > 1e-12 * spreads[-1]
    return float((np.square(powers @ y @ directions[:, real]) / spreads[real]).sum()), int(real.sum())


def _explained_by_products(z: Floats, y: Floats) -> tuple[Floats, Ints]:
    """Every product at once, from three Gram matrices."""
    pairs = np.triu_indices(len(z), 1)
    squares = z * z
    sum_of_squares = (squares @ squares.T)[pairs]
    spread = sum_of_squares - (z @ z.T)[pairs] ** 2 / len(y)
    varies = spread > 1e-12 * sum_of_squares
    return ((z * y) @ z.T)[pairs] ** 2 / np.where(varies, spread, np.inf), varies.astype(np.int64)
