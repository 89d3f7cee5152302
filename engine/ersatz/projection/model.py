"""The model to test: the one in the params, or the one calibrated to a file."""

from dataclasses import dataclass

import numpy as np

from engine import wording
from engine.errors import InputError, LimitError
from engine.ersatz import series
from engine.ersatz.projection.params import FEWEST_RATES, MOST_RATES, ProjectionParams
from engine.ersatz.projection.wilkie import calibrate

# Rates that differ by less than this differ only by rounding.
LEAST_SPREAD = 1e-9
# As log growth, this is beyond any hyperinflation on record.
LARGEST_GROWTH = 100


@dataclass(frozen=True)
class Model:
    """`latest` is the rate that a projection starts from."""

    mean: float
    persistence: float
    sd: float
    latest: float
    inflation: series.Series | None = None
    reversion_t: float | None = None


def stated(params: ProjectionParams) -> Model:
    return Model(params.mean, params.persistence, params.sd, latest=params.mean)


def calibrated(history: series.History, params: ProjectionParams) -> Model:
    name, inflation = history.table.name, _yearly(history, params)
    rates = inflation.values
    if len(rates) < FEWEST_RATES:
        raise InputError(f"{name} gives {wording.count(len(rates), 'rate')}. The model needs at least {FEWEST_RATES}.")
    if len(rates) > MOST_RATES:
        raise LimitError(f"{name} gives {len(rates):,} rates, and the limit is {MOST_RATES:,}. Give one for each year.")
    if abs(rates).max() > LARGEST_GROWTH:
        raise InputError(f"{name} has rates too large to be a year's inflation. Check its units.")
    if np.ptp(rates[:-1]) < LEAST_SPREAD:
        raise InputError(f"Inflation in {name} is constant before its last year, so no model can be calibrated to it.")
    fit = calibrate(rates[:, None])
    persistence, sd = fit.persistence.item(), fit.sd.item()
    if abs(persistence) >= 1:
        raise InputError(
            f"The persistence fitted to {name} is {wording.figure(persistence)}. At a size of 1 or more the model is "
            "explosive, with no mean to revert to. Check that the values are rates and not index levels, "
            "or give a longer history."
        )
    if sd < 1e-6 * np.ptp(rates):
        raise InputError(f"Each rate in {name} follows exactly from the one before, so there is no variation to test.")
    mean = fit.intercept.item() / (1 - persistence)
    return Model(mean, persistence, sd, float(rates[-1]), inflation, fit.reversion_t.item())


def _yearly(history: series.History, params: ProjectionParams) -> series.Series:
    timeline = series.look(history, params, "inflation").timeline
    # Before any question, which would be wasted. A gap or a repeat is left to be refused by its row.
    if timeline and len(timeline.steps) and timeline.steps.all() and (period := timeline.period()) != "year":
        gap = timeline.first_gap()
        if gap is None or gap[1] != "year":
            found = "are not known to be a year apart" if period == "observation" else f"are a {period} apart"
            raise InputError(
                f"The rows of {history.table.name} {found}, and the model is of yearly inflation. "
                'Give one row a year, with its date or under the header "year".'
            )
    return series.read(history, params, "inflation")
