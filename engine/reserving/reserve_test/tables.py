"""The reserving test's tables: each method's estimates and ranges beside what came to pass."""

import math
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from engine.arrays import Floats
from engine.reserving.catalogue import MethodName
from engine.reserving.reserve_test.params import ReserveTestParams
from engine.reserving.reserve_test.plan import DETAIL_METHODS, Plan, square_count
from engine.reserving.reserve_test.trials import CHUNK_SQUARES, run_trials
from engine.reserving.worlds import Book
from engine.simulation import Job, chunk_sizes, simulate
from engine.study import Tables

ALL = "all"
LEVELS = (0.75, 0.95, 0.995)
PP_ROWS, SQUARE_ROWS = 500, 1000
KS_AT_5_PERCENT = 1.36
_KEYS: dict[str, Any] = {"method": pl.String, "group": pl.String, "squares": pl.Int64}
_SCORES = ("mean_estimate", "mean_outcome", "bias", "relative_bias", "rmsep", "stated_se", "ks")
SUMMARY = _KEYS | {"failed": pl.Int64} | {name: pl.Float64 for score in _SCORES for name in (score, f"{score}_se")}
SUMMARY |= {"ks_critical": pl.Float64}
EXCEEDANCE = _KEYS | dict.fromkeys(("level", "expected", "observed", "observed_se"), pl.Float64)
EXCEEDANCE |= {"count": pl.Int64, "p_value": pl.Float64}


def compute(params: ReserveTestParams, plan: Plan, job: Job) -> Tables:
    count = square_count(params, plan)
    sizes = chunk_sizes(count, CHUNK_SQUARES)
    chunks = list(simulate(partial(run_trials, params, plan), sizes, seed=params.seed, job=job))
    results = {name: np.hstack([chunk[name].figures for chunk in chunks]) for name in plan.choices}
    real = None if isinstance(plan.source, Book) else plan.source
    names = list(real.names[:SQUARE_ROWS]) if real else [str(at + 1) for at in range(min(count, SQUARE_ROWS))]
    groups = np.array(real.groups if real and real.groups is not None else [], dtype=str)
    # A group that is itself called "all" must not be mistaken for the pool.
    members = {ALL: np.full(count, True)} | {
        f"{group} (group)" if group == ALL else group: groups == group for group in np.unique(groups).tolist()
    }
    parts = [
        ({"method": name, "group": group}, figures[:, chosen])
        for name, figures in results.items()
        for group, chosen in members.items()
    ]
    failures = {name: next(filter(None, (chunk[name].first_failure for chunk in chunks)), None) for name in results}
    tables = {
        "summary": pl.DataFrame([keys | _scores(part) for keys, part in parts], SUMMARY),
        "exceedance": pl.DataFrame([keys | row for keys, part in parts for row in _exceedances(part)], EXCEEDANCE),
        "pp": pl.concat(_pp(name, figures) for name, figures in results.items()),
        "squares": pl.concat(_squares(name, names, figures) for name, figures in results.items()),
        "ranges": pl.DataFrame(
            [_ranges(name, figures, failures[name]) for name, figures in results.items()],
            {"method": pl.String, "low": pl.Float64, "high": pl.Float64, "first_failure": pl.String},
            orient="row",
        ),
        "world": _world(params, plan),
    }
    if not real and params.reference == "claims":
        tables["detail"] = _detail(results)
    return tables


def chance_of_as_many(count: int, squares: int, rate: float) -> float:
    """Binomial: `count` or more."""
    return float(special.bdtrc(count - 1, squares, rate)) if count else 1.0


def _sorted_percentiles(figures: Floats) -> Floats:
    estimate, _, _, percentile = figures
    return np.sort(percentile[np.isfinite(estimate) & np.isfinite(percentile)])


def _mean_and_error(values: Floats) -> tuple[float, float | None]:
    return float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None


def _root_mean_square(values: Floats) -> tuple[float, float | None]:
    """With its standard error, by the delta method."""
    mean, error = _mean_and_error(values**2)
    return math.sqrt(mean), error / (2 * math.sqrt(mean)) if error else error


def _share_error(share: float, squares: int) -> float:
    """A share of 0 or 1 counts as one square from it."""
    return math.sqrt(max(share * (1 - share), 1 / squares) / squares)


def _scores(figures: Floats) -> dict[str, Any]:
    estimate, se, outcome, _ = figures[:, np.isfinite(figures[0])]
    row: dict[str, Any] = {"squares": len(estimate), "failed": figures.shape[1] - len(estimate)}
    scores: dict[str, tuple[float, float | None]] = {}
    if len(estimate):
        misses = estimate - outcome
        scores |= {"mean_estimate": _mean_and_error(estimate), "mean_outcome": _mean_and_error(outcome)}
        scores |= {"bias": _mean_and_error(misses), "rmsep": _root_mean_square(misses)}
        if usual := outcome.mean():
            share = misses.mean() / usual
            scores["relative_bias"] = share, _mean_and_error((misses - share * outcome) / usual)[1]
    if len(stated := se[np.isfinite(se)]):
        scores["stated_se"] = _root_mean_square(stated)
    if n := len(u := _sorted_percentiles(figures)):
        k = np.arange(1, n + 1)
        # The gap is in a share of the squares, and no share has a larger error than a half.
        scores["ks"] = np.maximum(k / n - u, u - (k - 1) / n).max(), _share_error(0.5, n)
        row["ks_critical"] = KS_AT_5_PERCENT / np.sqrt(n)
    for name, (score, error) in scores.items():
        row |= {name: score, f"{name}_se": error}
    return row


def _exceedances(figures: Floats) -> list[dict[str, Any]]:
    u = _sorted_percentiles(figures)
    counts = {level: int(np.count_nonzero(u > level)) for level in LEVELS if len(u)}
    return [
        {
            "squares": len(u),
            "level": level,
            "expected": round(1 - level, 6),
            "observed": count / len(u),
            "observed_se": _share_error(count / len(u), len(u)),
            "count": count,
            "p_value": chance_of_as_many(count, len(u), 1 - level),
        }
        for level, count in counts.items()
    ]


def _pp(name: MethodName, figures: Floats) -> pl.DataFrame:
    u = _sorted_percentiles(figures)
    ranks = np.linspace(1, len(u), min(len(u), PP_ROWS)).round().astype(np.int64)
    points = pl.DataFrame({"rank": ranks, "expected": ranks / (len(u) + 1), "observed": u[ranks - 1]})
    return points.select(pl.repeat(name, len(ranks), dtype=pl.String).alias("method"), pl.all())


def _squares(name: MethodName, names: list[str], figures: Floats) -> pl.DataFrame:
    columns = zip(("estimate", "se", "outcome", "percentile"), figures[:, :SQUARE_ROWS], strict=True)
    return pl.DataFrame({"method": name, "square": names, **dict(columns)})


def _ranges(name: MethodName, figures: Floats, failure: str | None) -> tuple[str, float | None, float | None, Any]:
    """The shares of outcomes in the lowest and in the highest tenth of their ranges."""
    if len(u := _sorted_percentiles(figures)):
        return name, float(np.mean(u < 0.1)), float(np.mean(u > 0.9)), failure
    return name, None, None, failure


def _world(params: ReserveTestParams, plan: Plan) -> pl.DataFrame:
    book = plan.source if isinstance(plan.source, Book) else None
    row = {
        "source": plan.kind,
        "reference": params.reference if book else None,
        "basis": plan.basis,
        "lognormal_on": "ultimate" if plan.on_ultimate else "reserve",
        "origins": plan.shape[0],
        "lags": plan.shape[1],
        "periods_a_year": book.periods_a_year if book else None,
        "strength": params.change if book else None,
        "strength_is_given": params.strength is not None,
        "dispersion": book.dispersion if book else None,
        "own_reserve": plan.own_reserve,
    }
    types = dict.fromkeys(("strength", "dispersion", "own_reserve"), pl.Float64)
    return pl.DataFrame([row], schema_overrides={**types, "reference": pl.String, "periods_a_year": pl.Int64})


def _detail(results: dict[MethodName, Floats]) -> pl.DataFrame:
    """Squared errors are paired square by square, which takes the shared luck out of the comparison."""
    plain, *detailed = DETAIL_METHODS
    squared = {name: (results[name][0] - results[name][2]) ** 2 for name in DETAIL_METHODS}
    rows = []
    for name in detailed:
        both = np.isfinite(squared[name] + squared[plain])
        if both.sum() > 1 and squared[plain][both].any():
            ours, theirs = squared[name][both], squared[plain][both]
            rows.append((name, np.sqrt(ours.mean()), np.sqrt(theirs.mean()), *_mean_and_error(theirs - ours)))
    figures = dict.fromkeys(("rmsep", "chain_ladder_rmsep", "msep_saved", "msep_saved_se"), pl.Float64)
    return pl.DataFrame(rows, {"method": pl.String, **figures}, orient="row")
