"""What the timeline asks, refuses and withholds."""

import re
from datetime import date, timedelta

import polars as pl
import pytest

import engine
from engine.mortality.examples import annuity_extract
from tests.engine.mortality.extracts import asked, dated, words
from tests.engine.mortality.timelines import THEN, TODAY, book, run, story


def refusal(data, **params):
    with pytest.raises(engine.InputError) as raised:
        run(data, **params)
    return raised.value


def test_a_newcomer_is_asked_everything_at_once_and_the_suggestions_work():
    migrated = (pl.col("status") != "dead") | (pl.col("end_date") >= date(2020, 1, 1))
    data = {"extract": book(date(2024, 12, 12)).filter(migrated), "later": book(TODAY).filter(migrated)}

    answers = asked(refusal(data, extract_date=None, study_start=None))

    assert answers == {
        ("extract_date",): "2024-12-12",
        ("later_extract_date",): "2025-12-31",
        ("study_start",): "2020-01-01",
    }
    assert run(data, **{name: answer for (name,), answer in answers.items()}).finding("shock").status == "red"


def test_few_recent_deaths_are_refused_only_where_the_delay_is_not_known():
    extract = book(TODAY, 200_000)

    assert asked(refusal(extract.drop("date_reported"), extract_date=None)).keys() == {
        ("extract_date",),
        ("study_end",),
    }
    assert ("study_end",) in asked(refusal(extract.with_columns(date_reported=None)))
    assert run(extract).finding("reporting_delay").tested


@pytest.mark.parametrize(
    ("later", "params", "cause"),
    [
        (lambda: book(THEN), {"later_extract_date": THEN}, "not later than the main"),
        (lambda: book(TODAY, seed=2), {"later_extract_date": TODAY}, "one portfolio"),
        (lambda: book(TODAY), {"later_extract_date": "2025-06-30"}, "Correct later_extract_date"),
        (lambda: pl.DataFrame({"entry_age": [60], "exit_age": [70], "died": [1]}), {}, "holds ages"),
        (lambda: book(TODAY), {"bandwidth_days": 30}, "bandwidth_days: it must be odd"),
        (lambda: book(TODAY), {"later_extract_date": TODAY, "factors": ["postcode"]}, "identify"),
    ],
)
def test_a_refusal_names_its_cause(later, params, cause):
    assert cause in str(refusal({"extract": book(THEN), "later": later()}, extract_date=THEN, **params))


def test_a_death_reported_only_on_a_second_pension_keeps_its_delay():
    extract = book(TODAY, 5000)
    second = extract.filter(status="dead").with_columns(pension=1.0)

    both = run(pl.concat([extract.with_columns(date_reported=pl.lit(None, pl.Date)), second]))

    assert both.tables["delay"].equals(run(extract).tables["delay"])


def test_a_fit_that_does_not_converge_says_so_and_gives_no_figures():
    extract = dated("A,1930-01-01,F,1995-01-01,2025-11-17,dead,1", "B,1940-01-01,F,2005-01-01,,alive,1")

    result = run(extract)

    for name in ("shock", "seasonality", "level"):
        finding = result.finding(name)
        assert result.tables[name].is_empty()
        assert not finding.tested
        assert "did not converge" in finding.headline + finding.detail
    assert not re.search("2025-11-17|17 November", shared_text(result))


@pytest.mark.parametrize("days", [1, 20, 29, 200])
@pytest.mark.parametrize("lives", [300, 40_000])
def test_a_short_window_or_a_small_book_gives_a_result(days, lives):
    extract = book(TODAY, lives)
    last = extract.filter(pl.col("end_date") < THEN, status="dead")["end_date"].max()

    result = run(extract, study_start=last - timedelta(days - 1), study_end=last, factors=[], bandwidth_days=365)

    assert result.tables["hazard"].height == days
    assert not re.search(r"\bnan\b|\binf\b|None", words(result))


def test_days_with_nobody_at_risk_are_left_out_of_the_table_and_the_mean():
    extract = dated("A,1930-01-01,F,2025-01-01,2025-01-11,dead,1", "B,1940-01-01,F,2025-01-21,2025-01-31,other,1")

    hazard = run(extract, study_start=None, study_end=TODAY).tables["hazard"]

    assert hazard["hazard"].to_list() == pytest.approx([365.25 / 20] * 20)


def shared_text(result):
    return words(result) + "".join(table.write_csv() for table in result.shared_tables.values())


def test_no_headline_chart_or_shared_table_shows_an_id_a_postcode_or_a_birth_date():
    extract = annuity_extract(faults=["head_office_postcode", "default_birth_dates", "bad_dates", "duplicates"])

    for result in (run(extract), story()):
        text = shared_text(result)
        assert not re.search(r"A\d{7}|ZZ\d", text)
        assert not re.search(r"19\d\d-\d\d-\d\d|(?:uary|March|April|May|June|July|August|ber) 19\d\d", text)
        assert not {"hazard", "audit", "rejected_rows"} & result.shared_tables.keys()


@pytest.mark.parametrize("bandwidth", [1, 7, 9, 61])
def test_no_bandwidth_shows_a_viewer_when_within_its_pool_a_death_fell(bandwidth):
    def curve(day):
        deaths = [f"D{n},1940-01-01,F,2020-01-01,{day if n == 0 else '2025-03-03'},dead,1" for n in range(12)]
        living = [f"L{n},{1935 + n % 10}-01-01,F,2020-01-01,,alive,1" for n in range(5000)]
        result = run(dated(*deaths, *living), study_start="2025-01-01", study_end=TODAY, bandwidth_days=bandwidth)
        return result.shared_tables["hazard_curve"]["hazard"].to_list()

    assert curve("2025-06-10") == curve("2025-10-22")


def test_shared_counts_are_in_tens_and_none_is_under_ten():
    data = {"earlier": book(date(2023, 12, 31), 8000), "extract": book(THEN, 8000), "later": book(TODAY, 8000)}

    shared = run(data, extract_date=THEN, earlier_extract_date="2023-12-31", later_extract_date=TODAY).shared_tables

    counts = [
        *shared["nowcast"].select("reported", "nowcast_deaths", "later_deaths"),
        *shared["delay_bands"].select("earlier_deaths", "deaths"),
        *shared["shock"].select("deaths", "later_deaths"),
    ]
    for column in counts:
        assert column.count()
        assert ((column % 10 == 0) & (column >= 10)).all()


def test_a_run_remembers_nothing_of_another_later_extract():
    main = engine.read("mortality-timeline", book(THEN))
    dates = {"extract_date": THEN, "later_extract_date": TODAY, "study_start": "2023-01-01"}
    later = book(TODAY)

    whole, most = (
        engine.run("mortality-timeline", {"extract": main, "later": file}, **dates).tables["nowcast"]["later_deaths"]
        for file in (later, later.head(later.height * 9 // 10))
    )

    assert most.sum() < whole.sum()
