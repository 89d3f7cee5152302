"""Charts with a row for each factor level: its effect, and its deaths against those expected."""

from collections.abc import Mapping

import polars as pl

from engine.charts import Axis, Chart, Colour, Label, Line, Mark, Panel, Points, Yardstick
from engine.findings import Finding
from engine.mortality.graduation.findings import against, judged_weight
from engine.mortality.graduation.params import GraduationParams
from engine.mortality.risk_sets import Z_95
from engine.mortality.words import factor_name, group_name
from engine.study import Tables
from engine.wording import figure, sentence_case

MOST_ROWS = 12
LONGEST_FACTOR = 16
MULTIPLES = (0.01, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 4, 10, 100)


def _row_name(factor: str, level: str | None) -> str:
    if factor == "sex":
        return sentence_case(group_name(level or ""))
    if factor == "pension_band":
        return f"Pension {group_name(level or '')}"
    # The level is what tells the rows apart, so a long factor's name gives way to it.
    name = factor_name(factor)
    name = name if len(name) <= LONGEST_FACTOR else name.split()[0][:LONGEST_FACTOR]
    return f"{sentence_case(name)}: {'1 s.d. more' if level is None else group_name(level)}"


def factors(_params: GraduationParams, tables: Tables, findings: Mapping[str, Finding]) -> Chart:
    effects = tables["effects"].drop_nulls("ratio").remove((pl.col("level") == "known").fill_null(False))
    # The first levels, and the clearest effects.
    rows = effects.filter(pl.col("z").abs().fill_null(1e9).rank("ordinal", descending=True) <= MOST_ROWS)
    rows = rows.with_row_index().with_columns(pl.col("ratio", "lower", "upper", "ratio_when_added").clip(1e-3, 1e3))
    marks: list[Mark] = [Yardstick(axis="x", at=1, colour="grey")]
    fitted, first = rows.drop_nulls("lower"), pl.col("term").is_null()
    for row in fitted.rows(named=True):
        marks.append(Line(x=[row["lower"], row["upper"]], y=[row["index"]] * 2))
        marks.append(Label(x=max(row["upper"], 1), y=row["index"], text=f"×{row['ratio']:,.2f}"))
    marks += [Label(x=1, y=index, text="Baseline", colour="grey") for index in rows.filter(first)["index"]]
    moved = fitted.filter((pl.col("ratio_when_added") / pl.col("ratio") - 1).abs() > 0.01)
    if moved.height:
        marks.append(
            Points(x=moved["ratio_when_added"], y=moved["index"], name="When added", colour="orange", shape="diamond")
        )
    marks.append(Points(x=rows["ratio"], y=rows["index"], name="With all factors", size=8))
    low, high = min(0.7, *fitted["lower"]) / 1.05, max(1.5, *fitted["upper"])
    high *= (high / low) ** 0.2
    ticks = tuple(tick for tick in MULTIPLES if low <= tick <= high and (high / low < 8 or tick not in (0.75, 1.5)))
    names = Axis(categories=tuple(_row_name(*row) for row in rows.select("factor", "level").rows()))
    gains = [
        f"{sentence_case(factor_name(factor))} {'lowers' if change < 0 else 'raises'} AIC by {figure(abs(change), 2)}."
        for factor, change in tables["steps"].select("factor", "aic_change").drop_nulls().rows()
    ]
    part = f"; {rows.height} of {effects.height} levels" * (rows.height < effects.height)
    x = Axis(log=True, low=low, high=high, ticks=ticks)
    return Chart(
        id="factors",
        title=_factors_title(tables, findings["factor_credibility"]),
        subtitle=f"Death rate as a multiple of each factor's baseline, with 95% ranges{part}",
        summary=" ".join(
            [*gains, "A factor that lowers AIC earns its place. A number's effect is for one standard deviation."]
        ),
        table="effects",
        finding="factor_credibility",
        panels=(Panel(x=x, y=names, marks=tuple(marks), legend=bool(moved.height)),),
    )


def _factors_title(tables: Tables, credibility: Finding) -> str:
    if credibility.is_weakness:
        return credibility.headline.split(":")[0].split(",")[0]
    factor, _, change, _ = tables["steps"].row(-1)
    verdict = "improves the model" if change is not None and change < 0 else "does not improve the model"
    return f"Adding {factor_name(factor)} {verdict}"


def actual_expected(params: GraduationParams, tables: Tables, findings: Mapping[str, Finding]) -> Chart:
    ratios = tables["actual_expected"].drop_nulls("ratio")
    basis = "table" if "table" in ratios["basis"] else "model"
    ratios = ratios.filter(basis=basis)
    groups = ratios["group"].unique(maintain_order=True).head(MOST_ROWS).to_list()
    reach = Z_95 * pl.col("std_error")
    ratios = ratios.filter(pl.col("group").is_in(groups)).with_columns(
        low=(pl.col("ratio") - reach).clip(0), high=pl.col("ratio") + reach
    )
    marks: list[Mark] = [Yardstick(axis="x", at=1, text="As expected")]
    series: tuple[tuple[str, str, Colour, float], ...] = (
        ("lives", "By lives", "navy", -0.15),
        ("amounts", "By pension", "teal", 0.15),
    )
    for weight, name, colour, shift in series:
        if (rows := ratios.filter(weight=weight)).height:
            places = [groups.index(group) + shift for group in rows["group"]]
            spans = zip(rows["low"], rows["high"], places, strict=True)
            marks += [Line(x=[low, high], y=[y, y], colour=colour) for low, high, y in spans]
            shape = "circle" if weight == "lives" else "square"
            marks.append(Points(x=rows["ratio"], y=places, name=name, colour=colour, size=7, shape=shape))
    weight = judged_weight(params, tables) if basis == "table" else "amounts"
    ratio = ratios.filter(weight=weight)["ratio"][0]
    deaths = "Deaths" if weight == "lives" else "Weighted by pension, deaths"
    names = tuple(_row_name(*group.split("=", 1)) if "=" in group else "All lives" for group in groups)
    x = Axis(format="percent", low=min(0.8, *ratios["low"]) - 0.03, high=max(1.2, *ratios["high"]) + 0.03)
    return Chart(
        id="actual_expected",
        title=f"{deaths} are {against(ratio)} what the {basis} expects",
        subtitle=f"Actual deaths as a share of those expected on the {basis}, with 95% ranges",
        summary="Under 100% means fewer deaths than expected, and so pensions paid for longer. Weighting by pension "
        "shows the effect in money; it is too low if ended pensions have not been brought up to date.",
        table="actual_expected",
        finding="actual_expected" if findings["actual_expected"].tested else None,
        panels=(Panel(x=x, y=Axis(categories=names), marks=tuple(marks), legend=True),),
    )
