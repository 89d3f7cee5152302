"""Simulations kept on the loaded model, so that a what-if works out only what it changes."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

from engine.arrays import Floats
from engine.capital.latent import Copula
from engine.capital.scr.params import CapitalParams
from engine.capital.simulating import Tail
from engine.memory import Memory
from engine.study import Loaded, Tables

# Every loss is kept, to give the odds of any scenario: 40 MB a simulation at most.
MOST_REMEMBERED_TRIALS = 5_000_000


@dataclass(frozen=True)
class Outcome:
    """Every loss in rising order, and the tables that no named scenario or alternative changes."""

    losses: Floats
    # None for scenarios that were supplied.
    tail: Tail | None
    tables: Tables


@dataclass(frozen=True)
class Remembered:
    outcomes: Memory[Outcome]
    tails: Memory[Tail]
    run: Hashable

    @classmethod
    def on(cls, loaded: Loaded, params: CapitalParams) -> Self:
        outcomes, tails = loaded["model"].memory.recall("simulations", lambda: (Memory(3), Memory(32)))
        files = tuple(loaded.get(role) for role in ("runs", "scenario_set", "exact"))
        run = (files, params.max_degree, params.error_bound, params.base, params.level, params.trials, params.seed)
        return cls(outcomes if params.trials <= MOST_REMEMBERED_TRIALS else Memory(1), tails, run)

    def key(self, copula: Copula) -> Hashable:
        return self.run, copula.correlations.tobytes(), copula.df
