"""From a frame to what the mortality models are fitted to."""

from engine.mortality import extract, factors
from engine.mortality.columns import COLUMNS
from engine.mortality.experience import experience
from engine.mortality.params import ExtractParams
from engine.reading.spec import Limits, Reading
from engine.reading.table import open_table
from tests.engine.mortality.extracts import TODAY


def examined(frame, **settings):
    params = ExtractParams(**{"extract_date": TODAY} | settings)
    return experience(extract.load(open_table(frame, COLUMNS, Reading(), Limits())), params), params


def designed(frame, names, start_age=60, **settings):
    seen, params = examined(frame, **settings)
    return seen, factors.design(seen, params, names, start_age)
