"""The reserve study, declared."""

from collections import Counter

from engine.errors import Choice
from engine.reserving.method_params import METHOD_TABLES
from engine.reserving.reading.file import TRIANGLE, options
from engine.reserving.reserve.charts import describe
from engine.reserving.reserve.findings import judge
from engine.reserving.reserve.params import ReserveParams
from engine.reserving.reserve.rules import RULES, SPREAD
from engine.reserving.reserve.tables import compute
from engine.reserving.reserve.work import prepare, seconds
from engine.study import Live, Study, Tables, TableSpec


def _trend(tables: Tables) -> float | None:
    rates = tables["parameters"].filter(method="separation", name="inflation")["value"]
    return rates[0] if len(rates) else None


def more_live(tables: Tables) -> list[Live]:
    controls = []
    if not tables["reading"]["tail_is_fitted"][0]:
        controls.append(Live("tail", 1, 1.5, step=0.005, resolved=lambda _tables: 1.0, finding="reserve_range"))
    if "bornhuetter_ferguson" in tables["summary"]["method"]:
        controls.append(Live("loss_ratio", 0.2, 1.5, step=0.01, percent=True, finding=SPREAD.id))
    if "separation" in tables["summary"]["method"]:
        controls.append(Live("inflation", -0.05, 0.2, step=0.005, percent=True, resolved=_trend, finding=SPREAD.id))
    if "origins" in tables:
        latest = tables["origins"].select("origin", "latest_lag").rows()
        links = [(origin, lag) for origin, latest_lag in latest for lag in range(1, latest_lag)]
        pairs = Counter(lag for _, lag in links)
        choices = tuple(
            Choice(value={"origin": origin, "development": lag}, label=f"{origin}, lag {lag} to {lag + 1}")
            for origin, lag in links
            if pairs[lag] > 1
        )
        controls.append(Live("exclude", choices=choices, finding="reserve_range"))
    return controls


STUDY = Study(
    name="reserve",
    title="Claims reserve",
    question="How much should we hold for claims, and how wrong could that be?",
    summary="Estimates the reserve from a triangle by several methods, with their ranges, and tests whether every "
    "origin develops alike, as the chain ladder assumes.",
    params=ReserveParams,
    money_in="triangle",
    inputs=(TRIANGLE,),
    prepare=prepare,
    compute=compute,
    judge=judge,
    describe=describe,
    seconds=seconds,
    tables={
        "summary": TableSpec("The reserve by method", simulated=("simulation_error", "note")),
        "booked": TableSpec("Where the booked reserve sits"),
        "reserves": TableSpec("The reserve by origin", simulated=("se",)),
        "distribution": TableSpec("Percentiles of the reserve"),
        "triangle": TableSpec("The triangle as read"),
        "projection": TableSpec("The chain ladder's projection, before any tail"),
        "origins": TableSpec("How far each origin has developed"),
        "factors": TableSpec("Development factors"),
        "link_ratios": TableSpec("Link ratios"),
        "parameters": TableSpec("Each method's parameters", simulated=("value", "se")),
        "residuals": TableSpec("Residuals from the chain ladder's pattern"),
        "residual_summary": TableSpec("Actual and fitted by origin, lag and calendar period"),
        "tests": TableSpec("Tests of the chain ladder's assumptions"),
        "reading": TableSpec("How the triangle was read, and the tail that it points to"),
        **METHOD_TABLES,
    },
    rules=RULES,
    live=(Live("methods"),),
    more_live=more_live,
    options=options,
)
