"""Fitting a law to one set of factors. Fits are remembered, so that adding a factor costs only its own."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from engine.arrays import Floats, Ints
from engine.memory import Memory
from engine.mortality import quadrature
from engine.mortality.design import Design
from engine.mortality.laws import CENTRE, GOMPERTZ, Law, Numbers
from engine.mortality.likelihood import Likelihood
from engine.mortality.quadrature import Cells
from engine.newton import Maximum, maximise

Kept = TypeVar("Kept")
# Gives the Gompertz estimates, if any, for another model to start from. It may wait for them, so call it late.
Start = Callable[[], Floats | None]
FIRST_SLOPE = 0.1
# The terms that can run to minus infinity, and a value of each that is all but there.
VANISHING = {"makeham": -14.0, "beard": -8.0}
# Log-likelihoods this close are the same fit.
SAME_FIT = 1e-5
MOST_TRIALS = 150
BANDS = 2000


@dataclass(frozen=True)
class Fit:
    """`law` lacks any term that ran to zero. Its own parameters come first, then those of the standardised factors."""

    law: Law
    best: Maximum

    @property
    def own(self) -> int:
        return len(self.law.terms)

    def log_mu(self, terms: Floats, age: Floats, parameters: Floats | None = None) -> Floats:
        """Ages down, and across either the columns of `terms` or those of `parameters`."""
        values = self.best.parameters if parameters is None else parameters
        intercept: Numbers = values[0] + (terms.T @ values[self.own :]).ravel()
        return self.law.shape([intercept, *values[1 : self.own]], age).log_mu

    def reported(self, design: Design) -> dict[str, tuple[float, float]]:
        """Each term's estimate and standard error, with age and numeric factors back in their own units."""
        change = np.diag(np.append(np.ones(self.own), 1 / design.scales))
        change[0, self.own :] = -design.centres / design.scales
        if "age" in self.law.terms:
            change[0, 1] = -CENTRE
        errors = np.sqrt(np.diag(change @ self.best.covariance @ change.T))
        # A column may be called "age".
        names = [*self.law.terms, *(f"{t} (factor)" if t in (*self.law.terms, *VANISHING) else t for t in design.terms)]
        return dict(zip(names, zip(change @ self.best.parameters, errors, strict=True), strict=True))


@dataclass(frozen=True)
class Model:
    design: Design
    # The same without the last factor.
    earlier: "Model | None"
    memory: Memory[Any]
    key: Hashable

    def recall(self, what: Hashable, work_out: Callable[[], Kept]) -> Kept:
        kept: Kept = self.memory.recall((self.key, what), work_out)
        return kept

    def cells(self, cell: Ints, cells: int) -> Cells:
        return Cells(self.design.lives.spells, cell, cells, int(self.design.lives.start_age))

    @cached_property
    def by_level(self) -> Cells:
        return self.cells(self.design.cells, len(self.design.cell_lives))

    @cached_property
    def likelihood(self) -> Likelihood:
        design = self.design
        cells = self.cells(design.unit_codes, len(design.units)) if design.numbers else self.by_level
        return Likelihood(quadrature.deaths(cells), quadrature.exposure(cells), design.units)

    def fit(self, law: Law) -> Fit:
        return self.recall(law, lambda: self._fit(law))

    def _fit(self, law: Law) -> Fit:
        found = Fit(law, self._search(law, self._start(law)))
        for term in filter(VANISHING.__contains__, law.terms):
            limit = self.fit(law.without(term))
            if not limit.best.converged:
                continue
            if found.best.log_likelihood < limit.best.log_likelihood + SAME_FIT:
                found = self._leave(limit, law, term)
        return found

    def _search(self, law: Law, start: Floats) -> Maximum:
        """A few lives can lead a search along an endless ridge, so it is cut short, and counts as failed."""
        return maximise(partial(self.likelihood, law), start, most_trials=MOST_TRIALS)

    def _leave(self, limit: Fit, law: Law, term: str) -> Fit:
        """The limiting fit, unless the likelihood rises as `term` comes away from zero."""
        known = VANISHING | dict(zip(limit.law.terms, limit.best.parameters, strict=False))
        near = np.append([known[name] for name in law.terms], limit.best.parameters[limit.own :])
        with np.errstate(all="ignore"):
            rises = self.likelihood(law, near)[1][law.terms.index(term)] > 0
        if rises:
            inside = self._search(law, near)
            if inside.log_likelihood > limit.best.log_likelihood + SAME_FIT:
                return Fit(law, inside)
        return limit

    def _start(self, law: Law) -> Floats:
        """Gompertz starts from its fit without the last factor, and every other law from Gompertz."""
        source = self if law != GOMPERTZ else self.earlier
        effects = np.zeros(len(self.design.terms))
        if source and (known := source.fit(GOMPERTZ).best).converged:
            level, slope, *fitted = known.parameters
            effects[: len(fitted)] = fitted
        else:
            slope, exposure = FIRST_SLOPE, self.by_level.by_year
            expected = (exposure.weight * np.exp(slope * (exposure.age - CENTRE))).sum()
            level = np.log(len(self.design.lives.spells.dead) / max(expected, 1e-300))
        return np.append(law.start(level, slope), effects)

    def bands(self, fit: Fit) -> Cells:
        """The cells, each cut into narrow bands of its numeric factors' effect, where lives are all but alike."""
        design, cells = self.design, self.by_level
        if not design.numbers:
            return cells
        effect = np.sum([fit.best.parameters[fit.own + term] * x for term, x in design.numbers.items()], axis=0)
        cuts = max(BANDS // cells.count, 20)
        band = np.rint((effect - effect.min()) * (cuts - 1) / (np.ptp(effect) or 1)).astype(np.intp)
        return self.cells(cells.cell * np.intp(cuts) + band, cells.count * cuts)

    def band_terms(self, bands: Cells, weights: Floats | None = None) -> Floats:
        """Terms by bands: the weighted means over their lives."""
        design = self.design
        terms = np.repeat(design.cell_terms.T, bands.count // len(design.cell_lives), axis=1)
        for position, values in design.numbers.items():
            size = np.ones(len(values)) if weights is None else np.abs(weights)
            totals = np.bincount(bands.cell, size, bands.count)
            terms[position] = np.bincount(bands.cell, size * values, bands.count) / np.where(totals > 0, totals, 1)
        return terms
