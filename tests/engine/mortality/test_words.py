"""Headlines stay short and true at the edges: long names, a handful of lives, and figures that round badly."""

from datetime import date

import polars as pl
import pytest

import engine
from engine.mortality.disclosure import about
from engine.mortality.examples import Events, annuity_extract
from engine.mortality.graduation.standard_table import example_table
from engine.mortality.words import period, share, shortened
from tests.engine.mortality.extracts import TODAY, run

COLUMN = "Section of the scheme at retirement"
SECTION = "The Former Amalgamated Engineering and Shipbuilding Staff "


def with_long_names(lives):
    return annuity_extract(lives, events=Events()).with_columns((SECTION + pl.col("region")).alias(COLUMN))


def finding(result, name):
    return next(finding for finding in result.findings if finding.id == name)


def test_figures_are_said_without_false_precision():
    assert [share(part) for part in (0, 0.001, 0.336, 0.996, 1)] == ["0%", "under 1%", "34%", "over 99%", "100%"]
    assert [about(count) for count in (9, 14, 2615, 331_244)] == [
        "fewer than ten",
        "about 10",
        "about 2,620",
        "about 331,000",
    ]
    assert period(date(2020, 1, 1), date(2020, 4, 1)) == "January to April 2020"
    assert period(date(2019, 4, 1), date(2020, 4, 1)) == "April 2019 to April 2020"
    assert shortened(SECTION + "North") == "The Former Amalgamated En… North"


@pytest.mark.parametrize("lives", [5, 60, 4000])
@pytest.mark.parametrize("study", ["survival", "graduation", "mortality-timeline"])
def test_headlines_are_short_and_name_no_param(study, lives):
    files, params = {"extract": with_long_names(lives)}, {"study_end": TODAY, "start_age": 60}
    if study == "survival":
        params["group_by"] = [COLUMN]
    elif study == "graduation":
        files["table"], params["factors"] = example_table(0.3), [COLUMN] * (lives > 100)
    else:
        params = {"factors": []}

    result = engine.run(study, files, extract_date=TODAY, **params)

    for words in (*(finding.headline for finding in result.findings), *(chart.title for chart in result.charts)):
        assert len(words.split()) <= 30, words
        assert "_" not in words, words
        assert words.count("fewer than ten") <= 1, words


def test_the_rows_used_never_seem_to_outnumber_the_file():
    result = run(annuity_extract(1996), start_age=50)

    assert finding(result, "file_reading").headline.endswith(
        "1,996 rows. Each is accounted for, and all or nearly all are used."
    )


def test_one_exact_repeat_does_not_speak_for_many_matches():
    lives = annuity_extract(2000)
    lives = pl.concat([lives, lives.head(1), lives.tail(100).with_columns(pl.col("id") + "b")])

    duplicates = finding(run(lives), "duplicates")

    assert duplicates.status == "red"
    assert duplicates.headline.startswith("About 100 rows match another")
    assert "1 exact repeat was left out" in duplicates.detail


def test_levels_of_a_factor_with_a_long_name_can_be_told_apart():
    result = engine.run("graduation", with_long_names(4000), extract_date=TODAY, study_end=TODAY, factors=[COLUMN])

    rows = next(chart for chart in result.charts if chart.id == "factors").panels[0].y.categories

    assert len(set(rows)) == 4
    assert max(map(len, rows)) < 45
