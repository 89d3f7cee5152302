from datetime import date

import pytest

from tests.engine.reading.samples import listed, refusal, typed

SPELLINGS = {
    **dict.fromkeys(
        [
            *["1940-11-23", "1940/11/23", "19401123", "19401123.0", "23/11/1940", "11/23/1940", "23.11.1940"],
            *["23. 11. 1940", "23-Nov-1940", "23NOV1940", "23 November 1940", "Nov 23, 1940", "23rd Nov. 1940"],
            *["Saturday, November 23, 1940", "1940-Nov-23", "1940-11-23 00:00:00", "1940-11-23T14:05:00.000Z"],
            *["11/23/1940 2:05 PM", "23NOV1940:00:00:00", "1940-11-23T00:00:00+01:00", " 1940-11-23 "],
        ],
        date(1940, 11, 23),
    ),
    **dict.fromkeys(
        ["2020-01", "Jan 2020", "January-2020", "01/2020", "202001", "2020M01", "1/1/2020"], date(2020, 1, 1)
    ),
    "3. März 1765": date(1765, 3, 3),
    "June 1950": date(1950, 6, 1),
    "9999-12-31": date(9999, 12, 31),
    "0001-01-01": date(1, 1, 1),
    **dict.fromkeys(["", "0", "00000000", "0000-00-00", "00/00/0000", "0000-00-00 00:00:00", "NULL", "N/A"]),
    **dict.fromkeys(["1941-02-29", "31/04/1940", "1940-13-01", "13/13/1940", "soon", "1940-11-23x", "1/2/194"], "?"),
}


@pytest.mark.parametrize(("written", "value"), SPELLINGS.items())
def test_a_date_as_people_write_it(read, written, value):
    assert typed(read(listed(born=[written])))["born"] == [value]


def test_dates_that_fit_both_orders_are_asked_about_once(read):
    content = listed(born=["03/11/1940"], died=["01/02/2020"])
    error = refusal(read(content))

    assert error.problem.count("ambiguous") == len(error.questions) == 1
    assert typed(read(content, date_format="dmy"))["born"] == [date(1940, 11, 3)]
    assert typed(read(content, date_format="mdy"))["born"] == [date(1940, 3, 11)]


@pytest.mark.parametrize("other", ["died", "reviewed"])
def test_any_date_column_settles_the_order(read, other):
    assert typed(read(listed(born=["03/11/1940"], **{other: ["12/25/2020"]})))["born"] == [date(1940, 3, 11)]


def test_a_slip_in_the_other_order_is_unreadable(read):
    table = read(listed(born=["01/03/1940"] * 3 + ["03/25/1940"], died=["25/12/2020"] * 4))

    assert typed(table)["born"] == [date(1940, 3, 1)] * 3 + ["?"]


def test_a_column_in_both_orders_is_refused(read):
    assert "and month-first" in refusal(read(listed(born=["25/12/1940", "12/25/1940", "01/02/1940"]))).problem


def test_an_order_that_the_file_contradicts_is_refused(read):
    assert refusal(read(listed(born=["25/12/1940", "01/02/1940"]), date_format="mdy")).questions[0].suggestion == "dmy"


def test_dates_that_a_spreadsheet_half_converted_are_refused(read):
    swapped = [f"1940-05-{day:02}" for day in range(1, 13)]

    assert "swapped" in refusal(read(listed(born=[*swapped, "25/12/1940", "13/01/1941"]))).problem


def test_two_digit_years_are_refused_until_their_century_is_given(read):
    content = listed(born=["23/11/98", "23-Nov-05"])
    error = refusal(read(content))

    assert "two-digit" in error.problem
    assert [choice.label for choice in error.questions[0].choices] == ["1898 to 1905", "1998 to 2005"]
    assert typed(read(content, earliest_year={"born": 1898}))["born"] == [date(1898, 11, 23), date(1905, 11, 23)]


@pytest.mark.parametrize(
    "born", [[f"23/11/{year:02}" for year in range(0, 100, 5)], ["31/12/99", "31/12/99", "23/11/05"]]
)
def test_no_century_is_offered_where_none_is_safe(read, born):
    assert refusal(read(listed(born=born))).questions == ()


def test_serial_days_in_text_need_their_epoch(read):
    # 5 July 2011 is 40,729 days after 1899-12-30, and 1,462 fewer after 1904-01-01.
    assert "serial" in refusal(read(listed(born=["40729"]))).problem
    assert typed(read(listed(born=["40729.75"]), date_format="excel"))["born"] == [date(2011, 7, 5)]
    assert typed(read(listed(born=["39267"]), date_format="excel_1904"))["born"] == [date(2011, 7, 5)]


@pytest.mark.parametrize("slip", ["12345", "23/11/40", "1950"])
def test_a_slip_costs_only_its_row(read, slip):
    assert typed(read(listed(born=["1940-11-23"] * 3 + [slip])))["born"][2:] == [date(1940, 11, 23), "?"]


@pytest.mark.parametrize(("spelling", "cause"), [("%d/%m/%Y", "ambiguous"), ("%b-%y", "two-digit")])
def test_even_spacing_never_settles_birth_dates(read, spelling, cause):
    born = [f"{date(year, month, 1):{spelling}}" for year in (2020, 2021) for month in range(1, 13)]

    assert cause in refusal(read(listed(born=born))).problem
