"""Who is at risk at each age, and the estimators that need only that: Kaplan-Meier, Nelson-Aalen and log-rank.

A life is at risk on (entry, exit]: one entering at the age of a death is not at risk for it, one censored there is.
"""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.arrays import Bools, Floats, Ints
from engine.mortality.dates import YEAR

Z_95 = 1.959964
AGES_AT_ONCE = 20_000


@dataclass(frozen=True)
class Spells:
    """Ages at entry and exit: in days if they are whole numbers, as dates give them, and in years if floats."""

    entry: Ints | Floats
    exit: Ints | Floats
    # The spells that end in death, by position.
    dead: Ints

    def last_beyond(self, age: float) -> Bools:
        return self.exit > (math.floor(age * YEAR) if _in_days(self.exit) else age)


def _in_days(ages: Ints | Floats) -> TypeGuard[Ints]:
    return ages.dtype.kind == "i"


def from_the_end(net_exits: NDArray[Any]) -> NDArray[Any]:
    """Totals over those with entry < step <= exit, from the exits less entries at each step of the last axis.

    In calendar time the latest lives were born last and so weigh least: summing from there keeps the precision.
    """
    return np.asarray(np.cumsum(net_exits[..., ::-1], axis=-1)[..., ::-1])


class Tally:
    """How many events fall at each of the ascending `ages`."""

    def __init__(self, ages: Floats, counts: Ints) -> None:
        self.ages, self.counts = ages, counts
        self._running = np.append(0, counts.cumsum())

    def before(self, age: ArrayLike) -> Ints:
        return np.asarray(self._running[np.searchsorted(self.ages, age, "left")])

    def up_to(self, age: ArrayLike) -> Ints:
        return np.asarray(self._running[np.searchsorted(self.ages, age, "right")])

    def after(self, age: float) -> int:
        return int(self._running[-1] - self.up_to(age))

    def between(self, start: float, end: float = np.inf) -> tuple[Floats, Ints]:
        """The ages in (start, end], and their counts."""
        inside = slice(*np.searchsorted(self.ages, [start, end], "right"))
        return self.ages[inside], self.counts[inside]

    def years_after(self, age: float) -> float:
        ages, counts = self.between(age)
        return float(((ages - age) * counts).sum())


def merged(tallies: Sequence[Tally]) -> Tally:
    ages = np.concatenate([tally.ages for tally in tallies])
    # A stable sort only has to merge the runs.
    order = ages.argsort(kind="stable")
    ages, counts = ages[order], np.concatenate([tally.counts for tally in tallies])[order]
    firsts = np.flatnonzero(np.diff(ages, prepend=-1))
    return Tally(ages[firsts], np.add.reduceat(counts, firsts))


@dataclass(frozen=True)
class RiskSet:
    """One group's entries, exits (deaths included) and deaths, whatever age a curve starts from."""

    entries: Tally
    exits: Tally
    deaths: Tally

    def at_risk(self, age: ArrayLike) -> Ints:
        return self.entries.before(age) - self.exits.before(age)

    def just_after(self, age: ArrayLike) -> Ints:
        return self.entries.up_to(age) - self.exits.up_to(age)

    def exposure_years(self, start_age: float) -> float:
        return self.exits.years_after(start_age) - self.entries.years_after(start_age)

    def peak_age(self, start_age: float) -> float:
        """The age just after which the number at risk first reaches its greatest."""
        ages = np.append(start_age, self.entries.between(start_age)[0])
        return float(ages[self.just_after(ages).argmax()])


def risk_sets(spells: Spells, group: Ints, groups: int) -> list[RiskSet]:
    """The risk set of each group, where `group` numbers each spell's from 0."""
    ages = (spells.entry, spells.exit, spells.exit.take(spells.dead))
    with ThreadPoolExecutor(2) as pool:
        tallies = pool.map(_tallies, ages, (group, group, group.take(spells.dead)), [groups] * 3)
    return [RiskSet(*parts) for parts in zip(*tallies, strict=True)]


def _tallies(ages: Ints | Floats, group: Ints, groups: int) -> list[Tally]:
    # Ages in days are few enough to count in place. Given ages may all differ, and are sorted.
    if _in_days(ages):
        width = int(ages.max(initial=0)) + 1
        by_day = np.bincount(group * np.int32(width) + ages, minlength=groups * width).reshape(groups, width)
        filled = map(np.flatnonzero, by_day > 0)
        return [Tally(days / YEAR, counts[days]) for counts, days in zip(by_day, filled, strict=True)]
    members = (np.asarray(ages, float).take(np.flatnonzero(group == number)) for number in range(groups))
    return [Tally(*np.unique(own, return_counts=True)) for own in members]


@dataclass(frozen=True)
class Curve:
    """Of those alive at `start_age`: d `deaths` among n `at_risk` at each distinct age at death (Kaplan-Meier)."""

    start_age: float
    ages: Floats
    deaths: Ints
    at_risk: Ints
    # S = prod(1 - d/n), at the start and then after each age.
    survival: Floats

    def at(self, ages: Floats) -> dict[str, Floats]:
        """S with Greenwood's error and log-log 95% limits, and Nelson-Aalen's H. Deaths at an age count at it."""
        d, n = self.deaths, self.at_risk.astype(float)
        step = np.searchsorted(self.ages, ages, "right")
        survival = self.survival[step]
        with np.errstate(divide="ignore", invalid="ignore"):
            root_variance = np.sqrt(np.append(0, np.cumsum(d / (n * (n - d))))[step])
            power = np.exp(Z_95 * root_variance / np.abs(np.log(survival)))
            undefined = (survival == 0) | (survival == 1)
            return {
                "survival": survival,
                "std_error": survival * root_variance,
                "lower": np.where(undefined, np.nan, survival**power),
                "upper": np.where(undefined, np.nan, survival ** (1 / power)),
                "cumulative_hazard": np.append(0, np.cumsum(d / n))[step],
            }

    def median_age(self) -> float | None:
        # A product that is exactly a half can round to just above it.
        return self.first_age(self.survival[1:] <= 0.5 + 1e-12)

    def first_age(self, where: Bools) -> float | None:
        return float(self.ages[where.argmax()]) if where.any() else None

    def area(self, horizon_age: float) -> float:
        """The years lived from the start to `horizon_age`, with the last value of S carried on."""
        edges = np.minimum(np.concatenate([[self.start_age], self.ages, [np.inf]]), horizon_age)
        return float((self.survival * np.diff(edges)).sum())


def kaplan_meier(lives: RiskSet, start_age: float) -> Curve:
    ages, deaths = lives.deaths.between(start_age)
    at_risk = lives.at_risk(ages)
    return Curve(start_age, ages, deaths, at_risk, np.append(1, np.cumprod(1 - deaths / at_risk)))


@dataclass(frozen=True)
class LogRank:
    """Each group's deaths, those expected if all groups died alike, and the covariance of the differences."""

    observed: Floats
    expected: Floats
    covariance: Floats

    @property
    def chi_square(self) -> float:
        # The pseudo-inverse copes with a group that is never at risk beside another.
        excess = (self.observed - self.expected)[1:]
        return float(excess @ np.linalg.pinv(self.covariance[1:, 1:], rcond=1e-12, hermitian=True) @ excess)

    @property
    def z(self) -> float:
        """The first group's excess deaths, in standard errors."""
        variance = self.covariance[0, 0]
        return float((self.observed[0] - self.expected[0]) / np.sqrt(variance)) if variance > 0 else 0.0


def log_rank(groups: Sequence[RiskSet], start_age: float, end_age: float = np.inf) -> LogRank:
    """Over the deaths at ages in (start_age, end_age]: E = sum d p, covariance sum d (n-d)/(n-1) (diag p - pp')."""
    deaths = [group.deaths.between(start_age, end_age) for group in groups]
    ages, position = np.unique(np.concatenate([ages for ages, _ in deaths]), return_inverse=True)
    all_deaths = np.bincount(position, np.concatenate([counts for _, counts in deaths]))
    expected, covariance = np.zeros(len(groups)), np.zeros((len(groups), len(groups)))
    # In blocks of ages, since given ages may all differ and there may be many groups.
    for first in range(0, len(ages), AGES_AT_ONCE):
        block = slice(first, first + AGES_AT_ONCE)
        at_risk = np.array([group.at_risk(ages[block]) for group in groups], float)
        d, n = all_deaths[block], at_risk.sum(axis=0)
        p = at_risk / n
        weighted = p * (d * (n - d) / np.maximum(n - 1, 1))
        expected += (p * d).sum(axis=1)
        covariance += np.diag(weighted.sum(axis=1)) - weighted @ p.T
    return LogRank(np.array([counts.sum() for _, counts in deaths], float), expected, covariance)
