"""Rates and annuities on the fitted law, and how far a scarcity of deaths could leave them out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl
from scipy.special import ndtri

from engine.arrays import Floats, Ints
from engine.mortality.accounting import Ledger
from engine.mortality.annuity import LAST_AGE, annuities, death_probability
from engine.mortality.columns import ALIVE
from engine.mortality.dates import in_years
from engine.mortality.design import Lives
from engine.mortality.graduation.expected import Standard
from engine.mortality.graduation.model import Fit, Model
from engine.mortality.graduation.params import GraduationParams
from engine.simulation import Chunk, Job, chunk_sizes, simulate

LEVEL = 0.995
DRAWS_AT_ONCE = 5000
RATES = {"age": float, "mu": float, "q": float}
ANNUITIES = {"age": float, "annuity": float, "mis_estimation": float, "mis_estimation_se": float}
# Wild draws and far extrapolations overflow, harmlessly, to certain death.
QUIET = partial(np.errstate, over="ignore", divide="ignore", invalid="ignore")


def rates(fit: Fit, terms: Floats, ages: Sequence[float]) -> pl.DataFrame:
    if not fit.best.converged:
        return pl.DataFrame(schema=RATES)
    log_mu, x = partial(fit.log_mu, terms), np.array(ages, float)
    with QUIET():
        return pl.DataFrame({"age": x, "mu": np.exp(log_mu(x[:, None]))[:, 0], "q": death_probability(log_mu, x)[:, 0]})


def annuity_table(fit: Fit, terms: Floats, params: GraduationParams, job: Job) -> pl.DataFrame:
    if not fit.best.converged:
        return pl.DataFrame(schema=ANNUITIES)
    ages, sizes = np.array(params.ages, float), chunk_sizes(params.trials, DRAWS_AT_ONCE)
    kernel = partial(_drawn, fit, terms, ages, params.interest)
    # The rank of a quantile is binomial, which gives its error.
    spread = np.sqrt(LEVEL * (1 - LEVEL) / params.trials)
    from_top = (1 - np.array([LEVEL - spread, min(LEVEL + spread, 1), LEVEL])) * (params.trials - 1)
    # Only the draws that reach those quantiles are kept.
    kept, highest = int(from_top[0]) + 2, np.empty((len(ages), 0))
    for draws in simulate(kernel, sizes, seed=params.seed, job=job):
        highest = np.sort(np.hstack([highest, draws]))[:, -kept:]
    with QUIET():
        value = annuities(partial(fit.log_mu, terms), ages, params.interest)[:, 0]
        low, high, point = np.quantile(highest, 1 - from_top / (kept - 1), axis=1) / value
    return pl.DataFrame(dict(zip(ANNUITIES, (ages, value, point - 1, (high - low) / 2), strict=True)))


def _drawn(fit: Fit, terms: Floats, ages: Floats, interest: float, chunk: Chunk) -> Floats:
    best = fit.best
    noise = np.linalg.cholesky(best.covariance) @ chunk.rng().standard_normal((len(best.parameters), chunk.trials))
    with QUIET():
        return annuities(partial(fit.log_mu, terms, parameters=best.parameters[:, None] + noise), ages, interest)


@dataclass(frozen=True)
class Book:
    """The pensions in payment when the study ends: their positions among the rows used, ages and yearly amounts."""

    lives: Ints
    age: Floats
    pension: Floats

    def holdings(self, group: Ints, groups: int) -> "Holdings":
        """Each pension is shared between the whole ages on either side of its own."""
        youngest, place = int(self.age.min()), self.age.astype(np.intp)
        older = self.age - place
        older *= self.pension
        place *= groups
        place += group.take(self.lives)
        whole, moved = (np.bincount(place, w, LAST_AGE * groups).reshape(-1, groups) for w in (self.pension, older))
        pensions = whole - moved + np.roll(moved, 1, axis=0)
        return Holdings(np.arange(youngest, LAST_AGE, dtype=float), pensions[youngest:].astype(float))


@dataclass(frozen=True)
class Holdings:
    """A book's pensions by whole age (rows) and group of lives, and on a law the factor terms of each group."""

    ages: Floats
    pensions: Floats
    terms: Floats = field(default_factory=lambda: np.empty((0, 0)))


def book(ledger: Ledger, lives: Lives, pensions: Floats) -> Book:
    paid = ledger.outcome.take(lives.rows) == ALIVE
    if not ledger.calendar and "id" in ledger.extract.found:
        spells = pl.DataFrame({"id": ledger.extract.ids.gather(lives.rows), "exit": lives.spells.exit})
        last = pl.col("id").is_null() | (pl.col("exit") == pl.col("exit").max().over("id"))
        paid &= spells.select(last).to_series().to_numpy()
    kept = np.flatnonzero(paid & (pensions > 0))
    return Book(kept, in_years(lives.spells.exit.take(kept)), pensions.take(kept))


def holdings_on_law(model: Model, fit: Fit, book: Book) -> Holdings:
    bands, amounts = model.bands(fit), np.zeros(len(model.design.cells))
    if model.design.numbers:
        amounts[book.lives] = book.pension
    holdings = book.holdings(bands.cell, bands.count)
    held = holdings.pensions.any(axis=0)
    return replace(holdings, pensions=holdings.pensions[:, held], terms=model.band_terms(bands, amounts)[:, held])


def value_on_law(fit: Fit, holdings: Holdings, interest: float) -> tuple[float, float]:
    """The value, and what it would gain at the 1-in-200 level.

    That is its gain at the parameters 2.58 standard errors away, in the direction that raises it fastest.
    """
    ages, pensions, terms = holdings.ages, holdings.pensions, holdings.terms

    def values(shift: Floats) -> Floats:
        basis = partial(fit.log_mu, terms, parameters=fit.best.parameters + shift)
        return np.asarray((pensions * annuities(basis, ages, interest)).sum(axis=0))

    nudge, covariance = 1e-6, fit.best.covariance
    with QUIET():
        best = values(np.zeros(len(covariance)))
        slopes = np.array([values(shift) - best for shift in nudge * np.eye(len(covariance))[: fit.own]]) / nudge
        gradient = np.append(slopes.sum(axis=1), terms @ slopes[0])
        stress = ndtri(LEVEL) * covariance @ gradient / np.sqrt(gradient @ covariance @ gradient)
        return best.sum(), values(stress).sum() - best.sum()


def value_on_table(standard: Standard, multiple: float, holdings: Holdings, interest: float) -> float:
    ages, pensions = holdings.ages, holdings.pensions
    with QUIET():
        log_mu = np.log(multiple * standard.mu.T)
        return float((pensions * annuities(lambda age: log_mu[age[:, 0].astype(int)], ages, interest)).sum())
