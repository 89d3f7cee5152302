"""The study's pass marks. They are this product's own choices."""

from engine.findings import PassMark, Rule, Status, ceilings, floors

SPREAD = Rule(
    id="method_spread",
    measure="The highest method's estimate as a multiple of the lowest",
    template="Green if the highest estimate is at most {amber:g} times the lowest, amber up to {red:g} times, "
    "and red beyond.",
    marks=ceilings(amber=1.1, red=1.3),
)
SHORT_HISTORY = Rule(
    id="short_history",
    measure="How many losses beyond the estimate a history of this length can expect to hold",
    template="Green if the history is long enough to expect at least {amber:g} such losses, amber for at least "
    "{red:g}, and red for fewer.",
    marks=floors(amber=5, red=1),
)
FIT = Rule(
    id="fit",
    measure="The chance that data truly from the curve would fit it this badly",
    template="Green if chance alone would give so poor a fit at least {amber:.1%} of the time, amber if more than "
    "{red:.1%}, and otherwise red.",
    marks=floors(amber=0.05, red=0.01),
)
TAIL = Rule(
    id="tail_interval",
    measure="The top of the estimate's 95% interval as a multiple of the bottom",
    template="Green if the top of the range is at most {amber:g} times the bottom, amber up to {red:g} times, "
    "and red beyond, or if the tail is too heavy to fit.",
    marks=ceilings(amber=1.25, red=2),
)
START_DATE = Rule(
    id="start_date",
    measure="The highest estimate over start dates as a multiple of the lowest, for the method that moves most",
    template="Green if no method's highest estimate is over {amber:g} times its lowest, amber up to {red:g} times, "
    "and red beyond.",
    marks=ceilings(amber=1.1, red=1.3),
)
BACKTEST = Rule(
    id="backtest",
    measure="The chance that a sound model would have no more breaches than this",
    template="Green if there is no breach, or a sound model would have this many or fewer under {amber:.2%} of the "
    "time; amber under {red:.2%}; otherwise red. A green turns amber if breaches bunch as chance would under "
    "{clustered:.1%} of the time, and is not graded if a model that fails three times too often would look as clean "
    "over {weak:.1%} of the time.",
    marks=(
        *ceilings(amber=0.95, red=0.9999),
        PassMark(name="clustered", value=0.01, looser="lower"),
        PassMark(name="weak", value=0.2, looser="higher"),
    ),
)
RULES = (SPREAD, SHORT_HISTORY, FIT, TAIL, START_DATE, BACKTEST)


def grade_fit(rule: Rule, p_value: float) -> Status:
    """The red mark itself fails, since 99 trials can give no less than 1%."""
    return "red" if p_value <= rule["red"] else rule.grade(p_value)


def zone(rule: Rule, exceptions: int, chance_no_more: float) -> Status:
    """The traffic light of a count of breaches."""
    if exceptions == 0:
        return "green"
    return "red" if chance_no_more >= rule["red"] else "amber" if chance_no_more >= rule["amber"] else "green"
