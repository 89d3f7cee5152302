import pytest

from tests.engine.reading.samples import listed, refusal, typed

SPELLINGS = {
    "1,234,567.5": 1234567.5,
    "1.234.567,5": 1234567.5,
    "1 234,5": 1234.5,
    "1\u202f234\u202f567": 1234567,
    "1'234.50": 1234.5,
    "12,34,567": 1234567,
    "£1,200": 1200,
    "1.269,60 €": 1269.6,
    "EUR 12,5": 12.5,
    "-$5.25": -5.25,
    "£-5": -5,
    "(1,234.50)": -1234.5,
    "£(12)": -12,
    "12.5-": -12.5,
    "−3": -3,
    "+.5": 0.5,
    "1,5E-03": 0.0015,
    "−1e-2": -0.01,
    "0.125": 0.125,
    "1234,567": 1234.567,
    "12,5 %": 0.125,
    "(50%)": -0.5,
    **dict.fromkeys(["", "NULL", "n/a", "NaN", "-"]),
    **dict.fromkeys(["inf", "1e999", "12abc", "1,23,4", "1.2.3", "5k", "--5", "(5", "1 2", "#DIV/0!"], "?"),
}


@pytest.mark.parametrize(("written", "value"), SPELLINGS.items())
def test_a_number_as_people_write_it(read, written, value):
    assert typed(read(listed(pension=[written])))["pension"] == [value]


@pytest.mark.parametrize("separator", ["\t", ";"])
@pytest.mark.parametrize(("written", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)])
def test_a_mark_that_may_be_for_thousands_is_asked_about(read, separator, written, point, comma):
    content = listed(separator, pension=["12", written])
    error = refusal(read(content))

    assert f'row 3, column "pension" holds "{written}"' in error.problem
    assert error.questions[0].param == ("decimal",)
    assert typed(read(content, decimal="."))["pension"] == [12, point]
    assert typed(read(content, decimal=","))["pension"] == [12, comma]


def test_the_rest_of_the_file_settles_the_mark(read):
    assert typed(read(listed(";", pension=["1.234"], rate=["0,5"])))["pension"] == [1234]
    assert typed(read(listed(";", pension=["1.234"], rate=["0.5"])))["pension"] == [1.234]
    assert typed(read(listed(",", pension=["1.234"])))["pension"] == [1.234]
    assert typed(read(listed(",", pension=["1,234"])))["pension"] == [1234]
    assert typed(read(listed(",", pension=["1,234"], rate=["0,5"])))["pension"] == [1.234]


def test_the_whole_column_decides(read):
    assert typed(read(listed(";", pension=["1.234"] * 3000 + ["2,5"])))["pension"][-2:] == [1234, 2.5]


def test_one_slip_does_not_multiply_a_column_by_a_thousand(read):
    assert refusal(read(listed(",", pension=["65.123"] * 50 + ["65,12"]))).questions[0].param == ("decimal",)


def test_a_slip_among_clear_numbers_is_unreadable(read):
    assert typed(read(listed(pension=["1.5", "2.5", "3.5", "4,5"])))["pension"] == [1.5, 2.5, 3.5, "?"]


def test_a_bare_number_among_percentages_is_unreadable(read):
    assert typed(read(listed(pension=["5%", "50%", "0", "4"])))["pension"] == [0.05, 0.5, 0, "?"]
