"""The log-likelihood of a law on individual records: the sum of ln mu at each death, less the integral of mu."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from engine.arrays import Floats
from engine.mortality.laws import Law, Numbers
from engine.mortality.quadrature import Pieces, Points
from engine.mortality.terms import Terms
from engine.newton import Derivatives


@dataclass(frozen=True)
class Likelihood:
    deaths: Points
    exposure: Points | Pieces
    # The factor terms of each cell.
    terms: Terms

    def __call__(self, law: Law, parameters: Floats) -> Derivatives:
        """With its gradient and Hessian. The law's own parameters come first, then the factors'."""
        parts = [self._part(law, parameters, points, died=True) for points in self.deaths.blocks()]
        parts += [self._part(law, parameters, points, died=False) for points in self.exposure.blocks()]
        value, gradient, hessian = map(sum, zip(*parts, strict=True))
        return float(value), np.asarray(gradient), np.triu(hessian) + np.triu(hessian, 1).T

    def _part(self, law: Law, parameters: Floats, points: Points, died: bool) -> Derivatives:
        """Only the upper triangle of the Hessian is filled."""
        own = len(law.terms)
        terms = np.array([*self.terms.of(points.cell).columns()]).reshape(-1, len(points.cell))
        shape = law.shape([parameters[0] + parameters[own:] @ terms, *parameters[1:own]], points.age)
        weight = points.weight if died else -points.weight * np.exp(shape.log_mu)
        values = _total(weight, shape.log_mu if died else 1.0)
        outer: list[tuple[Floats, Sequence[Numbers]]] = [(weight * size, way) for size, way in shape.bends]
        if not died:
            outer.append((weight, shape.gradient))
            # Shared points have some negative weights, which only an absurdly steep law could exploit.
            values[values > 0] = np.nan

        slopes = np.array([_total(weight, slope) for slope in shape.gradient])
        curves = np.zeros((own, own, len(values)))
        for size, way in outer:
            for i, j in combinations_with_replacement(range(own), 2):
                curves[i, j] += _total(size, way[i], way[j])
        # A factor's derivatives are the intercept's, multiplied by its term.
        hessian = np.zeros((len(parameters), len(parameters)))
        hessian[:own, :own] = curves.sum(axis=2)
        hessian[:own, own:] = curves[0] @ terms.T
        hessian[own:, own:] = (terms * curves[0, 0]) @ terms.T
        return values.sum(), np.append(slopes.sum(axis=1), terms @ slopes[0]), hessian


def _total(weight: Floats, *parts: Numbers) -> Floats:
    """The product, summed over each cell's points."""
    arrays = [weight, *(part for part in parts if isinstance(part, np.ndarray))]
    total: Floats = np.einsum(",".join(["pc"] * len(arrays)) + "->c", *arrays)
    for part in parts:
        if not isinstance(part, np.ndarray):
            total = total * part
    return total
