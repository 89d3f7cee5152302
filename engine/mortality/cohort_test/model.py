"""The age-period-cohort model, ln(mean deaths) = alpha[age] + kappa[year] + gamma[year − age], by Poisson likelihood.

Deaths are a batch of tables, (tables, ages, years), whose cells are all above zero and have equal exposure.
Cohorts are numbered from the earliest born, who are of the oldest age in the first year.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.arrays import Bools, Floats

MOST_STEPS = 200
# In logs of mortality. Newton's method squares its error, so the last step leaves about a billionth.
LONGEST_STEP, LAST_STEP = 1.0, 3e-5


@dataclass(frozen=True)
class Terms:
    """A row for each table. They are NaN where its fit did not converge."""

    alpha: Floats
    kappa: Floats
    gamma: Floats

    @property
    def converged(self) -> Bools:
        return np.asarray(np.isfinite(self.gamma).all(axis=1))

    def log_means(self) -> Floats:
        return self.alpha[:, :, None] + self.kappa[:, None, :] + _by_cell(self.gamma, self.kappa.shape[1])

    def constrained(self) -> "Terms":
        """The same fit with Σγ = Σcγ = Σκ = 0, each cohort counting equally (Cairns et al. 2009)."""
        age, year, cohort = (_centred(term.shape[1]) for term in (self.alpha, self.kappa, self.gamma))
        level = self.gamma.mean(axis=1, keepdims=True)
        slope = (self.gamma @ cohort / (cohort @ cohort))[:, None]
        mean_kappa = self.kappa.mean(axis=1, keepdims=True)
        return Terms(
            self.alpha + level + mean_kappa - slope * age,
            self.kappa - mean_kappa + slope * year,
            self.gamma - level - slope * cohort,
        )

    def extended(self, years: int) -> "Terms":
        """Kappa goes on at its mean yearly change, and cohorts not yet seen take the last gamma."""
        drift = np.diff(self.kappa).mean(axis=1, keepdims=True)
        kappa = np.hstack([self.kappa, self.kappa[:, -1:] + drift * np.arange(1, years + 1)])
        return Terms(self.alpha, kappa, np.pad(self.gamma, ((0, 0), (0, years)), mode="edge"))


def age_period(deaths: Floats) -> Terms:
    """The fit with no cohort term: an age's total times a year's share of all deaths."""
    by_age, by_year = deaths.sum(axis=2), deaths.sum(axis=1)
    tables, ages, years = deaths.shape
    shares = by_year / by_year.sum(axis=1, keepdims=True)
    return Terms(np.log(by_age), np.log(shares), np.zeros((tables, ages + years - 1)))


def age_period_cohort(deaths: Floats, start: Terms) -> Terms:
    """Newton's method on alpha and kappa. Given those, each gamma has a closed form.

    The oldest age and the first and last years keep their starting values, which identifies the rest.
    """
    tables, ages, years = deaths.shape
    effects = np.broadcast_to(np.hstack([start.alpha, start.kappa]), (tables, ages + years)).copy()
    margins, by_cohort = _margins(deaths), _cohort_totals(deaths)
    free = np.delete(np.arange(ages + years), [ages - 1, ages, -1])
    moving = np.arange(tables)
    for _ in range(MOST_STEPS):
        means, _ = _best_cohorts(effects[moving], ages, by_cohort[moving])
        score = (margins[moving] - _margins(means))[:, free, None]
        information = _information(means, by_cohort[moving])[:, free[:, None], free]
        step = np.linalg.solve(information, score)[:, :, 0]
        length = np.abs(step).max(axis=1)
        effects[moving[:, None], free] += step / np.maximum(length / LONGEST_STEP, 1)[:, None]
        moving = moving[length > LAST_STEP]
        if not moving.size:
            break
    effects[moving] = np.nan
    return Terms(effects[:, :ages], effects[:, ages:], np.log(_best_cohorts(effects, ages, by_cohort)[1]))


def likelihood_ratio(deaths: Floats, fit: Terms) -> Floats:
    """The deviance of the age-period model less that of `fit`. Both match total deaths, so their means cancel."""
    gains = deaths * (fit.log_means() - age_period(deaths).log_means())
    return np.asarray(np.maximum(2 * gains.sum(axis=(1, 2)), 0))


def _best_cohorts(effects: Floats, ages: int, by_cohort: Floats) -> tuple[Floats, Floats]:
    """Mean deaths once each cohort is scaled to its observed total, and those scales."""
    factors = np.exp(effects)
    means = factors[:, :ages, None] * factors[:, None, ages:]
    scales = by_cohort / _cohort_totals(means)
    return means * _by_cell(scales, means.shape[2]), scales


def _information(means: Floats, by_cohort: Floats) -> Floats:
    """About alpha and kappa, less the part that is spent on gamma (a Schur complement)."""
    tables, ages, years = means.shape
    age, year = np.indices((ages, years))
    cohort = year - age + ages - 1
    shared = np.zeros((tables, ages + years, ages + years - 1))
    shared[:, age, cohort] = shared[:, ages + year, cohort] = means
    information = -(shared / by_cohort[:, None, :]) @ shared.swapaxes(1, 2)
    information[:, :ages, ages:] += means
    information[:, ages:, :ages] += means.swapaxes(1, 2)
    diagonal = np.arange(ages + years)
    information[:, diagonal, diagonal] += _margins(means)
    return information


def _margins(cells: Floats) -> Floats:
    return np.hstack([cells.sum(axis=2), cells.sum(axis=1)])


def _cohort_totals(cells: Floats) -> Floats:
    tables, ages, years = cells.shape
    totals = np.zeros((tables, ages + years - 1))
    for age in range(ages):
        totals[:, age : age + years] += cells[:, -1 - age]
    return totals


def _by_cell(by_cohort: Floats, years: int) -> Floats:
    return sliding_window_view(by_cohort, years, axis=1)[:, ::-1]


def _centred(count: int) -> Floats:
    return np.arange(count, dtype=np.float64) - (count - 1) / 2
