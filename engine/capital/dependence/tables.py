"""The dependence study's tables: the history beside the model."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from engine.capital import copulas, fitting, tails
from engine.capital.dependence.changes import changes
from engine.capital.dependence.history import History
from engine.capital.dependence.observed import Observed, repair
from engine.capital.dependence.params import DependenceParams
from engine.capital.dependence.rules import TAIL_FIT
from engine.errors import ParamError
from engine.simulation import Job
from engine.study import Loaded, Tables

OF_THE_HISTORY = {"pair", "flip", "transform", "start", "end", "factors", "window"}


@dataclass(frozen=True)
class Model:
    """The two copulas that the curves show."""

    gaussian_rho: float
    t_rho: float
    df: float


def prepare(params: DependenceParams, loaded: Loaded) -> Observed | None:
    if "history" in loaded:
        history: History = loaded["history"]
        key = params.model_dump_json(include=OF_THE_HISTORY)
        return history.observed.recall(key, lambda: Observed(changes(params, history), params.window))
    if (params.rho is None) != (params.df is None) or (params.rho is None and params.matrix is None):
        raise ParamError(
            "Give a history file as data. Without one, give both the correlation (rho) and the degrees of freedom (df) "
            "to compare two copulas, or a correlation matrix (matrix) to check."
        )
    return None


def seconds(params: DependenceParams, observed: Observed | None) -> float:
    repairing = 1e-5 * len(params.matrix.factors) ** 2 if params.matrix else 0
    if observed is None:
        return 0.02 + repairing
    rows, factors = len(observed.complete), len(observed.changes.values)
    history = factors**2 * (7e-5 + 4e-8 * rows) + 6e-8 * rows * max(min(params.window, rows - params.window), 0)
    return 0.05 + repairing + history + 1.5e-7 * rows * math.sqrt(rows) + params.trials * (1e-6 + 1.2e-8 * rows)


def compute(params: DependenceParams, observed: Observed | None, job: Job) -> Tables:
    if observed is None:
        tables = repair(params.matrix.factors, params.matrix.filled()) if params.matrix else {}
        if params.rho is not None and params.df is not None:
            tables |= _model_tables(params, Model(params.rho, params.rho, params.df))
        return tables
    gaussian, t = observed.fits["gaussian", "mpl"], observed.fits["t", "mpl"]
    assert t.df is not None
    rhos = (float(gaussian.rho), float(t.rho)) if params.rho is None else (params.rho, params.rho)
    model = Model(*rhos, df=params.df or float(t.df))
    tables = _model_tables(params, model)
    return (
        observed.tables | observed.repair(params.matrix) | tables | _tail_tables(params, observed, model, tables, job)
    )


def _model_tables(params: DependenceParams, model: Model) -> Tables:
    levels = params.level_grid()
    gaussian = copulas.joint_exceedance(levels, model.gaussian_rho)
    t = copulas.joint_exceedance(levels, model.t_rho, model.df)
    joint = pl.DataFrame({"level": levels, "gaussian_probability": gaussian, "t_probability": t}).with_columns(
        ratio=pl.col("t_probability") / pl.col("gaussian_probability"), matching_rho=copulas.matching_rho(levels, t)
    )
    unknown = pl.lit(None, pl.Float64)
    curve = pl.select(
        tail=pl.Series(["upper"] * len(levels) + ["lower"] * len(levels)),
        level=np.tile(levels, 2),
        joint_count=pl.lit(None, pl.Int64),
        tail_count=unknown,
        empirical=unknown,
        gaussian=np.tile(gaussian / (1 - levels), 2),
        t=np.tile(t / (1 - levels), 2),
    ).with_columns(unknown.alias(name) for name in ("envelope_low", "envelope_high", "p_value", "p_value_se"))
    copula = pl.DataFrame(
        {"copula": ["gaussian", "t"], "rho": [model.gaussian_rho, model.t_rho], "df": [None, model.df]}
    ).with_columns(under_test=pl.col("copula") == params.reference)
    return {"model": copula, "joint_exceedance": joint, "tail_curve": curve}


def _tail_tables(params: DependenceParams, observed: Observed, model: Model, tables: Tables, job: Job) -> Tables:
    levels = params.level_grid()
    tested = levels.tolist().index(params.tested_level)
    joint, alone = tails.observed_counts(*observed.pair_ranks, levels)
    share = np.where(alone > 0, alone, np.nan)
    columns = {"joint_count": joint, "tail_count": alone, "empirical": joint / share}
    critical = None
    if observed.independent:
        envelope = _envelope(params, observed, model, job)
        p_value = np.where(alone > 0, envelope.p_value(joint), np.nan)
        columns |= {
            "envelope_low": envelope.quantile(0.025) / share,
            "envelope_high": envelope.quantile(0.975) / share,
            "p_value": p_value,
            "p_value_se": np.sqrt(p_value * (1 - p_value) / params.trials),
        }
        critical = int(envelope.critical_count(TAIL_FIT.under(params)["amber"])[0, tested])
    curve = tables["tail_curve"].with_columns(**{name: values.ravel() for name, values in columns.items()})
    row, t_matching = curve.row(tested, named=True), tables["joint_exceedance"]["matching_rho"][tested]
    return {
        "tail_curve": curve,
        "tail_match": _tail_match(row["level"], row["joint_count"], row["tail_count"], model.gaussian_rho, t_matching),
        "power": _power(row["level"], row["tail_count"], row[params.reference], critical),
    }


def _envelope(params: DependenceParams, observed: Observed, model: Model, job: Job) -> tails.Envelope:
    levels, copula = (
        params.level_grid(),
        (model.t_rho, model.df) if params.reference == "t" else (model.gaussian_rho, None),
    )
    return observed.envelopes.recall(
        (levels.tobytes(), copula, params.trials, params.seed),
        lambda: tails.envelope(*observed.pair_ranks, levels, *copula, trials=params.trials, seed=params.seed, job=job),
    )


def _tail_match(level: float, joint: int, alone: float, base_rho: float, t_matching: float) -> pl.DataFrame:
    empirical = float(fitting.rho_from_tail(level, joint, alone)) if alone >= 1 else np.nan
    table = pl.DataFrame(
        {"target": ["empirical", "t"], "level": level, "base_rho": base_rho, "matching_rho": [empirical, t_matching]}
    )
    return table.with_columns(add_on=pl.col("matching_rho") - pl.col("base_rho"))


def _power(level: float, alone: float, expected_share: float, critical: int | None) -> pl.DataFrame:
    """How much commoner joint extremes must be than the model says, to reach the critical count 4 times in 5."""
    whole, ratio = math.floor(alone), np.nan
    if critical is not None and critical <= whole and expected_share > 0:
        ratio = float(special.betaincinv(critical, whole - critical + 1, 0.8)) / expected_share
    row = {
        "level": level,
        "expected_count": alone * expected_share,
        "critical_count": critical,
        "detectable_ratio": ratio,
    }
    return pl.DataFrame([row], schema_overrides={"critical_count": pl.Int64})
