"""Where the SCR comes from: the year that causes it, each risk's share, and diversification."""

from collections.abc import Sequence

from engine import wording
from engine.capital.scr.evidence import Evidence, in_sentence, move
from engine.capital.words import size
from engine.charts import Axis, Bars, Chart, Colour, Panel, Yardstick
from engine.findings import Finding
from engine.study import Row

MOST_FACTORS = 8
# Moves rarer than this are drawn at the edge.
RAREST = 1e6


def _labels(factors: Sequence[Row]) -> tuple[str, ...]:
    return tuple(wording.sentence_case(factor["label"]) for factor in factors)


def _which(run: Evidence) -> str:
    return f"; the top {MOST_FACTORS} of {len(run.year)} risks" if len(run.year) > MOST_FACTORS else ""


def _capital_axis(amounts: Sequence[float]) -> Axis:
    """With room for the texts at the ends of the bars."""
    low, high = min(0, *amounts), max(0, *amounts)
    room = 0.22 * (high - low) or 1
    return Axis(title="Capital", low=low - room * (low < 0), high=high + room)


def year(run: Evidence, finding: Finding) -> Chart:
    factors, period = run.year[:MOST_FACTORS], 1 / (1 - run.params.level)
    odds = [1 / max(min(factor["percentile"], 1 - factor["percentile"]), 1 / RAREST) for factor in factors]
    texts = tuple(
        f"{move(factor)} (1 in {wording.about(round(rarity), 2)})" for factor, rarity in zip(factors, odds, strict=True)
    )
    if max(odds) < 0.9 * period:
        title = f"A {run.params.rarity} year needs no single move that rare"
    else:
        title = (
            f"The {run.params.rarity} year is mostly one move: {in_sentence(factors[odds.index(max(odds))]['label'])}"
        )
    bars = Bars(at=range(len(odds)), length=odds, horizontal=True, texts=texts)
    return Chart(
        id="year",
        title=title,
        subtitle=f"The moves that together lose {run.money(run.scr)}, and how rare each is alone{_which(run)}",
        summary=f"Each bar is how seldom that risk moves so far by itself. {finding.headline}",
        table="representative",
        finding=finding.id,
        panels=(
            Panel(
                x=Axis(title="Once in so many years", low=0, high=max(1.2 * period, 1.9 * max(odds))),
                y=Axis(categories=_labels(factors)),
                marks=(Yardstick(axis="x", at=period, text="All together", colour="orange"), bars),
            ),
        ),
    )


def allocation(run: Evidence) -> Chart:
    factors = run.year[:MOST_FACTORS]
    alone, shares = ([factor[column] or 0 for factor in factors] for column in ("standalone", "euler"))
    first = max(factors, key=lambda factor: factor["share"] or 0)
    places = range(len(factors))
    texts = tuple(wording.percent(round(factor["share"] or 0, 2)) for factor in factors)
    marks = (
        Bars(at=[at - 0.19 for at in places], length=alone, name="Alone", colour="pale", width=0.36, horizontal=True),
        Bars(
            at=[at + 0.19 for at in places],
            length=shares,
            name="Share of the SCR",
            width=0.36,
            horizontal=True,
            texts=texts,
        ),
    )
    return Chart(
        id="allocation",
        title=f"{wording.sentence_case(first['label'])} accounts for {wording.percent(first['share'])} of the SCR"
        if first["share"]
        else "No risk adds to the SCR",
        subtitle=f"Each risk's {run.params.rarity} loss alone, and its share of the SCR{_which(run)}",
        summary="Pale bars are the capital that each risk would need by itself. Dark bars are what it loses in the "
        "years that set the SCR; a negative one offsets the others.",
        table="allocation",
        panels=(
            run.params.money_axes(
                Panel(
                    x=_capital_axis(alone + shares),
                    y=Axis(categories=_labels(factors)),
                    marks=marks,
                    legend=True,
                ),
                "x",
            ),
        ),
    )


def diversification(run: Evidence, finding: Finding) -> Chart:
    totals: dict[str, tuple[float, Colour]] = {
        "Risks added one by one": (run["undiversified"], "pale"),
        "Correlation formula": (run["correlation_matrix"], "teal"),
        "Simulated SCR": (run.scr, "navy"),
    }
    saved, title = run["diversification"], "The SCR beside two simpler sums"
    if saved is not None and run.scr > 0:
        gap = run["correlation_matrix"] / run.scr - 1
        title = f"Diversification saves {size(saved)}" if saved > 0 else f"Together, the risks cost {size(saved)} more"
        title += f"; the formula is {size(gap)} too {'low' if gap < 0 else 'high'}" * (abs(gap) >= 0.001)
    marks = tuple(
        Bars(at=[at], length=[amount], colour=colour, horizontal=True, texts=(run.money(amount),))
        for at, (amount, colour) in enumerate(totals.values())
    )
    x = _capital_axis([amount for amount, _ in totals.values()])
    return Chart(
        id="diversification",
        title=title,
        subtitle=f"Capital for a {run.params.rarity} year, worked out in three ways",
        summary=f"Risks seldom all go wrong at once, which the first bar ignores. {finding.headline}",
        table="capital",
        finding=finding.id,
        panels=(run.params.money_axes(Panel(x=x, y=Axis(categories=tuple(totals)), marks=marks), "x"),),
    )
