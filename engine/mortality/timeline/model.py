"""ln mu = b age + g + f(t), by maximum likelihood on individual lives, with no life split into days.

Age is the age at mid-window plus the years since, so the hazard is a life's weight times a day's term. Every f here
can follow a straight line, so the day's term is fitted whole, and b times the years is taken off afterwards.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from engine.arrays import Floats, Ints
from engine.mortality.accounting import Calendar
from engine.mortality.dates import YEAR
from engine.mortality.design import Design, Factor
from engine.mortality.risk_sets import from_the_end
from engine.mortality.timeline.bases import Basis
from engine.mortality.timeline.days import Daily
from engine.newton import Derivatives, Maximum, maximise

LEAST_SEEN = 1e-6
# A sound fit passes over the lives about five times. One that runs away is stopped, as not converged.
MOST_PASSES = 100
USUAL_SLOPE, MIDDLE_AGE = 0.1, 75


@dataclass(frozen=True)
class Fit:
    """The parameters are those of the day's term, then b, then the factors'."""

    basis: Basis
    maximum: Maximum
    # The deaths expected on each day, were all of them reported.
    expected: Floats

    @property
    def life_terms(self) -> Floats:
        return self.maximum.parameters[len(self.basis.constant) :]


@dataclass(frozen=True)
class Model:
    # With age at mid-window as its first term.
    design: Design
    # Days since the eve of the window.
    entry: Ints
    exit: Ints
    daily: Daily
    # The share of each day's deaths that has been reported.
    seen: Floats

    @classmethod
    def of(cls, design: Design, calendar: Calendar, daily: Daily, seen: Floats) -> "Model":
        rows, eve = design.lives.rows, calendar.first_day - 1
        age = Factor("", values=(daily.days.mean() - calendar.birth[rows]) / YEAR - MIDDLE_AGE)
        aged = replace(design, factors=(age, *design.factors), cell_levels=np.pad(design.cell_levels, ((0, 0), (1, 0))))
        entry, exit = ((day[rows] - eve).astype(np.intp) for day in (calendar.entry, calendar.exit))
        return cls(aged, entry, exit, daily, np.maximum(seen, LEAST_SEEN))

    @property
    def years(self) -> Floats:
        return np.asarray((self.daily.days - self.daily.days.mean()) / YEAR)

    @property
    def usual_terms(self) -> Floats:
        return np.asarray(USUAL_SLOPE * np.eye(len(self.design.terms))[0])

    def fit(self, basis: Basis, day_terms: Floats, life_terms: Floats) -> Fit:
        """Every term together, from these starting values."""
        maximum = maximise(partial(self._likelihood, basis), np.append(day_terms, life_terms), most_trials=MOST_PASSES)
        day_terms, life_terms = np.split(maximum.parameters, [len(basis.constant)])
        with np.errstate(all="ignore"):
            return Fit(basis, maximum, self._exposure(life_terms) * np.exp(basis.at(day_terms)))

    def holding(self, life_terms: Floats) -> Callable[[Basis], Maximum]:
        """Fits the day's term alone, with age and the factors held: one pass over the lives serves every fit."""
        exposure, held = self._exposure(life_terms) * self.seen, float(self.design.death_totals @ life_terms)
        start = np.log(self.daily.deaths.sum() / exposure.sum())

        def fit_days(basis: Basis) -> Maximum:
            found = maximise(lambda day_terms: self._of_days(basis, day_terms, exposure), start * basis.constant)
            return replace(found, log_likelihood=found.log_likelihood + held)

        return fit_days

    def _of_days(self, basis: Basis, day_terms: Floats, exposure: Floats) -> Derivatives:
        f, deaths = basis.at(day_terms), self.daily.deaths
        expected = exposure * np.exp(f)
        value = (deaths * (f + np.log(self.seen)) - expected).sum()
        return float(value), basis.totals(deaths - expected), -basis.products(expected)

    def _likelihood(self, basis: Basis, parameters: Floats) -> Derivatives:
        design = self.design
        day_terms, life_terms = np.split(parameters, [len(basis.constant)])
        weights, day_hazard = np.exp(design.units.effects(life_terms)), np.exp(basis.at(day_terms)) * self.seen

        # The weighted years at risk on each day: in all, and times each of a life's terms.
        by_cell = self._years_at_risk(weights, *self._cell_days, len(design.cell_lives))
        by_term = design.cell_terms.T @ by_cell
        for position, values in design.numbers.items():
            by_term[position] = self._years_at_risk(weights * values, self.entry, self.exit)[0]
        value, gradient, hessian = self._of_days(basis, day_terms, by_cell.sum(axis=0) * self.seen)

        integral = np.append(0, np.cumsum(day_hazard)) / YEAR
        first, second = design.units.moments(weights * (integral.take(self.exit) - integral.take(self.entry)))
        cross = np.array([basis.totals(years * day_hazard) for years in by_term])
        return (
            value + float(design.death_totals @ life_terms),
            np.append(gradient, design.death_totals - first),
            np.block([[hessian, -cross.T], [-cross, -second]]),
        )

    @cached_property
    def _cell_days(self) -> tuple[Ints, Ints]:
        offset = self.design.cells.astype(np.intp) * (len(self.seen) + 1)
        return offset + self.entry, offset + self.exit

    def _exposure(self, life_terms: Floats) -> Floats:
        return np.asarray(self._years_at_risk(np.exp(self.design.units.effects(life_terms)), self.entry, self.exit)[0])

    def _years_at_risk(self, weights: Floats, entry: Ints, exit: Ints, cells: int = 1) -> Floats:
        size = cells * (len(self.seen) + 1)
        net = np.bincount(exit, weights, size) - np.bincount(entry, weights, size)
        return np.asarray(from_the_end(net.reshape(cells, -1))[:, 1:] * self.daily.open / YEAR)


def level(model: Model, fit: Fit) -> tuple[Floats, Floats]:
    """f less its mean over the days with lives at risk, and the standard error of that."""
    basis, maximum, days = fit.basis, fit.maximum, model.daily.open
    # f is the day's term less b times the years, so b is one more of its terms.
    slope = np.full(len(days), len(basis.constant))
    f = Basis(np.vstack([basis.terms, slope]), np.vstack([basis.values, -model.years]), maximum.parameters * 0)
    mean, covariance = f.totals(days / days.sum()), maximum.covariance
    variance = f.variances(covariance) - 2 * f.at(covariance @ mean) + mean @ covariance @ mean
    return f.at(maximum.parameters) - mean @ maximum.parameters, np.sqrt(np.maximum(variance, 0))


def seasonality(fit: Fit) -> list[tuple[str, float, float]]:
    """Each term of a fit to `bases.seasons`, its value, and its standard error by the delta method."""
    _, trend, cosine, sine, slope = fit.maximum.parameters[:5]
    amplitude, days_a_radian = np.hypot(cosine, sine), YEAR / (2 * np.pi)
    terms = {
        "amplitude": (amplitude, np.array([0, 0, cosine, sine, 0]) / amplitude),
        "peak_day": (
            days_a_radian * np.arctan2(sine, cosine) % YEAR,
            days_a_radian * np.array([0, 0, -sine, cosine, 0]) / amplitude**2,
        ),
        "trend": (trend - slope, np.array([0, 1, 0, 0, -1])),
    }
    covariance = fit.maximum.covariance[:5, :5]
    return [(term, value, np.sqrt(change @ covariance @ change)) for term, (value, change) in terms.items()]
