"""The timeline of a million lives already read: 35 years with seasons, a shock and late reports."""

from datetime import date, timedelta
from itertools import count

import engine
from engine.mortality.examples import eventful_extract
from tests.benchmarks.timing import Comparison, best_time

STUDY, LIVES = "mortality-timeline", 1_000_000
DATES = {"extract_date": date(2024, 12, 31), "later_extract_date": date(2025, 12, 31)}


def comparisons():
    files = {"extract": DATES["extract_date"], "later": DATES["later_extract_date"]}
    data = engine.read(STUDY, {role: eventful_extract(LIVES, taken_on=day, seed=7) for role, day in files.items()})
    # Each run has a start of its own, so that nothing is answered from memory.
    starts = (date(1991, 1, 1) + timedelta(days) for days in count())
    widths, knots = count(31, 2), count(5)

    def seconds(given, **params):
        return best_time(
            lambda: engine.run(STUDY, given, **DATES, **{key: next(new) for key, new in params.items()}), 3
        )

    yield Comparison("timeline: 1M lives already read", seconds(data["extract"], study_start=starts), 2)
    yield Comparison("timeline: with a later extract", seconds(data, study_start=starts), 2)
    yield Comparison("timeline: a new bandwidth", seconds(data, bandwidth_days=widths), 1)
    yield Comparison("timeline: new knots", seconds(data, knots_per_year=knots), 2)
