"""Worlds and methods, as they are named in a sentence."""

from typing import Any

from engine import wording
from engine.reserving.catalogue import MethodName
from engine.study import Tables

METHODS: dict[MethodName, str] = {
    "chain_ladder": "the chain ladder",
    "mack": "Mack's method",
    "odp": "the over-dispersed Poisson model",
    "bootstrap": "the bootstrap",
    "cape_cod": "the Cape Cod method",
    "bornhuetter_ferguson": "Bornhuetter-Ferguson",
    "separation": "the separation method",
    "glm": "the Tweedie GLM",
    "lasso": "the lasso",
    "adaptive": "the adaptive GLM",
    "csr": "the changing settlement rate model",
    "ccl": "the correlated chain ladder",
    "ppcf": "the count-based model",
    "granular": "the claim-by-claim model",
    "neural": "the neural network",
}


def world_of(tables: Tables) -> dict[str, Any]:
    return tables["world"].row(0, named=True)


def setting(tables: Tables) -> str:
    """Where the test took place, to open a sentence: "when claims settle 3% faster each year"."""
    world = world_of(tables)
    if world["source"] == "real":
        return "on real run-offs" if world["basis"] == "unknown" else f"on real {world['basis']} claims"
    strength, period = world["strength"], "year" if world["periods_a_year"] == 1 else "quarter"
    if not strength:
        return f"when every {period} develops alike"
    size, rises = wording.percent(abs(strength)), strength > 0
    if world["reference"] == "inflation":
        return f"when claims inflation {'jumps' if rises else 'drops'} by {size} a {period}"
    if world["reference"] == "legislative":
        return f"when a new law {'cuts' if rises else 'raises'} later payments by {size}"
    return f"when claims settle {size} {'faster' if rises else 'slower'} each {period}"
