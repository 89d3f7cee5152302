"""What if we are wrong? The exceedance test, in a world of the reader's choosing."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, dcc, html, no_update

from app.dashboard import evidence, fitted_worlds, live, parts
from app.dashboard.routes import Page, Query, page
from app.dashboard.visitor import CALLER, go, in_browser
from app.dashboard.world import NAMED_WORLDS, SLIDERS, Choices, Worlds
from app.services import runs, turns, what_if
from app.services.access import Caller
from app.services.inputs import Request
from engine import Finding, Result, wording
from engine.charts import Chart
from engine.errors import Refusal
from engine.ersatz.exceedance.what_if import Banner, banner
from engine.ersatz.references import FAMILIES
from engine.ersatz.worlds import data_words
from engine.findings import lead
from engine.params import validated

PACE = live.Pace("world")
MAIN_CHARTS = ("exceedance", "histogram")
DOTS_ACROSS, DOTS_DOWN = 50, 20
ANSWERED, REFUSED = "stack follows", "stack follows refused"


@page("/what-if")
def what_if_page(caller: Caller, query: Query) -> Page:
    source = fitted_worlds.fitted(caller, query["run"]) if "run" in query else None
    given = {key: value for key, value in query.items() if key in Choices.model_fields}
    choices = source.start if source and given.keys() == {"run"} else validated(Choices, given)
    worlds = source.worlds if source else NAMED_WORLDS
    result, origin = _explore(caller, choices, in_turn=choices != Choices())
    words, charts = _words_and_charts(result)
    actions = [html.Button("Copy link", className="button", **parts.data(copy="address"))]
    if caller.is_analyst:
        actions.append(html.Button("Keep as a run", id="world-keep", className="button primary"))
    heading = [
        parts.muted(
            "What if we are wrong? · ", html.A(source.name, href=f"/runs/{choices.run}") if source else _basis(choices)
        ),
        html.H1(words.headline, id="world-headline", className="follows headline-of-page"),
        html.P(words.lead, id="world-lead", className="follows"),
    ]
    answer = [
        parts.notice(source.caution, "caution") if source and source.caution else None,
        html.Section(_promise(words, result), id="world-promise", className="card promise"),
        parts.grid(evidence.chart_card(charts[name], result.findings, origin, name) for name in MAIN_CHARTS),
        fitted_worlds.card(source) if source else None,
        html.Div(id="world-more"),
    ]
    return Page(
        "What if we are wrong?",
        "What if we are wrong?",
        [
            html.Header(
                [html.Div(heading, **parts.aria(live="polite")), html.Div(actions, className="actions")],
                className="page-header steady",
            ),
            html.Div(
                [_controls(choices, worlds, words), html.Div(answer, id="world-answer", className=ANSWERED)],
                className="beside-controls",
            ),
            *PACE.stores(_wanted(choices, worlds, more=False)),
            dcc.Store(id="world-named"),
        ],
    )


def _basis(choices: Choices) -> str:
    return "Generated losses, in our own money" if choices.currency else "An illustration, not one of our own models"


def _wanted(choices: Choices, worlds: Worlds, *, more: bool) -> dict[str, Any]:
    return {"choices": choices.model_dump(), "worlds": worlds, "address": choices.address, "more": more}


def _explore(caller: Caller, choices: Choices, *, in_turn: bool = True) -> tuple[Result, evidence.Origin]:
    params = choices.params()
    result = what_if.explore(caller, Request(study="ersatz", params=params), in_turn=in_turn)
    return result, evidence.Origin("Generated histories", study="ersatz", params=params)


def _words_and_charts(result: Result) -> tuple[Banner, dict[str, Chart]]:
    words, charts = banner(result), {chart.id: chart for chart in result.charts}
    # The bars' own title would repeat the page's headline.
    charts["exceedance"] = charts["exceedance"].model_copy(update={"title": words.comparison, "finding": None})
    return words, charts


def _value(choices: Choices, key: str) -> Any:
    return choices.reference.shape if key == "shape" else getattr(choices, key)


def _options(titles: dict[str, str]) -> list[dict[str, str]]:
    return [{"value": name, "label": title} for name, title in titles.items()]


def _controls(choices: Choices, worlds: Worlds, words: Banner) -> html.Section:
    chips = [
        html.Button(
            world["title"],
            id={"world": name},
            className="chip",
            **parts.sends("world-named", {"name": name}),
            **parts.aria(pressed=str(name == choices.world_among(worlds)).lower()),
        )
        for name, world in worlds.items()
    ]
    sliders = [
        live.slider(
            f"world-{key}",
            f"world-{key}-reads",
            slider.title(choices),
            slider.words(value),
            slider.position(choices, value),
            min=0,
            max=len(slider.stops(choices)) - 1,
        )
        for key, slider in SLIDERS.items()
        for value in [_value(choices, key)]
    ]
    families = _options({name: family.title for name, family in FAMILIES.items()})
    return parts.card(
        "Suppose the world is…",
        html.Div(chips, className="chips"),
        dmc.Select(
            id="world-family", label="Its curve for losses", data=families, value=choices.family, allowDeselect=False
        ),
        dmc.Select(
            id="world-method",
            label="Our fitting method",
            data=_options(choices.methods()),
            value=choices.method_in_use,
            allowDeselect=False,
        ),
        *sliders,
        dmc.Checkbox(id="world-show-more", label="Show the actuary's charts too", checked=False),
        html.P(words.noise, id="world-noise", className="muted follows"),
        className="controls",
    )


def _promise(words: Banner, result: Result) -> list[Any]:
    finding: Finding = lead([finding for finding in result.findings if finding.id.startswith("promise_")])
    uplift = [html.P(words.uplift, className="figure"), html.P(words.uplift_words), parts.status(finding)]
    if finding.open_to_noise:
        uplift.append(parts.muted("Open to simulation noise"))
    return [
        _years(words.promised_in_1000, words.period, "promised", "navy"),
        _years(words.delivered_in_1000, words.period, "delivered", finding.status),
        html.Div(uplift, className="uplift"),
        html.P(words.shortfall, className="strong shortfall") if words.shortfall else None,
    ]


def _years(in_1000: float, period: str, what: str, colour: str) -> html.Div:
    """A thousand dots, with the years that capital runs out picked out. The dots are one tiled background."""
    rows, rest = divmod(round(in_1000), DOTS_ACROSS)
    full, part, across = (
        f"{100 * share:.4g}%" for share in (rows / DOTS_DOWN, (rows + 1) / DOTS_DOWN, rest / DOTS_ACROSS)
    )
    picked = {"clipPath": f"polygon(0 0, 100% 0, 100% {full}, {across} {full}, {across} {part}, 0 {part})"}
    count = wording.figure(in_1000, 2) if in_1000 >= 0.05 else "0"
    caption: list[Any] = [
        html.Span(count, className="figure"),
        f" {period}{'s' * (count != '1')} in 1,000 ",
        html.Span(what, className="muted"),
    ]
    return html.Div([html.P(caption), html.Div(html.Div(style=picked), className="dots")], className=f"years {colour}")


@callback(
    output={
        "wanted": Output(PACE.wanted, "data"),
        "pressed": Output({"world": ALL}, "aria-pressed"),
        "methods": Output("world-method", "data"),
        "values": {key: Output(f"world-{key}", "value") for key in ("family", "method", *SLIDERS)},
        "readings": {key: Output(f"world-{key}-reads", "children") for key in SLIDERS},
    },
    inputs={
        "named": Input("world-named", "data"),
        "more": Input("world-show-more", "checked"),
        "values": {key: Input(f"world-{key}", "value") for key in ("family", "method", *SLIDERS)},
        "wanted": State(PACE.wanted, "data"),
    },
    prevent_initial_call=True,
)
def steer(named: dict[str, str] | None, more: bool, values: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """Move the choices with a control, and the other controls with the choices."""
    turns.take("move")
    before = choices = validated(Choices, wanted["choices"])
    worlds = wanted["worlds"]
    if named and ctx.triggered_id == "world-named":
        choices = choices.in_world(worlds[named["name"]])
    for key, shown in _shown(before).items():
        if key == "family" and values[key] != shown and values[key] in worlds:
            choices = choices.in_world(worlds[values[key]])
        elif values[key] not in (shown, None):
            choices = choices.changed(key, SLIDERS[key].stops(choices)[values[key]] if key in SLIDERS else values[key])
    world = choices.world_among(worlds)
    return {
        "wanted": _wanted(choices, worlds, more=more),
        "pressed": [str(name == world).lower() for name in worlds],
        "methods": _options(choices.methods()) if choices.methods() != before.methods() else no_update,
        # A slider that is being dragged must not be pulled back.
        "values": {key: no_update if shown == values[key] else shown for key, shown in _shown(choices).items()},
        "readings": {key: slider.words(_value(choices, key)) for key, slider in SLIDERS.items()},
    }


def _shown(choices: Choices) -> dict[str, Any]:
    positions = {key: slider.position(choices, _value(choices, key)) for key, slider in SLIDERS.items()}
    return {"family": choices.family, "method": choices.method_in_use} | positions


@callback(
    Output("world-answer", "className"),
    *(Output(f"world-{part}", "children") for part in ("headline", "lead", "noise", "promise", "more")),
    *(
        Output(f"{name}-{part}", prop)
        for name in MAIN_CHARTS
        for part, prop in (("head", "children"), ("plot", "figure"), ("plot", "style"), ("foot", "children"))
    ),
    Input(PACE.asked, "data"),
    running=PACE.running,
    prevent_initial_call=True,
)
def answer_world(asked: dict[str, Any]) -> list[Any]:
    try:
        result, origin = _explore(CALLER.get(), validated(Choices, asked["choices"]))
    except Refusal as refusal:
        return [REFUSED, live.apology(refusal), str(refusal), "", None, *[no_update] * (1 + 4 * len(MAIN_CHARTS))]
    words, charts = _words_and_charts(result)
    others = [chart for chart in result.charts if chart.id not in MAIN_CHARTS and asked["more"]]
    return [
        ANSWERED,
        words.headline,
        words.lead,
        words.noise,
        _promise(words, result),
        parts.grid(evidence.chart_card(chart, result.findings, origin) for chart in others),
        *(part for name in MAIN_CHARTS for part in evidence.chart_parts(charts[name], result.findings, origin)),
    ]


in_browser("rememberInAddress", Input(PACE.asked, "data"))


@callback(Input("world-keep", "n_clicks"), State(PACE.wanted, "data"), prevent_initial_call=True)
def keep_world(_clicks: int, wanted: dict[str, Any]) -> None:
    choices = validated(Choices, wanted["choices"])
    world = wanted["worlds"].get(choices.world_among(wanted["worlds"]), {"title": FAMILIES[choices.family].title})
    name = f"What if: {world['title'].lower()}, {data_words(choices.history, choices.period)}"
    new = runs.NewRun(study="ersatz", params=choices.params(), name=name)
    go(f"/runs/{runs.submit(CALLER.get(), new).id}")
