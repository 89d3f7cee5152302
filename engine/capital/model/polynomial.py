"""The proxy: a polynomial in the risk factors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints

_CELLS_A_BLOCK = 2**16


def products(values: Floats, slots: Ints) -> Floats:
    """For each row of `slots`, the product of the factors that it lists: (..., factors) to (..., terms)."""
    padded = np.concatenate([values, np.ones((*values.shape[:-1], 1))], axis=-1)
    product = padded[..., slots[:, 0]]
    for factors in slots.T[1:]:
        product *= padded[..., factors]
    return product


def powers_of(slots: Ints, factors: int) -> Ints:
    powers = np.zeros((len(slots), factors + 1), dtype=np.intp)
    np.add.at(powers, (np.arange(len(slots))[:, None], slots), 1)
    return powers[:, :factors]


@dataclass(frozen=True, eq=False)
class Polynomial:
    """`powers` has a row for each term, all different, and a column for each factor. The constant's row is zeros."""

    powers: Ints
    coefficients: Floats

    @cached_property
    def slots(self) -> Ints:
        """Each term as the positions of its factors, one for each power, padded with the number of factors."""
        reached = self.powers.cumsum(axis=1)
        return np.stack([(reached <= slot).sum(axis=1) for slot in range(max(1, reached.max()))], axis=1)

    def terms(self, values: Floats) -> Floats:
        """What each term adds, coefficient included: (..., factors) to (..., terms)."""
        return products(values, self.slots) * self.coefficients

    def __call__(self, values: Floats) -> Floats:
        """The polynomial's value: (..., factors) to (...)."""
        rows = values.reshape(-1, values.shape[-1])
        total, step = np.empty(len(rows)), max(16, _CELLS_A_BLOCK // len(self.coefficients))
        for start in range(0, len(rows), step):
            total[start : start + step] = products(rows[start : start + step], self.slots) @ self.coefficients
        return total.reshape(values.shape[:-1])

    def names(self, factors: Sequence[str]) -> list[str]:
        """Each term in the model's factor order: `equity^2*spread`, and `1` for the constant."""
        return [
            "*".join(factors[at] + (f"^{term[at]}" if term[at] > 1 else "") for at in term.nonzero()[0]) or "1"
            for term in self.powers
        ]
