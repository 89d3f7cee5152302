"""The curves as a viewer or a pack may have them: nothing that rests on fewer than ten lives, and no exact count."""

import polars as pl

from engine.mortality.disclosure import FEWEST_LIVES, disclose_extract, in_tens
from engine.study import Tables


def disclose(tables: Tables) -> Tables:
    summary = shown_summary(tables)
    whole = summary.height == tables["summary"].height
    steps = _shown_steps(tables, summary["group"])
    return disclose_extract(tables) | {
        "summary": summary,
        "curve": steps.filter(pl.col("age") % 1 == 0).cast({"age": pl.Int64}),
        "curve_steps": steps,
        # A test over all groups would speak of any that is withheld.
        "tests": tables["tests"].head(whole).with_columns(pl.col("chi_square", "p_value").round_sig_figs(2)),
    }


def shown_summary(tables: Tables) -> pl.DataFrame:
    """Pensions are withheld altogether: one large pension would show through any rounding."""
    reach, median = tables["reach"], pl.col("median_age")
    thin_death = reach["first_thin_death_age"].fill_null(float("inf"))
    broad = (pl.col("lives_at_start") >= FEWEST_LIVES) & pl.lit(thin_death > reach["peak_age"])
    return (
        tables["summary"]
        .with_columns(
            *(in_tens(pl.col(name)).alias(name) for name in ("lives", "deaths", "lives_at_start")),
            exposure_years=pl.when(pl.col("exposure_years") >= 100).then(
                ((pl.col("exposure_years") / 100).round() * 100).round_sig_figs(3)
            ),
            total_pension=pl.lit(None, pl.Float64),
            # The median is one person's exact age at death.
            median_age=pl.when(broad & (median < pl.lit(thin_death))).then(median.round()),
            restricted_life_expectancy=pl.when(broad).then(pl.col("restricted_life_expectancy").round(1)),
        )
        .drop_nulls("lives")
    )


def _shown_steps(tables: Tables, groups: pl.Series) -> pl.DataFrame:
    """A curve stops for good at the first death among under ten lives: every later value would carry its mark."""
    facts = tables["reach"].select("group", "first_thin_death_age").hstack([tables["summary"]["lives_at_start"]])
    age, at_risk = pl.col("age"), pl.col("at_risk")
    first = age == tables["summary"]["start_age"][0]
    return (
        tables["curve_steps"]
        .join(facts.filter(pl.col("group").is_in(groups.implode())), on="group", maintain_order="left")
        .with_columns(at_risk=in_tens(pl.when(first).then("lives_at_start").otherwise(at_risk)))
        .filter(at_risk.is_not_null(), (age < pl.col("first_thin_death_age")).fill_null(True))
        .select(
            "group", "age", "at_risk", pl.col("survival", "std_error", "lower", "upper", "cumulative_hazard").round(3)
        )
    )
