"""What one set of scenarios says: the capital, where it comes from, and the year that causes it."""

from collections.abc import Mapping
from dataclasses import astuple

import numpy as np
import polars as pl
from scipy import special

from engine.arrays import Floats
from engine.axes import round_up
from engine.capital.order_statistics import Quantile, expected_shortfall, interval_ranks, quantile
from engine.capital.ranks import quantile_rank
from engine.capital.scr.likeliest import FURTHEST, most_likely
from engine.capital.scr.plan import Plan
from engine.capital.scr.proxy_fit import fit_measures, fit_tables
from engine.study import Tables

WINDOW_SCENARIOS = 10
BINS = 60
RETURN_PERIODS = (2, 3, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
# A point of the loss curve needs this many losses beyond it.
LEAST_BEYOND = 5


def measures(values: Mapping[str, Quantile | tuple[float | None, ...] | float | None]) -> pl.DataFrame:
    """Rows of the table `capital`. An exact figure has no error or range."""
    columns = ("value", "se", "low", "high")
    rows = []
    for name, value in values.items():
        figures = astuple(value) if isinstance(value, Quantile) else value if isinstance(value, tuple) else (value,)
        rows.append({"measure": name} | dict(zip(columns, figures, strict=False)))
    return pl.DataFrame(rows, schema={"measure": pl.String, **dict.fromkeys(columns, pl.Float64)})


def summarise(plan: Plan, level: float, losses: Floats, names: pl.Series, values: Floats, latent: Floats) -> Tables:
    """`losses` are all of them, rising. The rest describe the window: a row for each scenario, also rising."""
    scr, smoothed = quantile(losses, level), values.mean(axis=0)
    shown = np.unique(np.linspace(0, len(values) - 1, WINDOW_SCENARIOS).round().astype(int))
    scenarios = {"scenario": names.gather(shown), "proxy_loss": plan.loss(values[shown])}
    return {
        "capital": _capital(plan, level, losses, smoothed),
        "effects": _effects(plan, level, losses),
        "allocation": _allocation(plan, scr.value, values),
        "representative": _representative(plan, scr.value, smoothed, latent),
        "window_scenarios": pl.DataFrame(scenarios | dict(zip(plan.model.names, values[shown].T, strict=True))),
        "loss_distribution": _distribution(losses, level),
        "loss_curve": _curve(losses),
    } | (fit_tables(plan.fit, values, plan.base) if plan.fit else {})


def _capital(plan: Plan, level: float, losses: Floats, smoothed: Floats) -> pl.DataFrame:
    scr, formula = quantile(losses, level), plan.formula
    total = formula.undiversified
    low_rank, high_rank = interval_ranks(level, len(losses))
    # Too few scenarios put no limit on how far the true SCR may lie.
    bounded = low_rank >= 1 and high_rank <= len(losses)
    saved = (
        Quantile(1 - scr.value / total, scr.se / total, 1 - scr.high / total, 1 - scr.low / total)
        if total > 0
        else None
    )
    return measures(
        {
            "scr": scr if bounded else (scr.value, None, scr.low),
            "expected_shortfall": expected_shortfall(losses, level),
            "correlation_matrix": plan.matrix_capital,
            "undiversified": total,
            "diversification": saved if bounded or saved is None else saved.value,
            "loss_at_base": formula.at_base,
            "smoothed_loss": float(plan.loss(smoothed)),
            "scenario_count": len(losses),
            **(fit_measures(plan.fit) if plan.fit else {}),
        }
    )


def _effects(plan: Plan, level: float, losses: Floats) -> pl.DataFrame:
    """The formula less the SCR, and half the width of the SCR's range, which varies as a sum of that many gaps."""
    scr, (low_rank, high_rank) = quantile(losses, level), interval_ranks(level, len(losses))
    half_width = (scr.high - scr.low) / 2
    return pl.DataFrame(
        {
            "effect": ["matrix_gap", "simulation_error"],
            "amount": [plan.matrix_capital - scr.value, half_width],
            "amount_se": [scr.se, half_width / (high_rank - low_rank) ** 0.5],
        }
    )


def _allocation(plan: Plan, scr: float, values: Floats) -> pl.DataFrame:
    model, proxy = plan.model, plan.model.proxy
    assert proxy is not None
    parts = np.array_split(values, 1 + len(values) * len(proxy.coefficients) // 2**17)
    means = np.sum([proxy.terms(part).sum(axis=0) for part in parts], axis=0) / len(values)
    degrees = proxy.powers.sum(axis=1)
    names, standalone = model.names, [*plan.formula.standalone]
    amounts = (means / np.maximum(degrees, 1)) @ proxy.powers
    if plan.base or not degrees.all():
        names, standalone = [*names, "constant"], [*standalone, None]
        amounts = np.append(amounts, means[degrees == 0].sum() - plan.base)
    # The convention's sign cancels in a share.
    shares = amounts / amounts.sum() + 0.0 if amounts.sum() else np.full(len(names), np.nan)
    return pl.DataFrame({"factor": names, "standalone": standalone, "euler": scr * shares, "share": shares})


def _representative(plan: Plan, scr: float, smoothed: Floats, latent: Floats) -> pl.DataFrame:
    model = plan.model
    found = most_likely(model, plan.copula, plan.loss, scr, latent)
    likeliest = np.full(len(smoothed), np.nan) if found is None else found
    return pl.DataFrame(
        {
            "factor": model.names,
            "label": [factor.label for factor in model.factors],
            "unit": [factor.unit for factor in model.factors],
            "smoothed": smoothed,
            "smoothed_percentile": special.ndtr(model.scores(smoothed)),
            "most_likely": likeliest,
            "most_likely_percentile": special.ndtr(model.scores(likeliest).clip(-FURTHEST, FURTHEST)),
        }
    )


def _distribution(losses: Floats, level: float) -> pl.DataFrame:
    """Equal bins with an edge at the SCR, from a rare gain to a loss a tenth as likely as the SCR."""
    low, scr, high = (losses[quantile_rank(p, len(losses)) - 1] for p in (0.001, level, 1 - (1 - level) / 10))
    width = round_up(max((high - low) / BINS, 1e-9 * abs(scr)) or 1)
    edges = scr + width * np.arange((low - scr) // width - 1, (high - scr) // width + 2)
    shares = np.diff(np.searchsorted(losses, edges, "right")) / len(losses)
    return pl.DataFrame({"loss_from": edges[:-1], "loss_to": edges[1:], "share": shares})


def _curve(losses: Floats) -> pl.DataFrame:
    periods = [period for period in RETURN_PERIODS if period == 2 or len(losses) / period >= LEAST_BEYOND]
    points = [quantile(losses, 1 - 1 / period) for period in periods]
    return pl.DataFrame(
        {"return_period": periods, "loss": [point.value for point in points], "loss_se": [point.se for point in points]}
    )
