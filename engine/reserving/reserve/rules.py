"""The reserve study's pass marks."""

from engine.findings import Rule, ceilings, floors

BY_CHANCE = floors(amber=0.05, red=0.01)

BOOKED = Rule(
    id="booked_reserve",
    measure="How far the booked reserve falls short of the estimate of the method in use",
    template="Amber if it is over {amber:.1%} short, or above even the 1 in 200 outcome; red if over {red:.1%} short.",
    marks=ceilings(amber=0.02, red=0.05),
)
SPREAD = Rule(
    id="method_spread",
    measure="The highest reserve less the lowest, as a share of the middle one",
    template="Amber if the methods differ by over {amber:.1%}, and red if by over {red:.1%}.",
    marks=ceilings(amber=0.10, red=0.25),
)
CALENDAR = Rule(
    id="calendar_effect",
    measure="How often chance alone would make calendar periods differ this much",
    template="Amber if either test puts that chance below {amber:.1%}, and red if the main one is below {red:.1%}.",
    marks=BY_CHANCE,
)
SETTLEMENT = Rule(
    id="settlement_rate",
    measure="How often chance alone would show this much change in the speed of settlement",
    template="Amber if that chance is below {amber:.1%}, and red if it is below {red:.1%}.",
    marks=BY_CHANCE,
)
TAIL = Rule(
    id="tail_factor",
    measure="Growth after the last lag that the trend points to and nothing is held for, as a share of the reserve",
    template="Amber above {amber:.1%} of the reserve, and red above {red:.1%}.",
    marks=ceilings(amber=0.02, red=0.05),
)
DATA = Rule(
    id="data",
    measure="Whether the triangle is whole and every method could use it",
    template="Red if nothing is held for a young origin. Amber if a past cell is blank, a method could not be fitted "
    "or a factor had to be set to 1.",
)
RULES = (BOOKED, SPREAD, CALENDAR, SETTLEMENT, TAIL, DATA)
