"""Simulations kept on the loaded model, so that a what-if works out only what it changes."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

from engine.arrays import Floats
from engine.capital.latent import Copula
from engine.capital.model.model import CapitalModel
from engine.capital.scr.params import CapitalParams
from engine.capital.simulating import Tail
from engine.memory import Kept, Memory
from engine.study import Tables

# Every loss is kept, to give the odds of any scenario: 40 MB a simulation at most.
MOST_REMEMBERED_TRIALS = 5_000_000


class Shelf(Memory[Kept]):
    def __contains__(self, key: Hashable) -> bool:
        return key in self._kept


@dataclass(frozen=True)
class Outcome:
    """Every loss in rising order, and the tables that no named scenario or alternative changes."""

    losses: Floats
    tail: Tail
    tables: Tables


@dataclass(frozen=True)
class Remembered:
    outcomes: Shelf[Outcome]
    tails: Shelf[Tail]
    run: Hashable

    @classmethod
    def on(cls, loaded: CapitalModel, in_use: CapitalModel, params: CapitalParams) -> Self:
        outcomes, tails = loaded.memory.recall("simulations", lambda: (Shelf(3), Shelf(32)))
        assert in_use.proxy is not None
        proxy = in_use.proxy.slots.tobytes(), in_use.proxy.coefficients.tobytes()
        run = (proxy, params.base, params.level, params.trials, params.seed)
        return cls(outcomes if params.trials <= MOST_REMEMBERED_TRIALS else Shelf(1), tails, run)

    def key(self, copula: Copula) -> Hashable:
        return self.run, copula.correlations.tobytes(), copula.df
