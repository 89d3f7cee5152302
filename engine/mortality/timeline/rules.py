"""The timeline's pass marks."""

from engine.findings import PassMark, Rule, floors

SHOCK = Rule(
    id="shock",
    measure="Deaths in the worst four weeks, against the seasonal norm",
    template="Red if they are over {red_ratio:g} times the norm and {red:g} standard deviations above it. "
    "Amber if over {amber_ratio:g} times and {amber:g} standard deviations.",
    marks=tuple(
        PassMark(name=name, value=value, looser="higher")
        for name, value in {"red": 4.5, "red_ratio": 1.3, "amber": 4, "amber_ratio": 1.15}.items()
    ),
)
REPORTING_DELAY = Rule(
    id="reporting_delay",
    measure="The share of deaths reported within three months",
    template="Amber under {amber:.0%}, red under {red:.0%}.",
    marks=floors(amber=0.9, red=0.5),
)
NOWCAST_CHECK = Rule(
    id="nowcast_check",
    measure="Deaths estimated for the last six months, against those in a later extract",
    template="Green within {share:.0%} or {errors:g} standard errors. Otherwise amber if the estimate is closer than "
    "the deaths first reported, and red if it is not.",
    marks=(PassMark(name="share", value=0.1, looser="higher"), PassMark(name="errors", value=3, looser="higher")),
)
RULES = (SHOCK, REPORTING_DELAY, NOWCAST_CHECK)
# An estimate from a smaller share of the deaths than this is greyed out, and never judged.
LEAST_REPORTED = 0.25
