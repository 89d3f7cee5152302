"""Pass marks shared by the studies of fitting methods. They are this product's own choices."""

from engine.findings import PassMark, Rule

PROMISE = Rule(
    id="promise",
    measure="How often the estimate is beaten, as a multiple of how often it promises to be",
    template="Green if the estimate is beaten at most {amber:g} times as often as promised, "
    "amber up to {red:g} times, and red beyond.",
    marks=(PassMark(name="amber", value=1.2, looser="higher"), PassMark(name="red", value=2, looser="higher")),
)

BIAS = Rule(
    id="bias",
    measure="The error in the fitted average loss, as a share of the true average "
    "(or of the standard deviation, where losses can be negative)",
    template="Green if the fitted average loss is out by at most {amber:.1%}, amber up to {red:.1%}, and red beyond.",
    marks=(PassMark(name="amber", value=0.02, looser="higher"), PassMark(name="red", value=0.1, looser="higher")),
)
