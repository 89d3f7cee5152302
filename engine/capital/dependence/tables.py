"""The dependence study's tables: the history beside the model."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import special

from engine.capital import copulas, fitting, tails
from engine.capital.dependence import overview, pricing
from engine.capital.dependence.link import Link
from engine.capital.dependence.observed import Observed, repair
from engine.capital.dependence.params import DependenceParams
from engine.capital.dependence.plan import Plan
from engine.capital.dependence.rules import TAIL_FIT
from engine.simulation import Job
from engine.study import Tables


@dataclass(frozen=True)
class Model:
    """The two copulas that the curves show."""

    gaussian_rho: float
    t_rho: float
    df: float

    def under_test(self, params: DependenceParams) -> tuple[float, float | None]:
        return (self.t_rho, self.df) if params.reference == "t" else (self.gaussian_rho, None)


def compute(params: DependenceParams, plan: Plan, job: Job) -> Tables:
    if (observed := plan.observed) is None:
        tables = repair(params.matrix.factors, params.matrix.filled()) if params.matrix else {}
        if params.rho is not None and params.df is not None:
            tables |= _model_tables(params.assuming(), Model(params.rho, params.rho, params.df))
        return tables
    own = _capital_model(params, observed, plan.link) if plan.link else {}
    params = params.assuming(*own["capital_model"]["rho", "df"].row(0)) if own else params.assuming()
    gaussian, t = observed.fits["gaussian", "mpl"], observed.fits["t", "mpl"]
    assert t.df is not None
    rhos = (float(gaussian.rho), float(t.rho)) if params.rho is None else (params.rho, params.rho)
    model = Model(*rhos, df=params.df or float(t.df))
    tables = _model_tables(params, model)
    tables |= observed.tables | (own or observed.repair(params.matrix))
    stages = 2 if plan.link and plan.link.model.proxy else 1
    tables |= _tail_tables(params, observed, model, tables, job.part(0, stages))
    rho, df = model.under_test(params)
    if len(observed.changes.values) > 2:
        tables["all_pairs"] = overview.all_pairs(params, observed, plan.link, rho, df)
    if plan.link and plan.link.model.proxy:
        level = params.tested_level
        joint, alone = tables["tail_curve"].filter(tail="upper", level=level)["joint_count", "tail_count"].row(0)
        alternatives: pricing.Alternatives = {"under_test": (rho, df), "fitted_t": (rho, float(t.df))}
        if alone >= 1:
            alternatives["add_on"] = float(fitting.rho_from_tail(level, joint, alone, df)), df
        pair = observed.changes.pair
        tables["scr_effect"] = pricing.scr_effects(params, plan.link, pair, alternatives, job.part(1, stages))
    return tables


def _capital_model(params: DependenceParams, observed: Observed, joined: Link) -> Tables:
    """What the capital model assumes of the pair, and the check of its matrix or of the one given."""
    model, pair = joined.model, observed.changes.pair
    i, j = (joined.positions[name] for name in pair)
    row = {
        "factor_1": model.names[i],
        "factor_2": model.names[j],
        "as_written": model.correlations[i, j],
        "rho": np.clip(joined.rho(*pair) or 0.0, -fitting.MOST_RHO, fitting.MOST_RHO),
        "rho_taken": params.rho is None,
        "df": model.df,
    }
    factors = params.matrix.factors if params.matrix else model.names
    checked = observed.repair(params.matrix) if params.matrix else repair(factors, model.correlations)
    effect = pricing.repair_effect(model, factors, checked["correlation_matrix"])
    return checked | {
        "capital_model": pl.DataFrame([row], schema_overrides={"df": pl.Float64}),
        "matrix_check": checked["matrix_check"].with_columns(scr_change=pl.lit(effect, pl.Float64)),
    }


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
        "power": _power(row["level"], row["tail_count"], row["t" if params.reference == "t" else "gaussian"], critical),
    }


def _envelope(params: DependenceParams, observed: Observed, model: Model, job: Job) -> tails.Envelope:
    levels, copula = params.level_grid(), model.under_test(params)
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
