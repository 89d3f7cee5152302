"""Pass marks shared by the studies of fitting methods. They are this product's own choices."""

from engine.findings import PassMark, Rule, ceilings

PROMISE = Rule(
    id="promise",
    measure="How often the estimate is beaten, as a multiple of how often it promises to be",
    template="Green if the estimate is beaten at most {amber:g} times as often as promised, "
    "amber up to {red:g} times, and red beyond.",
    marks=ceilings(amber=1.2, red=2),
)

BIAS = Rule(
    id="bias",
    measure="The error in the fitted average loss, as a share of the true average "
    "(or of the standard deviation, where losses can be negative)",
    template="Green if the fitted average loss is out by at most {amber:.1%}, amber up to {red:.1%}, and red beyond.",
    marks=ceilings(amber=0.02, red=0.1),
)

# For exponential losses, these marks are about as strict as those for the promise.
SHORTFALL = Rule(
    id="shortfall",
    measure="The sum still needed on top of the fitted expected shortfall, as a share of the true one's margin over "
    "the average loss",
    template="Green if the sum still needed is at most {amber:.1%} of the true margin over the average loss, "
    "amber up to {red:.1%}, and red beyond.",
    marks=ceilings(amber=0.05, red=0.15),
)


REVERSION = Rule(
    id="reversion",
    measure="How far the test for mean reversion falls short of the score that only 1 random walk in 20 reaches",
    template="Green if the evidence of mean reversion is stronger than 19 in 20 random walks of the same length "
    "would show by chance, allowing {amber:g} on the test's score, and amber otherwise.",
    marks=(PassMark(name="amber", value=0, looser="higher"),),
)
