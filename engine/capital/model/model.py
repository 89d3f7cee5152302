"""A capital model that has passed every check of its file."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from engine import wording
from engine.arrays import Floats
from engine.capital.model.margins import Factor
from engine.capital.model.polynomial import Polynomial
from engine.errors import InputError
from engine.memory import Memory
from engine.reading.headers import key


class FactorNames:
    """Which factor a user means: by its name, or else by its name or label in any case and spacing."""

    def __init__(self, factors: Sequence[Factor]) -> None:
        self._exact = {factor.name: at for at, factor in enumerate(factors)}
        self._names: dict[str, set[int]] = {}
        self._others: dict[str, set[int]] = {}
        for at, factor in enumerate(factors):
            self._names.setdefault(key(factor.name), set()).add(at)
            for spelling in (factor.label, factor.name + factor.unit, factor.label + factor.unit):
                self._others.setdefault(key(spelling), set()).add(at)

    def find(self, name: str) -> int | None:
        if name in self._exact:
            return self._exact[name]
        found = self._names.get(key(name)) or self._others.get(key(name), set())
        return min(found) if len(found) == 1 else None

    def position(self, name: str, where: str) -> int:
        """Refuses a name that is no factor's, in a message that opens with `where`."""
        found = self.find(name)
        if found is None:
            names = list(self._exact)
            listed = wording.listing(names if len(names) <= 30 else [*names[:25], f"{len(names) - 25} more"])
            raise InputError(f'{where}: the model has no risk factor called "{name[:100]}". It has {listed}.')
        return found


@dataclass(frozen=True, eq=False)
class CapitalModel:
    """Arrays of factor values or scores have the factors along their last axis, in the model's order."""

    # The name of its file, for messages.
    name: str
    convention: Literal["loss", "own_funds"]
    family: Literal["gaussian", "t"]
    # None for the Gaussian.
    df: float | None
    factors: tuple[Factor, ...]
    # As given: symmetric, within ±1 and with a unit diagonal, but perhaps not positive semi-definite.
    correlations: Floats
    # As given, before `base` and the convention. None where heavy runs are to supply it.
    proxy: Polynomial | None
    memory: Memory[Any] = field(default_factory=lambda: Memory(8), init=False, repr=False)

    @property
    def names(self) -> list[str]:
        return [factor.name for factor in self.factors]

    @cached_property
    def lookup(self) -> FactorNames:
        return FactorNames(self.factors)

    @property
    def bases(self) -> Floats:
        return self.values(np.zeros(len(self.factors)))

    @property
    def sign(self) -> int:
        """A loss is `sign` × (the proxy's or the heavy model's result − its base)."""
        return -1 if self.convention == "own_funds" else 1

    def values(self, scores: Floats) -> Floats:
        return np.stack([factor.value(scores[..., at]) for at, factor in enumerate(self.factors)], axis=-1)

    def scores(self, values: Floats) -> Floats:
        return np.stack([factor.score(values[..., at]) for at, factor in enumerate(self.factors)], axis=-1)
