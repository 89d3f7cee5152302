"""The proxy study's pass marks. They are this product's defaults, not a regulator's."""

from engine.findings import PassMark, Rule, floors

CHANCE = PassMark(name="significance", value=0.01, looser="lower")
MATERIALITY = PassMark(name="limit", value=0.02, looser="higher", param="materiality")
ORIGIN_MATERIALITY = PassMark(name="limit", value=0.01, looser="higher", param="origin_materiality")
TOLERANCE_LIMIT = PassMark(name="tolerance", value=0.05, looser="higher", param="tolerance")
COVERAGE = PassMark(name="coverage", value=0.95, looser="lower", param="coverage")


def _graded(rule_id: str, measure: str, limit: PassMark) -> Rule:
    template = (
        "Green if its whole 95% range is within {limit:.2%} of the SCR. Red if it is beyond that limit, and chance "
        "alone would give as much less than {significance:.1%} of the time. Otherwise amber."
    )
    return Rule(id=rule_id, measure=measure, template=template, marks=(limit, CHANCE))


def _added(rule_id: str, measure: str, limit: PassMark) -> Rule:
    template = (
        "Green if the whole 95% range of each is below {limit:.2%} of the SCR. Red if one is above that limit, and "
        "chance alone would give as much less than {significance:.1%} of the time. Otherwise amber."
    )
    return Rule(id=rule_id, measure=measure, template=template, marks=(limit, CHANCE))


def _refined(rule_id: str, where: str, limit: PassMark) -> Rule:
    template = (
        "On scenarios kept back: green if the error's whole 95% range is within {limit:.2%} of the SCR, and at least "
        "{coverage:.1%} of scenarios are within {tolerance:.2%}. Red if either fails by the marks for the unrefined "
        "proxy, with chance ruled out at {significance:.1%}. Otherwise amber."
    )
    marks = (limit, COVERAGE, TOLERANCE_LIMIT, CHANCE)
    return Rule(id=rule_id, measure=f"The refined proxy's error {where}", template=template, marks=marks)


SCR_ERROR = Rule(
    id="scr_error",
    measure="The error in the SCR",
    template="Green if its whole 95% range is within {limit:.2%} of the SCR, red if wholly outside, otherwise amber.",
    marks=(MATERIALITY,),
)
CAPITAL_FIT = _graded("capital_fit", "The average error near the 1-in-200 loss", MATERIALITY)
ORIGIN_FIT = _graded("origin_fit", "The average error in everyday movements", ORIGIN_MATERIALITY)
BIAS = _graded("bias", "The average error over all scenarios", MATERIALITY)
TREND = _graded("trend", "The change in the error between no loss and a 1-in-200 loss", MATERIALITY)
TOLERANCE = Rule(
    id="tolerance",
    measure="The share of scenarios within tolerance",
    template="Green if at least {coverage:.1%} are within {tolerance:.2%} of the SCR. Red if a proxy that met this "
    "would miss so often less than {significance:.1%} of the time, unless the full model's noise explains it. "
    "Otherwise amber.",
    marks=(COVERAGE, TOLERANCE_LIMIT, CHANCE),
)
OUTLIERS = Rule(
    id="outliers",
    measure="Scenarios outside tolerance whose error is far from all the others",
    template="Amber if there is any. Red if a loss near or beyond the SCR is understated by over {multiple:g} times "
    "the tolerance of {tolerance:.2%} of the SCR.",
    marks=(PassMark(name="multiple", value=2, looser="higher"), TOLERANCE_LIMIT),
)
RANKING = Rule(
    id="ranking",
    measure="The rank correlation of the two models' losses",
    template="Green from {amber:.1%}, or if the typical error is within {limit:.2%} of the SCR. Otherwise amber from "
    "{red:.1%}, and red below.",
    marks=(
        *floors(amber=0.99, red=0.95),
        MATERIALITY,
    ),
)
ERROR_DRIVER = Rule(
    id="error_driver",
    measure="The share of the error explained by one risk factor, or by two moving together",
    template="Amber if one explains {share:.0%} or more, is worth over {limit:.2%} of the SCR, and would arise by "
    "chance less than {significance:.1%} of the time among all those tried. Otherwise green.",
    marks=(PassMark(name="share", value=0.1, looser="higher"), ORIGIN_MATERIALITY, CHANCE),
)
NOISE = Rule(
    id="noise",
    measure="The typical error, net of the full model's own noise",
    template="Green within {limit:.2%} of the SCR. Beyond it, red if noise alone would give such gaps less than "
    "{significance:.1%} of the time, otherwise amber.",
    marks=(MATERIALITY, CHANCE),
)
ENOUGH_SCENARIOS = Rule(
    id="enough_scenarios",
    measure="The number of scenarios tested",
    template="Red if too few for the worst error seen to bound {coverage:.1%} of all scenarios. Green if also enough "
    "to vouch for the share within tolerance, and to see a bias of {limit:.2%} of the SCR. Otherwise amber.",
    marks=(COVERAGE, MATERIALITY),
)
OVERFIT = _added("overfit", "The growth in the typical error from calibration, overall and near the SCR", MATERIALITY)
OVERLAP = Rule(
    id="overlap",
    measure="The share of test scenarios that are also calibration scenarios",
    template="Red above {red:.1%}, otherwise green.",
    marks=(PassMark(name="red", value=0.05, looser="higher"),),
)
ROLL_CAPITAL = _added("roll_capital", "What the roll added to the SCR's error and the typical one near it", MATERIALITY)
ROLL_ORIGIN = _added("roll_origin", "What the roll added to the average and typical everyday error", ORIGIN_MATERIALITY)
REFINED_CAPITAL = _refined("refined_capital", "in the SCR and near it", MATERIALITY)
REFINED_ORIGIN = _refined("refined_origin", "in everyday movements", ORIGIN_MATERIALITY)
REFINED_OVERALL = _refined("refined_overall", "over all scenarios", MATERIALITY)
REFINEMENT_SPENT = Rule(
    id="refinement_spent",
    measure="The number of scenarios left to judge the refined proxy",
    template="Amber if too few for the worst error seen to bound {coverage:.1%} of all scenarios.",
    marks=(COVERAGE,),
)
RULES = (
    SCR_ERROR,
    CAPITAL_FIT,
    ORIGIN_FIT,
    BIAS,
    TREND,
    TOLERANCE,
    OUTLIERS,
    RANKING,
    ERROR_DRIVER,
    NOISE,
    ENOUGH_SCENARIOS,
    OVERFIT,
    OVERLAP,
    ROLL_CAPITAL,
    ROLL_ORIGIN,
    REFINED_CAPITAL,
    REFINED_ORIGIN,
    REFINED_OVERALL,
    REFINEMENT_SPENT,
)
