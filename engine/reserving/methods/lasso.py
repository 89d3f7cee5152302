"""The lasso (McGuire, Taylor and Miller 2021): a Poisson regression that picks its own ramps and steps."""

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.reserving.deviance import poisson_deviance
from engine.reserving.lasso.basis import CALENDAR, Basis, Design, Term
from engine.reserving.lasso.solver import path
from engine.reserving.lasso.validation import FOLDS, held_out_deviances, penalty_grid
from engine.reserving.lasso.words import in_words
from engine.reserving.method import CannotFitError, Choices, Estimate, Method, one_by_one
from engine.reserving.triangle import Triangle
from engine.wording import figure, percent

# A triangle of 80 by 80.
MOST_CELLS = 3240
MOST_PERIODS = 240
TOLERANCE = 1e-6
# A forecast cell this many times the largest seen comes from a ramp that has run away.
WILDEST_FORECAST = 1e6


def fit(triangle: Triangle, choices: Choices, _rng: np.random.Generator) -> Estimate:
    _check(triangle)
    known = triangle.known
    amounts = triangle.incremental[known]
    unit = float(amounts.mean())
    y = amounts / unit
    basis = Basis(known)
    design = Design(basis, known)
    grid = penalty_grid(design, y)
    tables, notes = {}, []

    penalty = choices.penalty
    if penalty is None:
        deviances = held_out_deviances(basis, known, y, grid)
        if not len(deviances):
            raise CannotFitError("Too few cells hold payments to choose the lasso's penalty by cross-validation.")
        tried, best = np.arange(len(deviances)), deviances.argmin()
        penalty = float(grid[best])
        tables["lasso_cv"] = pl.DataFrame(
            {"penalty": grid[tried], "deviance": unit * deviances, "chosen": tried == best}
        )
    penalties = [*grid[grid > penalty], penalty]
    fits = list(path(design, y, penalties, TOLERANCE))
    if len(fits) < len(penalties):
        cause = "Negative increments leave the lasso with no best fit" if y.min() < 0 else "The lasso does not settle"
        raise CannotFitError(f"{cause} at a penalty of {figure(penalty)}. A larger penalty may work.")
    chosen = fits[-1]

    forecast = np.zeros(known.shape)
    log_forecast = chosen.log_means(Design(basis, triangle.future))
    if (log_forecast > np.log(WILDEST_FORECAST * y.max())).any():
        raise CannotFitError("The lasso's trends explode when they are carried forward. A larger penalty may work.")
    forecast[triangle.future] = unit * np.exp(log_forecast)

    terms = [basis.term(index) for index in chosen.terms]
    effects = chosen.coefficients * basis.scales[chosen.terms]
    rates = _inflation(terms, effects, basis.sizes[CALENDAR])
    tables["lasso_terms"] = _terms_table(terms, effects, triangle)
    tables["lasso_inflation"] = pl.DataFrame({"calendar": np.arange(2, len(rates) + 2), "rate": rates})
    notes.append(f"Its calendar trends carry inflation of {percent(rates[-1])} a period into the future.")
    if choices.inflation is not None:
        notes.append("The stated inflation is not used, since trends by origin and lag may already hold some.")
    if y.min() < 0:
        notes.append("With negative increments, the deviance serves only to compare fits.")
    deviance = unit * poisson_deviance(y, np.exp(chosen.log_means(design)))
    return Estimate(
        forecast.sum(axis=1),
        parameters={"penalty": (penalty, None), "terms": (len(terms), None), "deviance": (deviance, None)},
        notes=tuple(notes),
        tables=tables,
    )


def _check(triangle: Triangle) -> None:
    known = triangle.known
    cells, periods = np.count_nonzero(known), max(triangle.periods, *known.shape)
    if cells > MOST_CELLS or periods > MOST_PERIODS:
        raise CannotFitError(
            f"The lasso takes at most {MOST_CELLS:,} known cells (a triangle of 80 by 80) over {MOST_PERIODS} periods; "
            f"this has {cells:,} over {periods:,}. Group it into longer periods."
        )
    origin, lag = np.nonzero(known)
    if cells < FOLDS or not all(np.ptp(axis) for axis in (origin, lag, origin + lag)):
        raise CannotFitError(f"The lasso needs at least {FOLDS} known cells, over two or more origins and lags.")
    if triangle.incremental[known].sum() <= 0:
        raise CannotFitError("The lasso needs increments whose total is above zero.")


def _inflation(terms: list[Term], effects: Floats, periods: int) -> Floats:
    """The calendar ramps' growth into each period after the first."""
    slopes = np.zeros(periods)
    for term, effect in zip(terms, effects, strict=True):
        if list(term.starts) == [CALENDAR]:
            slopes[term.starts[CALENDAR] :] += effect
    return np.expm1(slopes[1:])


def _terms_table(terms: list[Term], effects: Floats, triangle: Triangle) -> pl.DataFrame:
    words = [in_words(term, effect, triangle.origins) for term, effect in zip(terms, effects, strict=True)]
    table = pl.DataFrame({"term": pl.Series(words, dtype=pl.String), "coefficient": effects})
    return table.sort(pl.col("coefficient").abs(), descending=True, maintain_order=True)


def _seconds(origins: int, lags: int, _draws: int) -> float:
    cells = min(origins * lags - min(origins, lags) ** 2 / 2, MOST_CELLS)
    return 0.3 + cells / 1500 + (cells / 1500) ** 2


METHOD = Method(one_by_one(fit), _seconds)
