"""The copula test's pass marks. They are this product's defaults, not a regulator's."""

from engine.findings import PassMark, Rule

METHOD_IN_USE = Rule(
    id="method_in_use",
    measure="How often the method's joint shock really comes, as a multiple of how often it should",
    template="Green up to {amber:g} times as often as intended, amber up to {red:g} times, and red beyond.",
    marks=(PassMark(name="red", value=1.35, looser="higher"), PassMark(name="amber", value=1.15, looser="higher")),
)
