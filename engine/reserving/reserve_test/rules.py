"""The reserving test's pass marks."""

from engine.findings import PassMark, Rule, ceilings, floors

BIAS = Rule(
    id="bias",
    measure="Average error in the reserve",
    template="Red if the reserve is out by over {red:.1%} on average and amber if by over {amber:.1%}, where chance "
    "cannot explain it.",
    marks=ceilings(amber=0.02, red=0.05),
)
TAIL = Rule(
    id="tail",
    measure="How often the 1-in-200 level is passed",
    template="Amber if a true 1 in 200 would be passed this often with a chance under {amber:.1%}. Red if that chance "
    "is under {red:.1%} and at least {rate:.1%} of outcomes pass it.",
    marks=(
        *floors(amber=0.05, red=0.01),
        PassMark(name="rate", value=0.01, looser="higher"),
    ),
)
CALIBRATION = Rule(
    id="calibration",
    measure="Largest gap between stated and found chances",
    template="Amber if the gap is more than chance gives 1 time in 20. Red if it is over {red:.1%} and more than "
    "chance gives 1 time in 100.",
    marks=(PassMark(name="red", value=0.10, looser="higher"),),
)
RULES = (BIAS, TAIL, CALIBRATION)
