"""The capital study's pass marks. They are this product's defaults, not a regulator's."""

from engine.findings import PassMark, Rule

COPULA_SENSITIVITY = Rule(
    id="copula_sensitivity",
    measure="The largest change in the SCR under another way of joining the risks, independence aside",
    template="Green up to {amber:.1%}, amber up to {red:.1%}, and red beyond.",
    marks=(PassMark(name="amber", value=0.05, looser="higher"), PassMark(name="red", value=0.2, looser="higher")),
)
MATRIX_GAP = Rule(
    id="matrix_gap",
    measure="The gap between the correlation formula's capital and the simulated SCR",
    template="Green within {amber:.1%} either way. Red if the formula holds over {red:.1%} less. Otherwise amber.",
    marks=(PassMark(name="amber", value=0.05, looser="higher"), PassMark(name="red", value=0.1, looser="higher")),
)
SIMULATION_ERROR = Rule(
    id="simulation_error",
    measure="Half the width of the SCR's 95% range from simulation, as a share of the SCR",
    template="Green up to {amber:.1%}, amber up to {red:.1%}, and red beyond.",
    marks=(PassMark(name="amber", value=0.01, looser="higher"), PassMark(name="red", value=0.03, looser="higher")),
)
