"""What the history shows, whatever model it is compared with. Each part is worked out once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
import polars as pl

from engine.arrays import Floats, Ints
from engine.capital import fitting, ranks, tails, through_time
from engine.capital.dependence.changes import Changes
from engine.capital.dependence.matrix import Matrix
from engine.capital.matrices import least_eigenvalue, nearest_correlation
from engine.capital.tails import Envelope
from engine.memory import Memory
from engine.study import Tables

# The word for one row, by the most days that usually pass between rows and the fewest.
PERIODS = {"day": (1, 3), "week": (6, 8), "month": (27, 33), "quarter": (85, 95), "year": (360, 370)}


@dataclass(frozen=True, eq=False)
class Observed:
    changes: Changes
    window: int
    envelopes: Memory[Envelope] = field(default_factory=lambda: Memory(2))
    repairs: Memory[Tables] = field(default_factory=Memory)
    counts: Memory[Ints] = field(default_factory=Memory)

    @property
    def independent(self) -> bool:
        return not set(self.changes.pair) <= self.changes.persistent

    @cached_property
    def complete(self) -> Ints:
        """The rows that have both of the pair."""
        x, y = (self.changes.values[name] for name in self.changes.pair)
        return np.flatnonzero(~np.isnan(x + y))

    @cached_property
    def pair_ranks(self) -> tuple[Floats, Floats]:
        x, y = (ranks.average_ranks(self.changes.values[name][self.complete]) for name in self.changes.pair)
        return x, y

    @cached_property
    def fits(self) -> dict[tuple[str, str], fitting.Fit]:
        sample = fitting.Sample(*self.pair_ranks)
        return {key: sample.fit(*key) for key in fitting.FITS}

    @cached_property
    def tables(self) -> Tables:
        (x, y), dates = self.pair_ranks, self.changes.dates[self.complete]
        size, starts = len(x), max(len(x) - self.window + 1, 0)
        from_start, sizes = through_time.spearman_from_start(x, y)[:starts], size - np.arange(starts)
        low, high = ranks.spearman_interval(from_start if self.independent else from_start * np.nan, sizes)
        fits = [
            (*key, float(fit.rho), None if fit.df is None else float(fit.df), float(fit.loglik))
            for key, fit in self.fits.items()
        ]
        rolling = through_time.rolling_spearman(x, y, self.window)
        return {
            "history": self._history(),
            "pairs": _pairs(self.changes),
            "pseudo_observations": pl.DataFrame({"date": dates, "u": x / (size + 1), "v": y / (size + 1)}),
            "spearman_from_start": pl.DataFrame(
                {"start": dates[:starts], "n": sizes, "spearman": from_start, "low": low, "high": high}
            ),
            "spearman_rolling": pl.DataFrame({"end": dates[self.window - 1 :], "spearman": rolling}),
            "fits": pl.DataFrame(fits, schema=["copula", "method", "rho", "df", "loglik"], orient="row"),
            "lagged": _lagged(self.changes),
        }

    def tail_counts(self, level: float) -> Ints:
        """For every pair, the points in both upper tails, in the first's and in the second's."""

        def counted(x: Floats, y: Floats) -> list[int]:
            in_x, in_y = (tails.depths(ranked, np.array([level]))[0] for ranked in (x, y))
            return [int(np.count_nonzero(points)) for points in (in_x & in_y, in_x, in_y)]

        return self.counts.recall(level, lambda: np.array([counted(x, y) for _, x, y in _ranked(self.changes)]).T)

    def repair(self, given: Matrix | None) -> Tables:
        """The given matrix, or else the one that Kendall's tau implies."""

        def from_history() -> Tables:
            factors = list(self.changes.values)
            upper = np.zeros((len(factors), len(factors)))
            upper[np.triu_indices(len(factors), 1)] = fitting.rho_from_kendall(
                self.tables["pairs"]["kendall"].to_numpy()
            )
            return repair(factors, upper + upper.T + np.eye(len(factors)))

        if given is None:
            return self.repairs.recall(None, from_history)
        return self.repairs.recall(given.model_dump_json(), lambda: repair(given.factors, given.filled()))

    def _history(self) -> pl.DataFrame:
        changes, (first, second) = self.changes, self.changes.pair
        periods = (word for word, (fewest, most) in PERIODS.items() if fewest <= changes.usual_days <= most)
        row = {
            "factor_1": first,
            "factor_2": second,
            "flipped_1": first in changes.flipped,
            "flipped_2": second in changes.flipped,
            "period": next(periods, "period"),
            "first_date": changes.dates[self.complete[0]].item(),
            "last_date": changes.dates[self.complete[-1]].item(),
            "n": len(self.complete),
            "dropped": len(changes.dates) - len(self.complete),
            "independent": self.independent,
        }
        return pl.DataFrame([row])


def repair(factors: list[str], raw: Floats) -> Tables:
    repaired, (rows, columns), names = nearest_correlation(raw), np.triu_indices(len(raw), 1), pl.Series(factors)
    entries = {"raw": raw[rows, columns], "repaired": repaired[rows, columns]}
    check = {
        "factors": len(raw),
        "least_eigenvalue": least_eigenvalue(raw),
        "largest_move": np.abs(repaired - raw).max(),
    }
    return {
        "correlation_matrix": pl.DataFrame({"factor_1": names[rows], "factor_2": names[columns], **entries}),
        "matrix_check": pl.DataFrame([check]),
    }


def _ranked(changes: Changes) -> Iterator[tuple[tuple[str, str], Floats, Floats]]:
    """Every pair, ranked over the rows that have both."""
    present = {name: ~np.isnan(values) for name, values in changes.values.items()}
    own_ranks = {name: ranks.average_ranks(values[present[name]]) for name, values in changes.values.items()}
    for pair in combinations(changes.values, 2):
        both = present[pair[0]] & present[pair[1]]
        size = int(both.sum())
        x, y = (
            own_ranks[name] if len(own_ranks[name]) == size else ranks.average_ranks(changes.values[name][both])
            for name in pair
        )
        yield pair, x, y


def _pairs(changes: Changes) -> pl.DataFrame:
    rows = []
    for pair, x, y in _ranked(changes):
        spearman, size = ranks.correlation(x, y), len(x)
        low, high = (
            (np.nan, np.nan) if set(pair) <= changes.persistent else ranks.spearman_interval(spearman, np.array(size))
        )
        figures = (spearman, low, high, ranks.kendall(x, y), ranks.arachnitude(x, y))
        rows.append((*pair, size, *map(float, figures), len(changes.dates) - size))
    columns = ["factor_1", "factor_2", "n", "spearman", "spearman_low", "spearman_high", "kendall", "arachnitude"]
    return pl.DataFrame(rows, schema=[*columns, "dropped"], orient="row")


def _lagged(changes: Changes) -> pl.DataFrame:
    """The pair's correlation with the second factor taken `lag` rows later."""
    x, y = (changes.values[name] for name in changes.pair)
    rows = []
    for lag, shifted in {-1: (x[1:], y[:-1]), 0: (x, y), 1: (x[:-1], y[1:])}.items():
        both = np.stack(shifted)[:, ~np.isnan(sum(shifted))]
        size = both.shape[1]
        rows.append((lag, size, float(ranks.correlation(*ranks.average_ranks(both))) if size > 2 else np.nan))
    return pl.DataFrame(rows, schema=["lag", "n", "spearman"], orient="row")
