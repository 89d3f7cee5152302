"""The one GLM for triangles: a log link, with variance = dispersion x mean^power."""

from dataclasses import dataclass

import numpy as np
from scipy.special import exprel

from engine.arrays import Bools, Floats, Ints
from engine.newton import maximise
from engine.reserving.method import CannotFitError
from engine.reserving.prediction import inverse_root, prediction_se
from engine.reserving.triangle import Triangle

LEAST_GUESS = 1e-3  # as a share of the mean amount
NO_FIT = "No positive means fit these amounts, as happens when recoveries or zeros dominate a lag or an origin."


@dataclass(frozen=True)
class Regression:
    # Origins by lags, future cells included.
    means: Floats
    coefficients: Floats
    # Cells by terms, with the cells row by row.
    design: Floats
    # Terms by directions: the combinations of coefficients that the data can tell apart.
    basis: Floats
    # Along those directions, at a dispersion of 1.
    information: Floats
    dispersion: float
    power: float

    @property
    def covariance(self) -> Floats:
        root = self.basis @ inverse_root(self.information)
        return self.dispersion * root @ root.T

    def parameter(self, term: int) -> tuple[float, float]:
        """A coefficient with its standard error."""
        return float(self.coefficients[term]), float(np.sqrt(self.covariance[term, term]))

    def reserves(self, future: Bools) -> Floats:
        return np.asarray(self.means.sum(axis=1, where=future), dtype=np.float64)

    def errors(self, future: Bools) -> tuple[float, Floats]:
        """The prediction error of the total reserve, and of each origin's."""
        design = self.design @ self.basis
        return prediction_se(design, self.means, future, self.information, self.dispersion, self.power)


def dummies(levels: Ints) -> Floats:
    """A column for every level of a factor. `regress` sees to the redundant ones."""
    return np.eye(levels.max() + 1)[levels.ravel()]


def future_inflation(triangle: Triangle, inflation: float | None) -> tuple[Floats, Floats]:
    """A calendar trend's covariate and offset. A given rate takes over from the trend after the latest period."""
    calendar = triangle.calendar.astype(np.float64)
    if inflation is None:
        return calendar, np.zeros_like(calendar)
    seen = np.minimum(calendar, triangle.periods - 1)
    return seen, (calendar - seen) * np.log1p(inflation)


def regress(
    amounts: Floats,
    design: Floats,
    *,
    wanted: Bools,
    guess: Floats,
    offset: Floats | float = 0.0,
    power: float = 1.0,
    ridge: Floats | None = None,
    dispersion: float | None = None,
) -> Regression:
    """Fit the amounts that are not NaN, starting near the means in `guess`, so as to forecast the `wanted` cells.

    It maximises the quasi-likelihood less sum(ridge x coefficient^2)/2. Unlike the deviance, that exists at zero and
    negative amounts. The dispersion is Pearson's unless given.
    """
    observed = amounts.ravel()
    known = ~np.isnan(observed)
    offsets = np.broadcast_to(offset, amounts.shape).ravel()
    ridge = np.zeros(design.shape[1]) if ridge is None else ridge
    if observed[known].sum() <= 0:
        raise CannotFitError("The known amounts do not add up to more than zero.")

    live = ~_empty_cells(observed, design[:, ridge == 0])
    fitted = known & live
    rows, y = design[fitted], observed[fitted]
    products = rows.T @ rows + np.diag(ridge > 0)
    basis = inverse_root(products)
    ahead = design[wanted.ravel() & live]
    if not np.allclose(ahead @ (basis @ basis.T @ products), ahead, atol=1e-4):
        raise CannotFitError("Too few amounts are known to estimate every term that the forecast needs.")

    # In units of the mean amount, so that convergence does not depend on the currency.
    unit = np.abs(y).mean()
    x, penalty = rows @ basis, basis.T * ridge @ basis
    shift = offsets[fitted] - np.log(unit)
    target = np.log(np.fmax(guess.ravel()[fitted] / unit, LEAST_GUESS)) - shift
    scaled_penalty = penalty / unit ** (2 - power)
    start = np.linalg.lstsq(x.T @ x + scaled_penalty, x.T @ target)[0]
    coefficients = basis @ _solve(x, y / unit, shift, power, scaled_penalty, start)

    with np.errstate(over="ignore"):
        means = np.where(live & (known | wanted.ravel()), np.exp(design @ coefficients + offsets), 0.0)
    if not means.max() < 1e100:
        raise CannotFitError("The fitted trend runs off to amounts with no meaning.")
    m = means[fitted]
    if dispersion is None:
        freedom = known.sum() - inverse_root(design[known].T @ design[known]).shape[1]
        if freedom < 1:
            raise CannotFitError("There are no more known amounts than terms to fit.")
        dispersion = float(((y - m) ** 2 / m**power).sum() / freedom)
    information = x.T * m ** (2 - power) @ x + penalty
    return Regression(means.reshape(amounts.shape), coefficients, design, basis, information, dispersion, power)


def _empty_cells(observed: Floats, design: Floats) -> Bools:
    """Cells of a factor level, such as a late lag, that saw only zeros. Their means tend to 0."""
    member = design != 0
    is_level = ((design == 1) == member).all(axis=0)
    seen = member[~np.isnan(observed)].any(axis=0)
    paid = member[np.abs(observed) > 0].any(axis=0)
    return np.asarray(member[:, is_level & seen & ~paid].any(axis=1))


def _solve(x: Floats, y: Floats, offset: Floats, power: float, penalty: Floats, start: Floats) -> Floats:
    """Newton's method reaches the same root as reweighted least squares, in fewer steps."""

    def quasi_likelihood(beta: Floats) -> tuple[float, Floats, Floats]:
        eta = x @ beta + offset
        # The integral of (y - m) / m^power, in a form that holds at powers 1 and 2 as well.
        value = eta @ (y * exprel((1 - power) * eta) - exprel((2 - power) * eta))
        seen, expected = y * np.exp((1 - power) * eta), np.exp((2 - power) * eta)
        curvature = (power - 1) * seen + (2 - power) * expected
        pull = penalty @ beta
        return value - beta @ pull / 2, (seen - expected) @ x - pull, -(x.T * curvature @ x) - penalty

    maximum = maximise(quasi_likelihood, start)
    if not maximum.converged:
        raise CannotFitError(NO_FIT)
    return maximum.parameters
