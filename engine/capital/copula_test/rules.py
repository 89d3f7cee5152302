"""The copula test's pass marks. They are this product's defaults, not a regulator's."""

from engine.findings import Rule, ceilings

METHOD_IN_USE = Rule(
    id="method_in_use",
    measure="How often the method's joint shock really comes, as a multiple of how often it should",
    template="Green up to {amber:g} times as often as intended, amber up to {red:g} times, and red beyond.",
    marks=ceilings(amber=1.15, red=1.35),
)
