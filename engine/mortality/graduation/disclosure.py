"""The basis as a viewer or a pack may have it: no level of under ten lives, and no exact count or total."""

import polars as pl

from engine.mortality.disclosure import FEWEST_LIVES, disclose_extract, in_tens
from engine.study import Tables

GROUP = pl.concat_str("factor", "level", separator="=")


def disclose(tables: Tables) -> Tables:
    effects, residuals = shown_effects(tables), _residuals(tables["residuals"])
    # A baseline that is withheld takes the intercept with it, and the quoted life takes its rates.
    hidden = tables["effects"].join(effects, ["factor", "level"], "anti", nulls_equal=True)
    secret = [*hidden["term"].drop_nulls(), *["intercept"] * hidden["term"].has_nulls()]
    left = tables["exits"].filter(pl.col("lives") >= FEWEST_LIVES)["cause"].to_list()
    shown = {
        "models": tables["models"].with_columns(pl.col("log_likelihood", "aic", "bic").round(1)),
        "steps": tables["steps"].with_columns(
            pl.col("aic", "aic_change").round(1), pl.col("p_value").round_sig_figs(2)
        ),
        "effects": effects,
        "residuals": residuals,
        "crude_rates": _crude_rates(tables["crude_rates"]),
        "actual_expected": shown_actual_expected(tables),
        "valuation": shown_valuation(tables),
        "exits": tables["exits"].with_columns(lives=in_tens(pl.col("lives"))),
        "comparison": tables["comparison"].with_columns(
            pl.col("intercept", "age").round_sig_figs(3),
            pl.col("exposure_discarded").round(2),
            deaths_used=in_tens(pl.col("deaths_used")),
        ),
        "decrements": tables["decrements"]
        .filter(pl.col("cause").is_in(left), (pl.col("age") - 1).is_in(residuals["age"].to_list()))
        .with_columns(pl.col("probability").round(3)),
    }
    for name in ("parameters", "cox"):
        kept = tables[name].filter(~pl.col("term").is_in(secret))
        shown[name] = kept.with_columns(pl.col("estimate").round_sig_figs(3), pl.col("std_error").round_sig_figs(2))
    for name in ("rates", "life_table", "annuities"):
        rounded = tables[name].with_columns(pl.col("^(mu|q|annuity)$").round_sig_figs(4))
        shown[name] = rounded if may_quote(tables) else rounded.clear()
    if tables["exits"]["lives"].sum() < FEWEST_LIVES:
        shown = {name: table.clear() for name, table in shown.items()}
    return disclose_extract(tables) | shown


def may_quote(tables: Tables) -> bool:
    quoted = tables["effects"].filter("quoted")["lives"]
    return min([*quoted, tables["exits"]["lives"].sum()]) >= FEWEST_LIVES


def shown_effects(tables: Tables) -> pl.DataFrame:
    """Every ratio is to the first level, so a factor whose first level is small is withheld whole."""
    lives = pl.col("lives")
    return (
        tables["effects"]
        .filter(lives >= FEWEST_LIVES, lives.first().over("factor") >= FEWEST_LIVES)
        .with_columns(
            *(in_tens(pl.col(name)).alias(name) for name in ("lives", "deaths")),
            pl.col("ratio", "lower", "upper", "ratio_when_added").round_sig_figs(3),
            pl.col("z").round(1),
        )
    )


def shown_actual_expected(tables: Tables) -> pl.DataFrame:
    """Totals of pensions are withheld: one large pension would show through any rounding.

    All lives less the levels shown would give away the rest, so a factor is shown only if each level has ten deaths.
    """
    enough = tables["effects"].filter(pl.col("deaths").min().over("factor") >= FEWEST_LIVES)
    groups = enough.select(GROUP).to_series().drop_nulls().to_list()
    groups += ["all"] * (tables["residuals"]["deaths"].sum() >= FEWEST_LIVES)
    counts = (pl.when(weight="lives").then(in_tens(pl.col(name))).alias(name) for name in ("actual", "expected"))
    shown = tables["actual_expected"].filter(pl.col("group").is_in(groups))
    return shown.with_columns(*counts, pl.col("ratio", "std_error").round(2))


def shown_valuation(tables: Tables) -> pl.DataFrame:
    shown = tables["valuation"].with_columns(
        pl.col("value", "mis_estimation").round_sig_figs(2), lives=in_tens(pl.col("lives"))
    )
    return shown.drop_nulls("lives")


def _residuals(residuals: pl.DataFrame) -> pl.DataFrame:
    """Ten years lived within one year of age take at least ten lives."""
    return residuals.filter(pl.col("exposure_years") >= FEWEST_LIVES).with_columns(
        *(in_tens(pl.col(name)).alias(name) for name in ("deaths", "expected")),
        exposure_years=in_tens(pl.col("exposure_years")).round_sig_figs(2),
        deviance_residual=pl.when(pl.col("expected") >= 5).then(pl.col("deviance_residual").round(1)),
    )


def _crude_rates(rates: pl.DataFrame) -> pl.DataFrame:
    return rates.filter(pl.col("deaths") >= FEWEST_LIVES).with_columns(
        pl.col("crude", "lower", "upper").round_sig_figs(2),
        pl.col("fitted", "table").round_sig_figs(3),
        pl.col("age").round(1),
        deaths=in_tens(pl.col("deaths")),
    )
