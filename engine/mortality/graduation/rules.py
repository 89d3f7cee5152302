"""The pass marks of a mortality basis. All are this product's own."""

from engine.findings import PassMark, Rule, floors

FACTOR_CREDIBILITY = Rule(
    id="factor_credibility",
    measure="The largest multiple between the death rates of two levels of a factor, each with 20 deaths",
    template="Red above {red:g} times, or if at least {share:.0%} of a level's records are deaths while under 80% of "
    "the others are. Amber above {amber:g} times, or if men clearly outlive women.",
    marks=(
        PassMark(name="amber", value=2.5, looser="higher"),
        PassMark(name="red", value=5, looser="higher"),
        PassMark(name="share", value=0.95, looser="higher"),
    ),
)
FIT = Rule(
    id="fit",
    measure="How often chance alone would leave deaths this far from the law, age by age",
    template="Amber below {amber:.1%}, red below {red:.1%}, or if the law cannot be fitted.",
    marks=floors(amber=0.05, red=0.001),
)
ACTUAL_EXPECTED = Rule(
    id="actual_expected",
    measure="Actual deaths as a share of those that the table expects",
    template="Amber if it is more than {errors:g} standard errors from 100%. Red if it is also {red:.0%} away.",
    marks=(PassMark(name="errors", value=1.96, looser="higher"), PassMark(name="red", value=0.1, looser="higher")),
)
