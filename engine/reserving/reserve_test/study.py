"""The reserving test, declared."""

from engine.reserving.reading.file import options
from engine.reserving.reading.squares import SQUARES
from engine.reserving.reserve_test.charts import describe
from engine.reserving.reserve_test.findings import judge
from engine.reserving.reserve_test.params import ReserveTestParams
from engine.reserving.reserve_test.plan import prepare, seconds
from engine.reserving.reserve_test.rules import RULES
from engine.reserving.reserve_test.tables import compute
from engine.reserving.reserve_test.words import world_of
from engine.study import Live, Study, Tables, TableSpec

# Which fits fail depends on the squares drawn.
FITTED = ("squares", "failed", "ks_critical")


def _world_controls(tables: Tables) -> list[Live]:
    """Real squares have no world to change."""
    world = world_of(tables)
    if world["source"] == "real":
        return []
    # Each slider shows only where it is in force, so its reading holds in whichever world is chosen.
    controls = [Live("reference"), Live("strength", -0.2, 0.5, 0.01, percent=True)]
    if not world.get("strength_is_given"):
        controls.append(Live("severity", -1, 3, 0.1, percent=True, resolved=lambda _tables: 1.0))
    return controls


STUDY = Study(
    name="reserve-test",
    title="Reserving method test",
    question="Would our reserving method be right on average, and would its 1 in 200 be 1 in 200?",
    summary="Hides the future of many completed squares, generated or real, runs each method on the rest, and "
    "compares its estimate and range with what came to pass.",
    params=ReserveTestParams,
    prepare=prepare,
    compute=compute,
    judge=judge,
    describe=describe,
    seconds=seconds,
    tables={
        "summary": TableSpec("Each method's bias, error and calibration", simulated=FITTED),
        "exceedance": TableSpec("How often each level was passed", simulated=("squares", "count", "p_value")),
        "pp": TableSpec("The outcomes' percentiles, in order", simulated=("*",)),
        "squares": TableSpec("Square by square", simulated=("estimate", "se", "outcome", "percentile")),
        "ranges": TableSpec("Outcomes in each end's tenth of the range, and failed fits", simulated=("low", "high")),
        "detail": TableSpec("Claim detail against the chain ladder", simulated=("rmsep", "chain_ladder_rmsep")),
        "world": TableSpec("What the methods were tested on"),
    },
    rules=RULES,
    money_in="squares",
    inputs=(SQUARES,),
    live=(Live("methods"), Live("lognormal_on")),
    more_live=_world_controls,
    options=options,
)
