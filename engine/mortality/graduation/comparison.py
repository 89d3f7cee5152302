"""Gompertz with the same factors, fitted the two traditional ways: to grouped counts, and to yearly trials.

Parameters run: the level at CENTRE, the factors' terms, the slope b. Both models expect the sum over units of
exp(level + g) times a sum of exp(b x) over the ages x lived, and that is a difference of running totals.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.mortality.accounting import Calendar
from engine.mortality.dates import YEAR, in_years
from engine.mortality.design import Design
from engine.mortality.experience import Experience
from engine.mortality.graduation.model import FIRST_SLOPE, Start
from engine.mortality.laws import CENTRE
from engine.mortality.risk_sets import from_the_end
from engine.mortality.terms import Marks, Matrix, Terms, tabulate
from engine.mortality.yearly_trials import QUARTER_DAYS, Trials, yearly_trials
from engine.newton import Derivatives, Maximum, maximise

SCHEMA = {"model": str, "intercept": float, "age": float, "deaths_used": int, "exposure_discarded": float}


def comparison(seen: Experience, model: Design, gompertz: Start = lambda: None) -> pl.DataFrame:
    """`pseudo_poisson` and, given dates, `binomial`. One that does not converge has a null `intercept` and `age`."""
    calendar, lives = seen.ledger.calendar, model.lives
    # Before the first fit, which may have to wait for its start.
    trials = calendar and yearly_trials(_of_rows_used(calendar, model), lives.spells.dead, lives.start_age)
    grouped, exposure_years = _pseudo_poisson(model, gompertz)
    rows = [("pseudo_poisson", *_line(grouped, model), len(lives.spells.dead), 0.0)]
    if trials:
        intercept, b = _line(_binomial(model, trials, grouped.parameters), model) if len(trials.dead) else (None, None)
        if intercept is not None and b:
            # From the hazard summed over a year to the hazard at its start.
            intercept -= float(np.log(np.expm1(b) / b))
        rows.append(("binomial", intercept, b, len(trials.dead), max(0, 1 - trials.exposure_years / exposure_years)))
    return pl.DataFrame(rows, SCHEMA, orient="row")


def _of_rows_used(calendar: Calendar, model: Design) -> Calendar:
    birth, entry, exit = (days.take(model.lives.rows) for days in (calendar.birth, calendar.entry, calendar.exit))
    return replace(calendar, birth=birth, entry=entry, exit=exit)


def _line(fit: Maximum, model: Design) -> tuple[float | None, float | None]:
    """The intercept and slope in age."""
    if not fit.converged:
        return None, None
    level, terms, b = fit.parameters[0], fit.parameters[1:-1], fit.parameters[-1]
    return float(level - CENTRE * b - terms @ (model.centres / model.scales)), float(b)


def _pseudo_poisson(model: Design, gompertz: Start) -> tuple[Maximum, float]:
    """Deaths at ages (x, x + 1] have mean exposure times mu(x + 1/2). Also gives the years of exposure."""
    entries, exits, deaths = model.moves
    youngest, marks = int(model.lives.start_age), list[Marks]()
    for moves, sign in ((exits, 1), (entries, -1)):
        # A running total at any age is a blend of those at the whole ages on either side.
        years = np.maximum(in_years(moves.ages), model.lives.start_age) - youngest
        band, counts = years.astype(np.int32), sign * moves.counts
        upper = counts * (years - band)
        marks += [(moves.units, band, counts - upper), (moves.units, band + 1, upper)]
    x = np.arange(marks[1][1].max()) + youngest + 0.5 - CENTRE
    net = tabulate(len(model.units), len(x) + 1, *marks)
    death_ages = ((np.ceil(in_years(deaths.ages)) - 0.5 - CENTRE) * deaths.counts).sum()
    actual = np.concatenate([[len(model.lives.spells.dead)], model.death_totals, [death_ages]])

    def objective(parameters: Floats) -> Derivatives:
        expected = _expected(model.units, net, x[:, None], parameters)
        return actual @ parameters - expected[0, 0], actual - expected[0], -expected

    exposure = from_the_end(net.T @ np.ones(len(model.units)))[1:]
    if (start := gompertz()) is None:
        level = np.log(actual[0] / (exposure @ np.exp(FIRST_SLOPE * x)))
        start = np.append([level, FIRST_SLOPE], np.zeros(len(model.terms)))
    return maximise(objective, [start[0], *start[2:], start[1]]), float(exposure.sum())


def _binomial(model: Design, trials: Trials, start: Floats) -> Maximum:
    """ln(-ln(1 - q)) = level + g + b x. With m = -ln(1 - q), a survivor adds -m to l and a death ln(1 - e^-m)."""
    youngest = min(int(run.start.min(initial=2**30)) for run in trials.survived)
    years = (max(int(run.stop.max(initial=0)) for run in trials.survived) - youngest) // QUARTER_DAYS + 1
    x = ((youngest + np.arange(years * QUARTER_DAYS)) // 4 / YEAR - CENTRE).reshape(years, QUARTER_DAYS)
    marks = [
        (model.unit_codes[run.rows], ages - youngest, sign)
        for run in trials.survived
        for ages, sign in ((run.stop, 1.0), (run.start, -1.0))
    ]
    net = tabulate(len(model.units), x.size + QUARTER_DAYS, *marks)
    width = np.intp(trials.dead_ages.max() + 1)
    kinds, deaths = np.unique(model.unit_codes.take(trials.dead) * width + trials.dead_ages, return_counts=True)
    dead, dead_x = model.units.of(kinds // width), kinds % width / YEAR - CENTRE

    def objective(parameters: Floats) -> Derivatives:
        survivors = _expected(model.units, net, x, parameters)
        m = np.exp(parameters[0] + dead.effects(parameters[1:-1]) + parameters[-1] * dead_x)
        q = -np.expm1(-m)
        odds = m / q
        slope = deaths * (odds - m)
        score = np.concatenate([[slope.sum()], dead.totals(slope), [np.einsum("i,i", slope, dead_x)]])
        bend = slope * (odds - 1)
        information = _information(dead, bend, bend * dead_x, bend * dead_x**2)
        return np.einsum("i,i", deaths, np.log(q)) - survivors[0, 0], score - survivors[0], -survivors - information

    # A year's hazard is about that at its middle.
    return maximise(objective, np.append(start[0] + start[-1] / 2, start[1:]))


def _expected(units: Terms, net: Matrix, x: Floats, parameters: Floats) -> Floats:
    """The Hessian of the summed hazard, whose first row is also its gradient, and first element the sum itself.

    `x` has a row for each year of age, and `net` weighs the totals that run down its columns.
    """
    hazard, running = np.exp(parameters[0] + parameters[-1] * x), np.zeros((len(x) + 1, x.shape[1]))
    weights, sums = np.exp(units.effects(parameters[1:-1])), []
    for _ in range(3):
        hazard.cumsum(axis=0, out=running[1:])
        sums.append(weights * (net @ running.ravel()))
        hazard *= x
    return _information(units, *sums)


def _information(units: Terms, w: Floats, w_age: Floats, w_age_squared: Floats) -> Floats:
    """The sum of w z z', where z is 1, the terms, and the age."""
    first, second = units.moments(w)
    top = np.concatenate([[w.sum()], first, [w_age.sum()]])
    bottom = np.concatenate([top[-1:], units.totals(w_age), [w_age_squared.sum()]])
    return np.vstack([top, np.column_stack([first, second, bottom[1:-1]]), bottom])
