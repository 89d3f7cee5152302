"""The exceedance study's tables."""

import math
from typing import Any

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.ersatz.estimates import Spread, Tally, replicate_means
from engine.ersatz.exceedance import trial as trials
from engine.ersatz.exceedance.axes import loss_limits
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.exceedance.trial import Outcome, Trial, plan_for
from engine.ersatz.params import CURVE_LEVELS, alpha_of
from engine.ersatz.remedies import Promise, Root
from engine.ersatz.shortfall import Shortfall, true_shortfall
from engine.simulation import Job
from engine.study import Loaded, Tables

PROMISE_LEVELS = (0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 0.999)
BINS = 40


def prepare(params: ExceedanceParams, _loaded: Loaded) -> Trial:
    methods = tuple(map(params.method, params.methods))
    return Trial(
        params.reference,
        methods,
        plan_for(params.trials, params.history, params.reference, methods),
        params.alpha,
        promise_alphas=tuple(params.levels(PROMISE_LEVELS if params.charts else ()).values()),
        curve_alphas=tuple(params.levels(CURVE_LEVELS).values()) if params.charts else (),
        beta=None if params.es_confidence is None else alpha_of(params.es_confidence),
    )


def compute(params: ExceedanceParams, trial: Trial, job: Job) -> Tables:
    with np.errstate(all="ignore"):
        outcome = trials.run(trial, params.seed, job)
        promise = outcome.promise(trial, trial.alpha)
        weights = promise.weights
        truth = float(trial.reference.true_percentiles(np.array([trial.alpha]))[0])
        rows, spreads = [], []
        for index, name in enumerate(params.methods):
            estimates = outcome.estimates(index)
            spreads.append(Spread.of(estimates, weights))
            rows.append(
                {"method": str(name)}
                | _exceedance(trial, outcome, index)
                | _percentiles(trial, outcome, index, truth, spreads[-1])
                | _mean_bias(trial, outcome, index)
                | _remedies(promise, outcome, index, estimates)
                | {"failed_fits": int(outcome.failed_fits[index]), "histories": trial.plan.histories}
            )
        tables = {"results": pl.DataFrame(rows)}
        if trial.beta is not None:
            tables["shortfall"] = _shortfall(params, trial, outcome, trial.beta)
        if any(outcome.samples[0].shares):
            tables["selection"] = _selection(params, outcome, promise)
        if params.charts:
            tables["curves"] = _curves(params, trial, outcome, weights)
            tables["promise_curve"] = _promise_curve(params, trial, outcome)
            tables["histogram"] = _histogram(params, truth, spreads)
    return tables


def _exceedance(trial: Trial, outcome: Outcome, index: int) -> dict[str, Any]:
    place = index, trial.promise_alphas.index(trial.alpha)
    # The weights average 1 only in the long run.
    exceedance = np.minimum(outcome.exceedance.mean[place], 1)
    return {
        "exceedance": exceedance,
        "exceedance_se": outcome.exceedance.standard_error[place],
        "promised_exceedance": trial.alpha,
        "promised_return_period": 1 / trial.alpha,
        "delivered_return_period": 1 / exceedance,
    }


def _has_moment(trial: Trial, index: int, alpha: float, order: int) -> bool:
    """On a fat enough tail the estimate has no sd, or no mean, though any sample of estimates has both."""
    return order * trial.methods[index].growth(trial.plan.years, alpha) < trial.reference.law.tail_index


def _percentiles(trial: Trial, outcome: Outcome, index: int, truth: float, spread: Spread) -> dict[str, Any]:
    has_mean, has_sd = (_has_moment(trial, index, trial.alpha, order) for order in (1, 2))
    bias = outcome.percentile_bias.mean[index] if has_mean else math.nan
    variance = (np.diff(spread.shares) * (spread.ordered - truth - bias) ** 2).sum()
    p05, p95 = spread.quantiles(0.05, 0.95)
    return {
        "true_percentile": truth,
        "percentile_mean": truth + bias,
        "percentile_sd": np.sqrt(variance) if has_sd else math.nan,
        "percentile_p05": p05,
        "percentile_p95": p95,
        "share_below_true": spread.share_below(np.array([truth]))[0],
        "percentile_bias": bias,
        "percentile_bias_se": outcome.percentile_bias.standard_error[index] if has_mean else math.nan,
    }


def _mean_bias(trial: Trial, outcome: Outcome, index: int) -> dict[str, Any]:
    reference, multiple = trial.reference, trial.methods[index].mean_multiple
    if multiple is None:
        excess, error = outcome.mean_excess.mean[index], outcome.mean_excess.standard_error[index]
    else:
        excess, error = (multiple(trial.plan.years) - 1) * reference.past_mean, 0.0
    bias = excess + (reference.past_mean - reference.future_mean)
    return {
        "mean_bias": bias,
        "relative_mean_bias": bias / reference.unit,
        "relative_mean_bias_se": error / reference.unit,
    }


def _remedies(promise: Promise, outcome: Outcome, index: int, estimates: Floats) -> dict[str, Any]:
    samples, delivered, averages = outcome.samples, outcome.delivered(index), outcome.averages()
    roots = {
        "multiplier": promise.multiplier(averages, estimates, delivered),
        "percentile_multiplier": Root() if promise.reference.signed else promise.multiplier(0, estimates, delivered),
        "residual_var": promise.residual(estimates, delivered),
    }
    columns = _with_errors(roots)
    fits = [fit for sample in samples if (fit := sample.fits[index]) is not None]

    def estimates_at(alpha: float) -> Floats:
        again = np.concatenate([fit.percentile(alpha) for fit in fits])
        return np.where(np.isnan(again), estimates, again)

    return columns | {"adjusted_confidence": promise.confidence(estimates_at, delivered) if fits else math.nan}


def _with_errors(figures: dict[str, Root]) -> dict[str, float]:
    return {
        column: number
        for name, figure in figures.items()
        for column, number in ((name, figure.value), (f"{name}_se", figure.standard_error))
    }


def _weighted_mean(replicates: Floats, promise: Promise) -> Root:
    """Over the weights' own mean, so that shares add to 1 and the level of the losses adds no noise."""
    weights = replicate_means(np.ones_like(promise.weights), promise.weights, promise.points)
    mean = float(replicates.sum() / weights.sum())
    return Root(mean, float(Tally.of(replicates - mean * weights).standard_error / weights.mean()))


def _shortfall(params: ExceedanceParams, trial: Trial, outcome: Outcome, beta: float) -> pl.DataFrame:
    promise, rows = outcome.promise(trial, beta), []
    for index, name in enumerate(params.methods):
        fitted = np.concatenate([sample.shortfalls[index] for sample in outcome.samples])
        mean = _weighted_mean(replicate_means(fitted, promise.weights, promise.points), promise)
        figures = {
            "es_mean": mean if _has_moment(trial, index, beta, 1) else Root(),
            "residual_es": Shortfall(promise).residual(fitted),
            "es_multiplier": Shortfall(promise).multiplier(outcome.averages(), fitted),
        }
        rows.append({"method": str(name), "true_es": true_shortfall(trial.reference, beta)} | _with_errors(figures))
    return pl.DataFrame(rows)


def _selection(params: ExceedanceParams, outcome: Outcome, promise: Promise) -> pl.DataFrame:
    rows = []
    for index, name in enumerate(params.methods):
        for family in outcome.samples[0].shares[index]:
            shares = np.concatenate([sample.shares[index][family] for sample in outcome.samples])
            rows.append(
                {"method": str(name), "family": family} | _with_errors({"share": _weighted_mean(shares, promise)})
            )
    return pl.DataFrame(rows)


def _by_method(params: ExceedanceParams, **columns: Any) -> pl.DataFrame:
    """A long table from columns that have a row for each method, or one row that serves them all."""
    names, *values = np.broadcast_arrays(np.arange(len(params.methods))[:, None], *columns.values())
    methods = [str(params.methods[index]) for index in names.ravel()]
    return pl.DataFrame(
        {"method": methods} | {name: array.ravel() for name, array in zip(columns, values, strict=True)}
    )


def _curves(params: ExceedanceParams, trial: Trial, outcome: Outcome, weights: Floats) -> pl.DataFrame:
    curves = [sample.curves for sample in outcome.samples if sample.curves]
    quantiles = np.empty((len(trial.methods), len(trial.curve_alphas), 3))
    for method, level in np.ndindex(quantiles.shape[:2]):
        estimates = np.concatenate([chunk[method][level] for chunk in curves])
        quantiles[method, level] = Spread.of(estimates, weights[: len(estimates)]).quantiles(0.05, 0.5, 0.95)
    return _by_method(
        params,
        level=list(params.levels(CURVE_LEVELS)),
        true_percentile=trial.reference.true_percentiles(np.array(trial.curve_alphas)),
        percentile_p05=quantiles[..., 0],
        percentile_p50=quantiles[..., 1],
        percentile_p95=quantiles[..., 2],
    )


def _promise_curve(params: ExceedanceParams, trial: Trial, outcome: Outcome) -> pl.DataFrame:
    exceedance = np.minimum(outcome.exceedance.mean, 1)
    return _by_method(
        params,
        level=list(params.levels(PROMISE_LEVELS)),
        promised_return_period=1 / np.array(trial.promise_alphas),
        delivered_return_period=1 / exceedance,
        exceedance=exceedance,
        exceedance_se=outcome.exceedance.standard_error,
    )


def _histogram(params: ExceedanceParams, truth: float, spreads: list[Spread]) -> pl.DataFrame:
    """Even bins sized for the method in use, with an edge at the truth. A wide bin at each end takes any others."""
    low, high = loss_limits(params, truth, *spreads[0].quantiles(0.05, 0.95))
    width = (high - low) / BINS
    top = np.clip(max(spread.quantiles(0.99)[0] for spread in spreads), high, high + 2 * (high - low))
    edges = truth + width * np.arange(math.floor((low - truth) / width), math.ceil((top - truth) / width) + 1)
    least, most = min(spread.ordered[0] for spread in spreads), max(spread.ordered[-1] for spread in spreads)
    edges = np.unique([min(least, edges[0]), *edges, max(np.nextafter(most, np.inf), edges[-1])])
    shares = [np.diff(spread.share_below(edges)) for spread in spreads]
    return _by_method(params, lower=edges[:-1], upper=edges[1:], share=shares)
