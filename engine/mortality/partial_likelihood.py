"""Cox's partial likelihood, with age as the clock, delayed entry, and ties as in Efron (1977).

At an age with d deaths, let S be the sum of w = exp(g) over those at risk and u the share of it that dies:

    l = sum of g over the deaths - d ln S - sum over k < d of ln(1 - u k/d)
"""

import numpy as np

from engine.arrays import Floats
from engine.mortality.dates import in_years
from engine.mortality.risk_sets import from_the_end
from engine.mortality.terms import Moves, Terms, tabulate
from engine.newton import Derivatives


class PartialLikelihood:
    """Called with the coefficients, it gives l, its gradient and its Hessian. A life is at risk on (entry, exit]."""

    def __init__(self, terms: Terms, entries: Moves, exits: Moves, deaths: Moves) -> None:
        ages = np.unique(in_years(deaths.ages))
        self._terms, shape = terms, (len(terms), len(ages) + 1)
        leaving, joining = (exits.units, exits.steps(ages), exits.counts), (entries.units, entries.steps(ages))
        # Step 0 is before the first death. Those at risk at a step are the net leavers from that step on.
        self._net = tabulate(*shape, leaving, (*joining, -entries.counts))
        self._dying = tabulate(*shape, (deaths.units, deaths.steps(ages), deaths.counts))
        self._net_by_step, self._dying_by_step = self._net.T, self._dying.T
        self._death_totals = terms.totals(self._dying @ np.ones(shape[1]))
        self._deaths = (self._dying_by_step @ np.ones(shape[0]))[1:]

        # Efron's correction is nil for the first death at an age, so only the further ones are listed.
        self._tied = np.flatnonzero(self._deaths > 1)
        self._further = self._deaths[self._tied].astype(np.intp) - 1
        self._firsts = self._further.cumsum() - self._further
        k = np.arange(1.0, self._further.sum() + 1) - np.repeat(self._firsts, self._further)
        self._fractions = k / np.repeat(self._further + 1.0, self._further)

    def __call__(self, coefficients: Floats) -> Derivatives:
        d, tied, w = self._deaths, self._tied, np.exp(self._terms.effects(coefficients))
        at_risk, dying = self._sums(w)
        u = dying / at_risk[tied]
        correction, q, q2 = self._efron(u)
        value = self._death_totals @ coefficients - np.einsum("t,t", d, np.log(at_risk)) - correction

        # The mean of x over those at risk for the k-th death is mean + shift k/(d - u k).
        mean, shift = np.empty((len(coefficients), len(d))), np.empty((len(coefficients), len(tied)))
        for term, x in enumerate(self._terms.columns()):
            mean[term], shift[term] = self._sums(w * x)
        mean /= at_risk
        tied_mean = mean[:, tied]
        shift = u * tied_mean - shift / at_risk[tied]
        cross = (tied_mean * q) @ shift.T
        squares = (mean * d) @ mean.T + cross + cross.T + (shift * q2) @ shift.T

        hazard, spared = np.append(0, d / at_risk), np.zeros(len(d) + 1)
        spared[tied + 1] = q / at_risk[tied]
        hazard[tied + 1] += u * spared[tied + 1]
        expected, second = self._terms.moments(w * (self._net @ hazard.cumsum() - self._dying @ spared))
        return value, self._death_totals - expected, squares - second

    def _sums(self, values: Floats) -> tuple[Floats, Floats]:
        """Over those at risk at each age, and over those who die at each tied age."""
        at_risk = from_the_end(self._net_by_step @ values)[1:]
        return at_risk, (self._dying_by_step @ values)[self._tied + 1]

    def _efron(self, u: Floats) -> tuple[float, Floats, Floats]:
        """The sum of all ln(1 - u f), where f = k/d, and at each tied age those of q = f/(1 - u f) and of q^2."""
        left = np.repeat(-u, self._further)
        left *= self._fractions
        left += 1
        q = self._fractions / left
        return np.log(left, out=left).sum(), np.add.reduceat(q, self._firsts), np.add.reduceat(q * q, self._firsts)
