"""The world of a test, as it is named in a sentence."""

from typing import Any

from engine import wording
from engine.reserving.triangle import PERIODS
from engine.study import Tables


def world_of(tables: Tables) -> dict[str, Any]:
    return tables["world"].row(0, named=True)


def setting(tables: Tables) -> str:
    """Where the test took place, to open a sentence: "when claims settle 3% faster each year"."""
    world = world_of(tables)
    if world["source"] == "real":
        return "on real claims" if world["basis"] == "unknown" else f"on real {world['basis']} claims"
    strength, period = world["strength"], PERIODS[world["periods_a_year"]]
    if not strength:
        return f"when every {period} develops alike"
    size, rises = wording.percent(abs(strength)), strength > 0
    if world["reference"] == "inflation":
        return f"when claim costs start to {'rise' if rises else 'fall'} by {size} a {period}"
    if world["reference"] == "legislative":
        return f"when a new law {'cuts' if rises else 'raises'} later payments by {size}"
    return f"when claims settle {size} {'faster' if rises else 'slower'} each {period}"
