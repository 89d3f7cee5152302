"""What a viewer or a pack may have of the counts in an extract.

A viewer can move the start age and the grouping, and subtract one answer from another. So every count that moves
with them is rounded to tens, and one under ten is withheld.
"""

import polars as pl

from engine.study import Tables

FEWEST_LIVES = 10


def in_tens(count: pl.Expr) -> pl.Expr:
    return pl.when(count >= FEWEST_LIVES).then((count + 5) // 10 * 10)


def about(count: float) -> str:
    return f"about {(int(count) + 5) // 10 * 10:,}" if count >= FEWEST_LIVES else "fewer than ten"


def disclose_extract(tables: Tables) -> Tables:
    """Faulty and merged rows are counted exactly: they describe the file, and no what-if moves them."""
    reason, rows = pl.col("reason"), pl.col("rows")
    used = in_tens(rows.filter(reason == "used").first())
    # The rest of a rounded total. Rounded on its own, it would say which way the rows used had been rounded.
    unexposed = in_tens(rows.filter(reason.is_in(["used", "no_exposure"])).sum()) - used.fill_null(0)
    shown = (
        pl.when(reason == "used")
        .then(used)
        .when(reason == "no_exposure")
        .then(pl.when(unexposed > 0).then(unexposed))
        .otherwise(rows)
    )
    return {
        "row_accounting": tables["row_accounting"].with_columns(rows=shown),
        "in_force": tables["in_force"].with_columns(lives=in_tens(pl.col("lives"))),
        "reading": tables["reading"],
    }
