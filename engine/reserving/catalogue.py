"""The reserving methods by name. Each is a `METHOD` in a file of its own, imported when it is asked for."""

from importlib import import_module
from typing import Literal

from engine.reserving.method import Method

MethodName = Literal[
    "chain_ladder",
    "mack",
    "odp",
    "bootstrap",
    "cape_cod",
    "bornhuetter_ferguson",
    "separation",
    "glm",
    "lasso",
    "adaptive",
    "csr",
    "ccl",
    "ppcf",
    "granular",
    "neural",
]
TITLES: dict[MethodName, str] = {
    "chain_ladder": "Chain ladder",
    "mack": "Mack",
    "odp": "Over-dispersed Poisson",
    "bootstrap": "Bootstrap",
    "cape_cod": "Cape Cod",
    "bornhuetter_ferguson": "Bornhuetter-Ferguson",
    "separation": "Separation",
    "glm": "Tweedie GLM",
    "lasso": "Lasso",
    "adaptive": "Adaptive GLM",
    "csr": "Changing settlement rate",
    "ccl": "Correlated chain ladder",
    "ppcf": "Payments per claim finalised",
    "granular": "Claim by claim",
    "neural": "Neural network",
}
IN_A_SENTENCE: dict[MethodName, str] = {
    "chain_ladder": "the chain ladder",
    "mack": "Mack's method",
    "odp": "the over-dispersed Poisson model",
    "bootstrap": "the bootstrap",
    "cape_cod": "the Cape Cod method",
    "bornhuetter_ferguson": "the Bornhuetter-Ferguson method",
    "separation": "the separation method",
    "glm": "the Tweedie GLM",
    "lasso": "the lasso",
    "adaptive": "the adaptive GLM",
    "csr": "the changing settlement rate model",
    "ccl": "the correlated chain ladder",
    "ppcf": "the payments-per-claim model",
    "granular": "the claim-by-claim model",
    "neural": "the neural network",
}


def find(name: MethodName) -> Method:
    method: Method = import_module(f"engine.reserving.methods.{name}").METHOD
    return method
