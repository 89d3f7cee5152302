"""From a user's own history to the what-if page: the curves fitted to it, as worlds."""

from dataclasses import dataclass
from typing import Any

from dash import Input, Output, callback, dcc, html

from app.dashboard import parts
from app.dashboard.visitor import CALLER
from app.dashboard.world import LONGEST_HISTORY, Choices, Worlds
from app.services import runs, turns, what_if
from app.services.access import Caller
from app.services.inputs import Request
from app.store.models import Run
from engine import InputError, wording
from engine.errors import Refusal
from engine.ersatz.exceedance.what_if import banner
from engine.ersatz.references import FAMILIES

STUDY = "loss-fit"
# Where the data rules out every curve, the nearest few are shown all the same.
NEAREST = 3


@dataclass(frozen=True)
class Fitted:
    name: str
    start: Choices
    worlds: Worlds
    caveat: str
    caution: str


def buttons(run: Run) -> list[html.A]:
    """The way from a run to the what-if page, in its own money, if that page can start from it."""
    if run.study == STUDY:
        return [parts.link_button("What if we are wrong?", f"/what-if?run={run.id}", primary=True)]
    if run.study != "ersatz":
        return []
    given = run.params | run.params["reference"] | {"method": next(iter(run.params["methods"] or ()), None)}
    choices = Choices(**{name: given[name] for name in Choices.model_fields if given.get(name) is not None})
    return [parts.link_button("What if we are wrong?", choices.address, primary=True)]


def fitted(caller: Caller, run_id: str) -> Fitted:
    run, tables = runs.get(caller, run_id), runs.small_tables(caller, run_id)
    if run.study != STUDY or "worlds" not in tables or tables["worlds"].is_empty():
        raise InputError("This run has no fitted curve with a finite average, so no what-if can start from it.")
    rows, series = tables["worlds"].to_dicts(), tables["series"].row(0, named=True)
    allowed = [row for row in rows if not row["ruled_out"]]
    worlds: Worlds = {
        row["family"]: {
            "title": FAMILIES[row["family"]].title,
            "reference": {key: row[key] for key in ("family", "mean", "sd", "shape")},
        }
        for row in allowed or rows[:NEAREST]
    }
    money = {key: run.params[key] for key in ("currency", "scale") if series["kind"] in ("loss", "profit")}
    listed = next(iter(run.params["methods"] or ()), None)
    starts = [
        Choices(
            **world["reference"],
            **money,
            run=run.id,
            history=min(series["observations"], LONGEST_HISTORY),
            period=series["period"],
            confidence=run.params["confidence"],
            method=listed or rows[0]["method"],
        )
        for world in worlds.values()
    ]
    # A method for positive losses cannot be tried on a curve that allows gains.
    start = next((start for start in starts if start.suited() == start), starts[0])
    cautions = {
        "Your data rules out every curve that was fitted, this one too. A green here is no comfort about the real "
        "losses.": not allowed,
        "Your own method cannot be tried on these curves, which allow gains. What follows is about another method, "
        "not yours.": listed and start.suited() != start,
    }
    caveats = {
        "These are the nearest curves.": not allowed,
        "Your data cannot rule out any of these curves.": allowed,
        f"Only {LONGEST_HISTORY:,} of its observations are simulated.": series["observations"] > LONGEST_HISTORY,
    }
    said = (wording.sentences(*(words for words, holds in lines.items() if holds)) for lines in (caveats, cautions))
    return Fitted(run.name, start.suited(), worlds, *said)


def card(source: Fitted) -> html.Section:
    """Its rows take a what-if each, so they follow once the page is drawn."""
    rows = html.Div(parts.muted("Working it out…"), id="fitted-rows")
    return parts.card(
        "If another curve is the true one",
        parts.muted(source.caveat),
        rows,
        dcc.Store(id="fitted-run", data=source.start.run),
    )


@callback(Output("fitted-rows", "children"), Input("fitted-run", "data"))
def compare_fitted_worlds(run_id: str) -> Any:
    turns.take("what-if")
    caller = CALLER.get()
    source = fitted(caller, run_id)
    method = source.start.method_in_use
    rows: list[tuple[Any, ...]] = []
    for world in source.worlds.values():
        choices = source.start.in_world(world)
        if choices.method_in_use != method:
            continue
        params = choices.params() | {"methods": [method], "charts": False}
        try:
            result = what_if.explore(caller, Request(study="ersatz", params=params))
        except Refusal as refusal:
            rows.append((html.Strong(world["title"]), parts.pill("Not tested"), str(refusal)))
            continue
        words = banner(result)
        cure = words.shortfall or f"{words.uplift} {words.uplift_words}."
        rows.append(
            (
                html.Strong(world["title"]),
                parts.status(result.finding(f"promise_{method}")),
                [words.headline, parts.muted(cure)],
            )
        )
    title = source.start.methods()[method]
    held = parts.muted(
        f"The method tried is {title}, on {wording.count(source.start.history, source.start.period)}, whatever "
        "the sliders say."
    )
    return [parts.table("Each fitted curve", ["True curve", "Status", "Outcome"], rows), held]
