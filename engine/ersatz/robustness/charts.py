"""A heat map for each method, and the methods' worst cases side by side."""

import math
from collections.abc import Sequence

import polars as pl

from engine import wording
from engine.charts import Axis, Chart, Heatmap, Panel
from engine.ersatz import words
from engine.ersatz.bars import breach_bars, breaches_listed
from engine.ersatz.robustness.findings import chart_id, standard_words, worst_row
from engine.ersatz.robustness.params import RobustnessParams
from engine.ersatz.worlds import data_words
from engine.findings import Finding
from engine.study import Row, Tables

# Colour is deepest at this multiple of the standard, and at one over it, in every heat map.
DEEPEST = 6
# With more lengths than this, a cell has room for the return period alone, and beyond the second for no figure.
ROOMY, CROWDED = 4, 7


def describe(params: RobustnessParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    holds = [finding.status == "green" for finding in findings]
    if params.is_one_case:
        return [_worst_cases(params, tables, sum(holds))]
    first, *others = (_heat_map(params, tables, *method) for method in zip(params.methods, holds, strict=True))
    return [first, _worst_cases(params, tables, sum(holds)), *others] if others else [first]


def _heat_map(params: RobustnessParams, tables: Tables, name: str, holds: bool) -> Chart:
    grid = tables["grid"].filter(pl.col("method") == str(name))
    rows = [part.rows(named=True) for part in grid.partition_by("reference")]
    worst, method = worst_row(tables, name), "our method" if name == params.methods[0] else params.the_method(name)

    def text(cell: Row) -> str:
        odds = words.delivered(cell, params.allowed)
        odds = "almost never" if odds.startswith("under") else odds
        if len(params.histories) > ROOMY:
            odds = odds.removeprefix("1 in ").replace(" in 100", "%").replace("almost never", "∞")
        is_worst = (cell["reference"], cell["history"]) == (worst["reference"], worst["history"])
        return wording.sentences(odds * (len(params.histories) <= CROWDED), "◆" * is_worst)

    def heat(cell: Row) -> float:
        return math.log(min(max(cell["exceedance"] / params.allowed, 1 / DEEPEST), DEEPEST), DEEPEST)

    cells = Heatmap(
        cells=tuple(tuple(round(heat(cell), 4) for cell in row) for row in rows),
        low=-1,
        high=1,
        texts=tuple(tuple(map(text, row)) for row in rows),
    )
    odds = words.delivered(worst, params.allowed)
    verdict = "misses" if not holds else "holds" if words.is_within(worst, params.allowed) else "comes close to"
    unit = " (1 in …)" * (ROOMY < len(params.histories) <= CROWDED)
    lengths = Axis(
        title=f"{params.period.capitalize()}s in the history", categories=tuple(f"{n:,}" for n in params.histories)
    )
    models = Axis(categories=tuple(row[0]["reference"] for row in rows))
    return Chart(
        id=chart_id(params, name),
        title=f"At its worst {method} delivers {odds}, and {verdict} {standard_words(params)}",
        subtitle=f"How often its {params.promise} estimate is beaten{unit} if each model is true. "
        "Plum is worse than the standard; ◆ is the worst",
        summary=f"Each row is a model that might be true. White cells just meet {standard_words(params)}, teal ones "
        f"are safer, and plum ones are beaten more often. The worst is “{worst['reference']}” with "
        f"{data_words(worst['history'], params.period)}, at {odds}.",
        table="grid",
        finding=f"robust_{name}",
        panels=(Panel(x=lengths, y=models, marks=(cells,)),),
    )


def _worst_cases(params: RobustnessParams, tables: Tables, holders: int) -> Chart:
    rows = [worst_row(tables, name) for name in params.methods]
    who = wording.sentence_case(wording.count(holders, "method", words=True)) if holders else "No method here"
    verdict = f"{who} {'pass' if holders > 1 else 'passes'} in every case tried"
    if len(rows) == 1:
        verdict = f"Our method delivers {words.delivered(rows[0], params.allowed)}"
    return Chart(
        id="worst_case",
        title=f"{verdict}, against {standard_words(params)}",
        subtitle=f"The worst case over {wording.count(len(params.references), 'model', words=True)} "
        f"and {wording.count(len(params.histories), 'length', words=True)} of history",
        summary="How often each method's estimate is beaten at worst: "
        f"{breaches_listed(params, rows, params.allowed)}. "
        "A bar that passes the line is beaten more often than the standard allows.",
        table="worst_case",
        panels=(breach_bars(params, rows, params.allowed, "Standard"),),
    )
