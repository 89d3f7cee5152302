"""The audit's pass marks, in the order that a board should hear of a failure."""

from typing import Literal

from engine.findings import PassMark, Rule


def _marks(looser: Literal["higher", "lower"], **values: float) -> tuple[PassMark, ...]:
    return tuple(PassMark(name=name, value=value, looser=looser) for name, value in values.items())


SEX_GAP = Rule(
    id="sex_gap",
    measure="Men's death rate as a multiple of women's, age for age",
    template="Red unless men's deaths exceed their share by {least_z:g} standard errors, or if they fall short of it "
    "up to age 75. Amber if the multiple is outside {low:g} to {high:g}. Needs {deaths:g} deaths of each sex.",
    marks=(*_marks("lower", least_z=2, low=1.1), *_marks("higher", high=2.5, deaths=500)),
)
MISSING_DEATHS = Rule(
    id="missing_deaths",
    measure="The death rate before a new year as a share of the rate after it, allowing for age",
    template="Red if it is under {ratio:.0%} at any new year, and far beyond chance (a deviance over {deviance:g}).",
    marks=(*_marks("lower", ratio=0.5), *_marks("higher", deviance=25)),
)
POSTCODE_ON_DEATHS = Rule(
    id="postcode_on_deaths",
    measure="Deaths recorded at one postcode",
    template="Red if a postcode has {deaths:g} deaths or more and at least {share:.0%} of its records are deaths, "
    "while under 80% of the others are.",
    marks=_marks("higher", deaths=20, share=0.95),
)
PENSION_ON_DEATHS = Rule(
    id="pension_on_deaths",
    measure="The share of the dead with a zero or blank pension, less that share among the rest",
    template="With {deaths:g} such deaths or more: amber from {amber:.0%}, red from {red:.0%}.",
    marks=_marks("higher", deaths=20, amber=0.04, red=0.10),
)
DEFAULT_BIRTH_DATES = Rule(
    id="default_birth_dates",
    measure="Records that share a date of birth",
    template="Red if one date has 10 records or more, and over {multiple:g} times as many as the days around it. "
    "Amber if 20 records or more, and over {new_year:.0%} of all, fall on a new year's day.",
    marks=_marks("higher", multiple=10, new_year=0.02),
)
DUPLICATES = Rule(
    id="duplicates",
    measure="Rows that repeat another, or share its date of birth, sex and postcode",
    template="Amber for any exact repeat, or if matches pass {amber:.1%} of rows. Red if together they pass {red:.1%}.",
    marks=_marks("higher", amber=0.005, red=0.02),
)
REJECTED_ROWS = Rule(
    id="rejected_rows",
    measure="The share of rows with any fault",
    template="Amber above {amber:.1%} of rows, red above {red:.1%}.",
    marks=_marks("higher", amber=0, red=0.01),
)
DATE_ORDER = REJECTED_ROWS.model_copy(
    update={"id": "date_order", "measure": "The share of rows with dates out of order"}
)
BULK_TRANSFER = Rule(
    id="bulk_transfer",
    measure="Members who leave alive, or are transferred in, on one day",
    template="Amber if they number {rows:g} or more, and at least {share:.0%} of those in view that day.",
    marks=_marks("higher", rows=50, share=0.05),
)
CHECKS = (
    *(SEX_GAP, MISSING_DEATHS, POSTCODE_ON_DEATHS, PENSION_ON_DEATHS, DEFAULT_BIRTH_DATES),
    *(DUPLICATES, REJECTED_ROWS, DATE_ORDER, BULK_TRANSFER),
)
DATA_QUALITY = Rule(
    id="data_quality", measure="The checks of the data", template="The worst of the checks that could be made."
)
