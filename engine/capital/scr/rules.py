"""The capital study's pass marks. They are this product's defaults, not a regulator's."""

from engine.findings import Rule, ceilings

COPULA_SENSITIVITY = Rule(
    id="copula_sensitivity",
    measure="The largest change in the SCR under another way of joining the risks, independence aside",
    template="Green up to {amber:.1%}, amber up to {red:.1%}, and red beyond.",
    marks=ceilings(amber=0.05, red=0.2),
)
MATRIX_GAP = Rule(
    id="matrix_gap",
    measure="The gap between the correlation formula's capital and the simulated SCR",
    template="Green within {amber:.1%} either way. Red if the formula holds over {red:.1%} less. Otherwise amber.",
    marks=ceilings(amber=0.05, red=0.1),
)
SIMULATION_ERROR = Rule(
    id="simulation_error",
    measure="Half the width of the SCR's 95% range from simulation, as a share of the SCR",
    template="Green up to {amber:.1%}, amber up to {red:.1%}, and red beyond.",
    marks=ceilings(amber=0.01, red=0.03),
)
PROXY_ERROR = Rule(
    id="proxy_error",
    measure="The full model's results for every scenario that could set the SCR",
    template="Red if the proxy misses any of them by more than the stated bound. Otherwise amber if some have not "
    "been run, and green if all have.",
)
EXTRAPOLATION = Rule(
    id="extrapolation",
    measure="Scenarios near the SCR that lie outside the range of the calibration runs",
    template="Amber if there is any, since a polynomial can run wild where it was not fitted.",
)
RULES = (COPULA_SENSITIVITY, PROXY_ERROR, MATRIX_GAP, SIMULATION_ERROR, EXTRAPOLATION)
