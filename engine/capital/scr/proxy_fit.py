"""A proxy fitted to calibration runs, and whether the scenarios that set the SCR lie within those runs."""

from dataclasses import dataclass, replace
from math import comb

import polars as pl

from engine import wording
from engine.arrays import Floats
from engine.capital.model.model import CapitalModel
from engine.capital.scr.inputs import ScenarioFile
from engine.capital.stepwise import stepwise
from engine.errors import InputError, LimitError
from engine.study import Tables

LEAST_RUNS, MOST_TERMS, MOST_CANDIDATES = 4, 1000, 200_000
# Numbers held at once (400 MB), and multiplications in a whole search (some 20 seconds).
_MOST_CELLS, _MOST_WORK = 5 * 10**7, 3 * 10**11


@dataclass(frozen=True)
class ProxyFit:
    # The model with the fitted proxy, which like one from a file is in the heavy results' own terms.
    model: CapitalModel
    loo_rmse: float
    # Each factor's least and greatest value in the runs.
    low: Floats
    high: Floats


def fit_proxy(model: CapitalModel, runs: ScenarioFile, max_degree: int) -> ProxyFit:
    """Kept beside the runs, so that a what-if never fits again. It takes the place of any proxy in the model."""
    fit: ProxyFit = runs.memory.recall((model, max_degree), lambda: _fitted(model, runs, max_degree))
    return fit


def _fitted(model: CapitalModel, runs: ScenarioFile, degree: int) -> ProxyFit:
    values, name = runs.values(model), runs.table.name
    size, factors = values.shape
    if size < LEAST_RUNS:
        raise InputError(f"{name} has {wording.count(size, 'run')}. Fitting a proxy needs at least {LEAST_RUNS}.")
    candidates, stems = comb(factors + degree, degree), comb(factors + degree - 1, degree - 1)
    search = f"{name}: {size:,} runs of {wording.count(factors, 'factor')} up to degree {degree}"
    if candidates > MOST_CANDIDATES:
        raise LimitError(
            f"{search} give {candidates:,} possible terms, and the limit is {MOST_CANDIDATES:,}. Lower max_degree."
        )
    held = min(_MOST_CELLS // size - stems, _MOST_WORK // (size * stems * factors), MOST_TERMS)
    if held < min(candidates, 2 * factors):
        raise LimitError(f"{search} are past the limit of the search. Lower max_degree, or give fewer runs.")
    # With more candidates than runs, a search that goes this far is only joining the dots.
    supported = candidates if candidates < size else size * 4 // 5
    found = stepwise(values, runs.heavy, degree=degree, most_terms=min(held, supported))
    if found.stopped == "noise" or (found.stopped and supported <= held):
        raise InputError(f"{search} are too few: the fit would only join the dots. Add runs, or lower max_degree.")
    if found.stopped:
        raise LimitError(f"{search} call for more terms than the limit of {held:,}. Lower max_degree.")
    return ProxyFit(replace(model, proxy=found.polynomial), found.loo_rmse, values.min(axis=0), values.max(axis=0))


def fit_measures(fit: ProxyFit) -> dict[str, float]:
    """Rows for the `capital` table."""
    assert fit.model.proxy is not None
    return {"proxy_term_count": float(len(fit.model.proxy.coefficients)), "proxy_loo_rmse": fit.loo_rmse}


def fit_tables(fit: ProxyFit, window: Floats, base: float) -> Tables:
    """`window` has a row of factor values for each scenario of the window around the SCR."""
    model, proxy = fit.model, fit.model.proxy
    assert proxy is not None
    coefficients = model.sign * (proxy.coefficients - base * ~proxy.powers.any(axis=1))
    outside = (window < fit.low) | (window > fit.high)
    return {
        "proxy_terms": pl.DataFrame({"term": proxy.names(model.names), "coefficient": coefficients}),
        "run_range": pl.DataFrame(
            {
                "factor": [*model.names, None],
                "label": [*(factor.label for factor in model.factors), "Any factor"],
                "low": [*fit.low, None],
                "high": [*fit.high, None],
                "outside": [*outside.mean(axis=0), outside.any(axis=1).mean()],
            }
        ),
    }
