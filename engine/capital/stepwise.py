"""Stepwise choice of a polynomial's terms by the Bayesian information criterion, n ln(RSS/n) + terms ln n."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np

from engine.arrays import Floats, Ints, ratio
from engine.capital.model.polynomial import Polynomial, powers_of, products

# Shares of a sum of squares. Below _CLOSE a running difference has lost too many digits, and is worked out afresh.
_NEGLIGIBLE, _CLOSE, _ALIASED = 1e-16, 1e-7, 1e-20
_CELLS_A_BLOCK, _STEMS_A_RUN = 2**20, 512
# So many additions in a row that chance would explain show that the search has begun to fit noise.
_PATIENCE = 10


@dataclass(frozen=True)
class Stepwise:
    polynomial: Polynomial
    # NaN where one run alone settles a term, so that nothing can predict that run without it.
    loo_rmse: float
    # The search was stopped at the "limit" if it still wanted a term when it had the most that it was allowed, and
    # for "noise" if it was plainly on its way there by fitting noise.
    stopped: Literal["limit", "noise"] | None


class _Candidates:
    """Every monomial, scaled to length 1, lowest degree first.

    Each is a stem of lower degree times one factor. Only the stems are stored, and matrix products meet them all.
    """

    def __init__(self, values: Floats, degree: int) -> None:
        self.values, factors = values, values.shape[1]
        stems = [stem for size in range(degree) for stem in combinations_with_replacement(range(factors), size)]
        slots = np.array([stem + (factors,) * (degree - len(stem)) for stem in stems])
        last = np.array([stem[-1] if stem else 0 for stem in stems])
        stem_of, self._factor = np.nonzero(np.arange(factors) >= last[:, None])
        # Kept in order of their last factor, so that a run of stems need meet only the factors from its first one on.
        order = np.argsort(last, kind="stable")
        slots, self._last, self._stem = slots[order], last[order], np.argsort(order)[stem_of]
        self._stems, squares = np.empty((len(stems), len(values))), np.empty((len(stems), factors))
        for block in _blocks(np.arange(len(stems)), len(values)):
            self._stems[block] = some = products(values, slots[block]).T
            squares[block] = some**2 @ values**2
        lengths = np.sqrt(squares[self._stem, self._factor])
        self._stem, self._factor, self.lengths = (part[lengths > 0] for part in (self._stem, self._factor, lengths))
        self.slots = np.column_stack([slots[self._stem, :-1], self._factor])

    def dot(self, vector: Floats) -> Floats:
        weighted, met = self.values * vector[:, None], np.empty((len(self._stems), self.values.shape[1]))
        for start in range(0, len(met), _STEMS_A_RUN):
            stems, first = slice(start, start + _STEMS_A_RUN), self._last[start]
            met[stems, first:] = self._stems[stems] @ weighted[:, first:]
        return np.asarray(met[self._stem, self._factor] / self.lengths)

    def rows(self, which: Ints) -> Floats:
        return self._stems[self._stem[which]] * self.values.T[self._factor[which]] / self.lengths[which, None]


class _Fit:
    """Least squares on the constant and the chosen candidates X, kept as an orthonormal Q = XT with Q' in `basis`."""

    def __init__(self, candidates: _Candidates, target: Floats, most_terms: int) -> None:
        self.candidates, self.target = candidates, target
        self.chosen: list[int] = []
        self._basis, self._inverse = np.empty((most_terms, len(target))), np.zeros((most_terms, most_terms))
        self._basis[0], self._inverse[0, 0] = len(target) ** -0.5, 1
        self.residual = target - target.mean()
        # For each candidate: the share of it that the fit does not span, and its product with the residual.
        self._unspanned, self._reach = 1 - candidates.dot(self._basis[0]) ** 2, candidates.dot(self.residual)
        self._open = np.ones(len(self._reach), dtype=bool)

    @property
    def basis(self) -> Floats:
        return self._basis[: len(self.chosen) + 1]

    @property
    def inverse(self) -> Floats:
        return self._inverse[: len(self.basis), : len(self.basis)]

    def falls(self) -> Floats:
        """How far the RSS would fall on adding each candidate."""
        for close in _blocks(np.flatnonzero(self._open & (self._unspanned < _CLOSE)), len(self.target)):
            fresh = self._beyond(self.candidates.rows(close))
            self._unspanned[close], self._reach[close] = (fresh**2).sum(axis=1), fresh @ self.residual
            self._open[close] = self._unspanned[close] > _ALIASED
        return ratio(self._reach**2, self._unspanned, self._open)

    def rises(self) -> Floats:
        """How far the RSS would rise on removing each chosen term: its coefficient² over its entry of (X'X)⁻¹ = TT'."""
        return np.asarray((self.inverse[1:] @ (self.basis @ self.target)) ** 2 / (self.inverse[1:] ** 2).sum(axis=1))

    def add(self, candidate: int) -> None:
        size, row = len(self.basis), self.candidates.rows(np.array([candidate]))[0]
        fresh = self._beyond(row)
        length = np.linalg.norm(fresh)
        self._basis[size], self._inverse[size] = fresh / length, 0
        self._inverse[: size + 1, size] = np.append(-self.inverse @ (self.basis @ row), 1) / length
        self.chosen.append(candidate)
        self._open[candidate] = False
        self._span(self._basis[size], 1)

    def remove(self, position: int) -> None:
        # A reflection turns the last basis vector into the direction that this term alone supplies.
        basis, inverse = self.basis, self.inverse
        normal = inverse[position + 1] / np.linalg.norm(inverse[position + 1])
        normal[-1] += np.copysign(1, normal[-1])
        normal *= np.sqrt(2) / np.linalg.norm(normal)
        basis -= np.outer(normal, normal @ basis)
        inverse -= np.outer(inverse @ normal, normal)
        inverse[:-1] = np.delete(inverse, position + 1, axis=0)
        del self.chosen[position]
        self._open[:] = True
        self._open[self.chosen] = False
        self._span(basis[-1], -1)

    def _beyond(self, rows: Floats) -> Floats:
        """What the basis leaves of each row. A second pass removes the rounding of the first."""
        for _ in range(2):
            rows = rows - rows @ self.basis.T @ self.basis
        return rows

    def _span(self, direction: Floats, sign: int) -> None:
        overlap, explained = self.candidates.dot(direction), sign * (direction @ self.target)
        self.residual -= explained * direction
        self._reach -= explained * overlap
        self._unspanned -= sign * overlap**2


def stepwise(values: Floats, results: Floats, *, degree: int, most_terms: int) -> Stepwise:
    """From the constant, which stays, make the addition or removal that most lowers the criterion, until none does.

    `values` has a row for each run. Of terms that fit alike, the one of lowest degree is taken.
    """
    runs, factors = values.shape
    sizes = np.abs(values).max(axis=0)
    sizes[sizes == 0] = 1
    unit = np.abs(results).max() or 1.0
    target = (results - results.mean()) / unit
    candidates = _Candidates(values / sizes, degree)
    fit = _Fit(candidates, target, most_terms)
    # Any RSS below this counts as this, so an exact fit takes no more terms and sheds those that it does not need.
    floor = max(_NEGLIGIBLE * target @ target, 1e-28 * runs)
    stopped: Literal["limit", "noise"] | None = None
    by_chance = 0
    while True:
        rss, falls, rises = fit.residual @ fit.residual, fit.falls(), fit.rises()
        changed = np.maximum([rss - falls.max(initial=0), rss + rises.min(initial=np.inf)], floor)
        adding, removing = runs * np.log(changed / max(rss, floor)) + np.log(runs) * np.array([1, -1])
        if min(adding, removing) > -1e-6:
            break
        if adding < removing:
            by_chance = by_chance + 1 if _is_noise(falls / rss, runs, len(fit.basis), most_terms) else 0
            if len(fit.basis) == most_terms or by_chance == _PATIENCE:
                stopped = "noise" if by_chance == _PATIENCE else "limit"
                break
            fit.add(int(np.argmax(falls >= falls.max() * (1 - 1e-12))))
        else:
            fit.remove(int(rises.argmin()))
    powers = powers_of(np.vstack([np.full(degree, factors), candidates.slots[fit.chosen]]), factors)
    lengths = np.append(np.sqrt(runs), candidates.lengths[fit.chosen]) * (sizes**powers).prod(axis=1)
    coefficients = unit * fit.inverse @ (fit.basis @ target) / lengths
    coefficients[0] += results.mean()
    order = np.argsort([-1, *fit.chosen])
    spare = 1 - (fit.basis**2).sum(axis=0)
    loo_rmse = unit * np.sqrt(np.mean((fit.residual / spare) ** 2)) if spare.min() > 1e-10 else np.nan
    return Stepwise(Polynomial(powers[order], coefficients[order]), float(loo_rmse), stopped)


def _is_noise(shares: Floats, runs: int, terms: int, most_terms: int) -> bool:
    """Whether more candidates would lower the criterion than the fit can hold, and none is better than chance.

    `shares` are those of the RSS that each would remove. Among p useless ones the best chi-square is near 2 ln p.
    """
    wanted = np.count_nonzero(shares > 1 - runs ** (-1 / runs))
    return bool(wanted > most_terms and (runs - terms) * shares.max() < 2 * np.log(len(shares)))


def _blocks(positions: Ints, length: int) -> list[Ints]:
    step = max(1, _CELLS_A_BLOCK // length)
    return [positions[start : start + step] for start in range(0, len(positions), step)]
