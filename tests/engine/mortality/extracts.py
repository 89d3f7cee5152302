"""Small extracts for the mortality tests."""

import polars as pl
import pytest

import engine

TODAY = "2025-12-31"
HEADER = ("id", "date_of_birth", "sex", "commencement_date", "end_date", "status", "pension")
# One sound death, so that a file of awkward rows still has something to study.
A_DEATH = "Z,1930-01-01,F,1995-01-01,2025-11-30,dead,1"


def dated(*rows, header=HEADER):
    return pl.DataFrame(
        [[cell or None for cell in row.split(",")] for row in rows], dict.fromkeys(header, pl.String), orient="row"
    )


def run(extract, **params):
    return engine.run("survival", extract, **{"extract_date": TODAY} | params)


def pooled(extract, **params):
    return run(extract, **{"group_by": [], "start_age": 60, "max_rejected_share": 1} | params)


def refusal(extract, **params):
    with pytest.raises(engine.InputError) as raised:
        run(extract, **params)
    return raised.value


def asked(error):
    return {question.param: question.suggestion for question in error.questions}


def reasons(result):
    return dict(result.tables["rejected_rows"].select("row", "reason").rows())


def audited(result, check):
    return result.tables["audit"].row(by_predicate=pl.col("check") == check, named=True)


def words(result):
    """All that a viewer can read, apart from the tables."""
    return result.model_dump_json(include={"findings", "charts", "sources"})
