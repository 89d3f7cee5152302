"""Each method's estimate as a bar: a few for the board, and all of them for the actuary."""

from engine import wording
from engine.charts import Axis, Bars, Chart, Colour, Mark, Panel
from engine.ersatz.loss_fit import words
from engine.ersatz.loss_fit.words import Words
from engine.ersatz.words import label, ways_of_fitting
from engine.study import Row

# One wild method must not flatten the rest: an axis stops at this multiple of the typical estimate.
REACH = 5
MOST_FOR_THE_BOARD = 6


def describe(say: Words) -> list[Chart]:
    rows = sorted(say.methods.values(), key=lambda row: -row["percentile"])
    compared = [row for row in rows if row["compared"]] or rows
    low, high = words.ends(compared)
    span = say.span(low, high) + ", depending on the method" * (say.size(low) != say.size(high))
    worst = f"the worst {say.noun} seen is {say.size(say.tables['observed'].row(-1, named=True), 'loss')}"
    summary = (
        f"Each bar is one method's estimate from the same history{', and the dark one is in use' * bool(say.in_use)}. "
        "The differences come from the curves assumed, not from the data."
    )
    every = Chart(
        id="methods",
        title=f"The {say.target} is {span}",
        subtitle=f"{ways_of_fitting(len(rows))} {say.history}; {worst}",
        summary=summary,
        table="percentiles",
        finding="method_spread",
        panels=(_bars(say, rows, [label(row["title"], in_use=row["method"] == say.in_use) for row in rows]),),
    )
    if len(rows) <= MOST_FOR_THE_BOARD:
        return [every]
    places = {high["method"]: "Highest", compared[len(compared) // 2]["method"]: "Middle", low["method"]: "Lowest"}
    if say.in_use:
        places[say.in_use] = f"{places[say.in_use]} (in use)" if say.in_use in places else "In use"
    few = [row for row in rows if row["method"] in places]
    board = {
        "subtitle": f"The highest, middle and lowest of {wording.spelt(len(compared))} ways of fitting the same "
        f"{say.history}; {worst}",
        "panels": (_bars(say, few, [places[row["method"]] for row in few]),),
    }
    in_full = {"id": "every_method", "title": f"Every method's estimate of the {say.target}"}
    return [every.model_copy(update=board), every.model_copy(update=in_full)]


def _bars(say: Words, rows: list[Row], names: list[str]) -> Panel:
    value = say.shown()
    sizes = sorted(abs(row[value] or 0) for row in rows)
    cap = REACH * sizes[len(sizes) // 2]
    # A cut that saves little room is not worth the explaining.
    cap = cap if 0 < 2 * cap < sizes[-1] else sizes[-1] or 1
    lengths = [max(-cap, min(row[value] or 0, cap)) for row in rows]
    texts = [say.size(row) + " (bar cut)" * (abs(row[value] or 0) > cap) for row in rows]
    groups: tuple[tuple[bool, str, Colour], ...] = (
        (True, "In use", "navy"),
        (False, "For comparison", "pale") if say.in_use else (False, "Estimate", "navy"),
    )
    marks: list[Mark] = []
    for used, name, colour in groups:
        if places := [place for place, row in enumerate(rows) if (row["method"] == say.in_use) == used]:
            bars, labels = [lengths[place] for place in places], tuple(texts[place] for place in places)
            marks.append(Bars(at=places, length=bars, name=name, colour=colour, horizontal=True, texts=labels))
    low, high = min(0, *lengths), max(0, *lengths)
    room = (high - low or 1) * (0.55 if sizes[-1] > cap else 0.2)
    across = say.axis("Estimate", low=low and low - room, high=high + room)
    return say.in_units(Panel(x=across, y=Axis(categories=tuple(names)), marks=tuple(marks)), "x")
