"""The extract as a study's input. Studies share this one value, so a file read for one serves the others."""

from engine.mortality import extract
from engine.mortality.columns import COLUMNS
from engine.mortality.examples import annuity_extract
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
