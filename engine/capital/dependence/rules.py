"""The dependence study's pass marks. They are this product's defaults, not a regulator's."""

from engine.findings import PassMark, Rule, ceilings, floors

TAIL_FIT = Rule(
    id="tail_fit",
    measure="The chance that the model would give as many joint bad periods as history did",
    template="Red if it is under {red:.1%}. Amber under {amber:.1%}, or if each risk has fewer than {least_count:g} "
    "bad periods to go on. Otherwise green.",
    marks=(
        *floors(amber=0.05, red=0.01),
        PassMark(name="least_count", value=10, looser="lower"),
    ),
)
COPULA_CHOICE = Rule(
    id="copula_choice",
    measure="How much better a t copula fits than a Gaussian: twice the gain in log-likelihood",
    template="Amber above {amber:g} and red above {red:g}. Chance alone passes 2.71 once in 20, and 5.41 once in 100.",
    marks=ceilings(amber=2.71, red=5.41),
)
DIRECTION = Rule(
    id="direction",
    measure="The sign of the correlation, once both risks are set so that higher is worse",
    template="Amber if history's is clearly negative, or clearly positive while the model's is negative.",
)
MATRIX_VALID = Rule(
    id="matrix_valid",
    measure="The largest change needed to make the correlations consistent",
    template="Green if they are consistent as they stand. Red if one must move by more than {red:g}, otherwise amber.",
    marks=(PassMark(name="red", value=0.05, looser="higher"),),
)
ALL_PAIRS = Rule(
    id="all_pairs",
    measure="The chance of any pair's joint bad periods being so common, allowing for the number of pairs",
    template="Red if it is under {red:.1%}, and amber under {amber:.1%}. Otherwise green.",
    marks=floors(amber=0.05, red=0.01),
)
RULES = (TAIL_FIT, COPULA_CHOICE, ALL_PAIRS, DIRECTION, MATRIX_VALID)
