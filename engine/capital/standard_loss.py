"""A model's loss, recast for single precision and laid out so that most of its work is one matrix product."""

import itertools
from collections import defaultdict
from math import comb, prod

import numpy as np

from engine.arrays import Floats, Singles
from engine.capital.latent import product
from engine.capital.model.polynomial import Polynomial

# The positions of the factors multiplied, in order, each as often as its power: (0, 0, 2) is y0² y2.
Monomial = tuple[int, ...]


class StandardLoss:
    """g such that the polynomial at base + spread·y is `at_base` + `unit`·g(y), with no coefficient above 1.

    In single precision a balance sheet's level would swamp its changes, so the level is taken out first.
    g = b·y + Σ stem(y) (h·y), where a stem is a term without its last factor. Scenarios are columns.
    """

    def __init__(self, polynomial: Polynomial, base: Floats, spread: Floats) -> None:
        terms = _expanded(polynomial, base.tolist(), spread.tolist())
        self.at_base = terms.pop((), 0.0)
        self.unit = max(map(abs, terms.values()), default=0) or 1.0
        self.long_stems = sorted({term[:-1] for term in terms if len(term) > 2})
        stems = [(), *((factor,) for factor in range(len(base))), *self.long_stems]
        rows = {stem: row for row, stem in enumerate(stems)}
        self.weights = np.zeros((len(stems), len(base)), np.float32)
        for term, coefficient in terms.items():
            self.weights[rows[term[:-1]], term[-1]] = coefficient / self.unit

    def __call__(self, y: Singles) -> Singles:
        weighted = product(self.weights, y)
        weighted[1 : 1 + len(y)] *= y
        for row, stem in zip(weighted[1 + len(y) :], self.long_stems, strict=True):
            for factor in stem:
                row *= y[factor]
        return np.asarray(weighted.sum(axis=0))


def _expanded(polynomial: Polynomial, base: list[float], spread: list[float]) -> dict[Monomial, float]:
    def binomial(factor: int, power: int) -> list[tuple[Monomial, float]]:
        kept = range(power + 1) if base[factor] else [power]
        return [((factor,) * k, comb(power, k) * base[factor] ** (power - k) * spread[factor] ** k) for k in kept]

    terms: defaultdict[Monomial, float] = defaultdict(float)
    for slots, coefficient in zip(polynomial.slots.tolist(), polynomial.coefficients.tolist(), strict=True):
        factors = [factor for factor in dict.fromkeys(slots) if factor < len(base)]
        for parts in itertools.product(*(binomial(factor, slots.count(factor)) for factor in factors)):
            terms[sum((part for part, _ in parts), ())] += coefficient * prod(weight for _, weight in parts)
    return terms
