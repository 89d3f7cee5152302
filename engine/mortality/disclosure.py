"""What a viewer or a pack may have of the counts in an extract.

A viewer can move the start age and the grouping, and subtract one answer from another. So every count that moves
with them is rounded to tens, and one under ten is withheld.
"""

from typing import TypeVar

import polars as pl

from engine.study import Tables

FEWEST_LIVES = 10
Count = TypeVar("Count", int, pl.Expr)


def in_tens(count: pl.Expr) -> pl.Expr:
    return pl.when(count >= FEWEST_LIVES).then(_nearest_ten(count))


def about(count: float) -> str:
    """In tens, and to three figures at most."""
    tens = _nearest_ten(int(count))
    return f"about {round(tens, 3 - len(str(tens))):,}" if count >= FEWEST_LIVES else "fewer than ten"


def _nearest_ten(count: Count) -> Count:
    return (count + 5) // 10 * 10


def shown_rows(tables: Tables) -> dict[str, int | None]:
    """Faulty and merged rows are counted exactly: they describe the file, and no what-if moves them."""
    rows = dict(tables["row_accounting"].rows())
    used, unexposed = rows["used"], rows["no_exposure"]
    # The rest of a rounded total. Rounded on its own, it would say which way the rows used had been rounded.
    rest = _nearest_ten(used + unexposed) - _nearest_ten(used)
    return rows | {
        "used": _nearest_ten(used) if used >= FEWEST_LIVES else None,
        "no_exposure": rest if unexposed >= FEWEST_LIVES else None,
    }


def disclose_extract(tables: Tables) -> Tables:
    rows = shown_rows(tables)
    return {
        "row_accounting": pl.DataFrame({"reason": list(rows), "rows": list(rows.values())}),
        "in_force": tables["in_force"].with_columns(lives=in_tens(pl.col("lives"))),
        "reading": tables["reading"],
    }
