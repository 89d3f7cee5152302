"""The extract as a study's input. Studies share this one value, so a file read for one serves the others."""

from dataclasses import replace
from datetime import date

from engine.mortality import extract
from engine.mortality.columns import COLUMNS
from engine.mortality.examples import annuity_extract, eventful_extract
from engine.study import Input

EXTRACT = Input(
    role="extract",
    title="Pension or annuity extract",
    help="One row for each pension, with an id, date of birth, sex, start date, and a status with an end date. "
    "Or one row for each spell in view, with the ages at entry and exit and whether it ended in death.",
    columns=COLUMNS,
    load=extract.load,
    suits=extract.suits,
    example=annuity_extract,
)
EARLIER = replace(
    EXTRACT,
    role="earlier",
    title="An earlier extract",
    help="The same portfolio a year or so before: the deaths that it lacks show how late they are reported. "
    "Its example goes with the later extract's, as the main file.",
    example=lambda: eventful_extract(taken_on=date(2024, 12, 31)),
    required=False,
)
LATER = replace(
    EXTRACT,
    role="later",
    title="A later extract",
    help="The same portfolio a year or so on, to check the estimate of unreported deaths. "
    "Its example goes with the earlier extract's, as the main file.",
    example=lambda: eventful_extract(taken_on=date(2025, 12, 31)),
    required=False,
)
