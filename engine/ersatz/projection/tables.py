"""The projection study's computation."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import polars as pl
from scipy import special

from engine.arrays import Floats
from engine.ersatz import series
from engine.ersatz.estimates import Tally
from engine.ersatz.projection import reversion
from engine.ersatz.projection.model import Model, calibrated, stated
from engine.ersatz.projection.params import USUAL_HISTORIES, ProjectionParams
from engine.ersatz.projection.trial import Bounds, Outcome, Trial, run_chunk, sd_factor
from engine.ersatz.projection.wilkie import MEASURES, forecast
from engine.simulation import Job, simulate
from engine.study import Loaded, Tables

# A shift of more sds than this breaks every bound, or none.
LARGEST_SHIFT = 1e12
HISTOGRAM_BINS_PER_UNIT = 5


@dataclass(frozen=True)
class Work:
    model: Model
    trial: Trial


def prepare(params: ProjectionParams, loaded: Loaded) -> Work:
    model = calibrated(loaded["inflation"], params) if "inflation" in loaded else stated(params)
    own = [len(model.inflation.values)] if model.inflation else []
    histories = sorted(set(params.histories or own or USUAL_HISTORIES))
    shift = _side(params) * params.mean_shift / model.sd
    trial = Trial(
        persistence=model.persistence,
        histories=tuple(histories),
        horizons=tuple(sorted(set(params.horizons))),
        z=-float(special.ndtri(params.alpha)),
        shift=min(max(shift, -LARGEST_SHIFT), LARGEST_SHIFT),
        walks=tuple(sorted({*histories, *own})),
        trials=params.trials,
    )
    return Work(model, trial)


def compute(params: ProjectionParams, work: Work, job: Job) -> Tables:
    model, trial = work.model, work.trial
    chunks = simulate(partial(run_chunk, trial), trial.chunk_sizes, seed=params.seed, job=job)
    total, first = next(chunks)
    kept = [first]
    for outcome, bounds in chunks:
        total += outcome
        kept += [bounds] if bounds else []
    walks = _random_walk(trial, total)
    # The walk that the finding speaks of.
    told = len(model.inflation.values) if model.inflation else trial.histories[-1]
    tables = {
        "coverage": _coverage(params, trial, total, kept),
        "calibration": pl.DataFrame(
            {"history": trial.histories}
            | _with_error("mean_persistence", total.persistence)
            # A count of none is not exact: the next history could be one.
            | _with_error("share_explosive", total.explosive, least=1 / total.explosive.replicates)
        ),
        "random_walk": walks.filter(pl.col("history").is_in(trial.histories)),
        "walk_ratios": _histogram(trial, total, told),
        "fan_path": _fan_path(params, work),
    }
    if model.inflation:
        tables |= _own_tables(params, work, model.inflation, tables["coverage"], walks.filter(history=told))
    return tables


def _side(params: ProjectionParams) -> int:
    return 1 if params.tail == "upper" else -1


def _with_error(name: str, tally: Tally, least: float = 0) -> dict[str, Floats]:
    return {name: tally.mean.ravel(), f"{name}_se": tally.standard_error.ravel().clip(least)}


def _coverage(params: ProjectionParams, trial: Trial, total: Outcome, kept: list[list[Bounds]]) -> pl.DataFrame:
    factors = []
    for parts, exceedances in zip(zip(*kept, strict=True), total.exceedance.mean, strict=True):
        for row in np.ndindex(exceedances.shape):
            errors = np.concatenate([part.errors[row] for part in parts])
            margins = np.concatenate([part.margins[row] for part in parts])
            factors.append(sd_factor(Bounds(errors, margins, parts[0].drift[row]), params.alpha, exceedances[row]))
    rows = list(product(trial.histories, trial.horizons, MEASURES))
    figures = (
        _with_error("exceedance", total.exceedance)
        | {"sd_factor": np.array([root.value for root in factors])}
        | {"sd_factor_se": np.array([root.standard_error for root in factors])}
        | (_with_error("exceedance_unshifted", total.unshifted) if trial.shift else {})
    )
    return pl.DataFrame(rows, ["history", "horizon", "measure"], orient="row").hstack(pl.DataFrame(figures))


def _random_walk(trial: Trial, total: Outcome) -> pl.DataFrame:
    points = [reversion.true_critical(counts) for counts in total.walk_counts]
    return pl.DataFrame(
        {"history": trial.walks}
        | _with_error("mean_persistence", total.walk_persistence)
        | _with_error("share_significant", total.walk_significant)
        | {"critical_t": [point.value for point in points], "critical_t_se": [point.standard_error for point in points]}
        | {"naive_critical_t": reversion.naive_critical(np.array(trial.walks))}
    )


def _histogram(trial: Trial, total: Outcome, history: int) -> pl.DataFrame:
    fine = reversion.BINS_PER_UNIT // HISTOGRAM_BINS_PER_UNIT
    counts, edges = total.walk_counts[trial.walks.index(history)].reshape(-1, fine).sum(axis=1), reversion.EDGES[::fine]
    return pl.DataFrame({"history": history, "lower": edges[:-1], "upper": edges[1:], "share": counts / counts.sum()})


def _fan(work: Work, horizons: range | tuple[int, ...]) -> pl.DataFrame:
    model = work.model
    means, sds = forecast(model.mean * (1 - model.persistence), model.persistence, model.latest, horizons)
    rows = pl.DataFrame(list(product(horizons, MEASURES)), ["horizon", "measure"], orient="row")
    expected, sd = means.ravel(), model.sd * sds.ravel()
    margin = work.trial.z * sd
    return rows.hstack(
        pl.DataFrame({"expected": expected, "sd": sd, "lower": expected - margin, "upper": expected + margin})
    )


def _fan_path(params: ProjectionParams, work: Work) -> pl.DataFrame:
    """Every year from now, with the middle half of outcomes and the path after the shift."""
    model, years = work.model, range(1, work.trial.horizons[-1] + 1)
    pull = forecast(1 - model.persistence, model.persistence, 0, years)[0].ravel()
    expected, quartile = pl.col("expected"), special.ndtri(0.75) * pl.col("sd")
    path = _fan(work, years).with_columns(
        lower_quartile=expected - quartile,
        upper_quartile=expected + quartile,
        shifted=expected + pl.Series(params.mean_shift * pull),
    )
    now = {name: [model.latest, 0.0] for name in path.columns} | {"horizon": [0, 0], "measure": list(MEASURES)}
    return pl.concat([pl.DataFrame(now), path]).drop("sd")


def _own_tables(
    params: ProjectionParams, work: Work, inflation: series.Series, coverage: pl.DataFrame, walk: pl.DataFrame
) -> Tables:
    model, rates = work.model, inflation.values
    fitted = pl.DataFrame(
        {
            "observations": len(rates),
            "mean": model.mean,
            "persistence": model.persistence,
            "sd": model.sd,
            "reversion_t": model.reversion_t,
        }
    )
    factors = coverage.filter(history=len(rates)).select("horizon", "measure", "sd_factor", "sd_factor_se")
    margin = pl.col("percentile") - pl.col("expected")
    fan = (
        _fan(work, work.trial.horizons)
        .with_columns(percentile=params.tail)
        .join(factors, on=["horizon", "measure"], how="left", maintain_order="left")
        .with_columns(
            widened=pl.col("expected") + margin * pl.col("sd_factor"), widened_se=margin.abs() * pl.col("sd_factor_se")
        )
    )
    return {
        "series": series.series_table(inflation, len(rates)),
        "fitted": fitted.hstack(walk.drop("history", "mean_persistence", "mean_persistence_se")),
        "fan": fan.drop("sd", "sd_factor", "sd_factor_se"),
        "rates": pl.DataFrame({"horizon": np.arange(1 - len(rates), 1), "rate": rates}),
    }
