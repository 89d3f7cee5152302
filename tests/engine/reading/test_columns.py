"""Matching headers, and reading codes and text."""

import polars as pl
import pytest

from engine.errors import InputError, ParamError
from tests.engine.reading.samples import CLEAN, HEADER, MEMBERS, ROWS, listed, refusal, typed


def test_each_missing_column_gets_a_question(read):
    with pytest.raises(InputError, match=r'no column for "Date of birth" \(born\) and sex') as caught:
        read("id,Geb,Geschlecht\n1,1940-01-01,M\n").require("id", "born", "sex")

    assert [question.param for question in caught.value.questions] == [("columns", "born"), ("columns", "sex")]
    assert [choice.value for choice in caught.value.questions[0].choices] == ["Geb", "Geschlecht"]


@pytest.mark.parametrize(
    ("others", "suggestions"),
    [
        ("Member's Date of Birth (UK),gender_code", ["Member's Date of Birth (UK)", "gender_code"]),
        ("Own DOB,Spouse DOB", [None, None]),
        ("Stubborn,Sussex", [None, None]),
        ("DOB and sex,Region", [None, None]),
    ],
)
def test_the_one_header_that_holds_a_name_as_whole_words_is_suggested_but_not_taken(read, others, suggestions):
    with pytest.raises(InputError) as caught:
        read(f"id,{others}\n1,1940-01-01,M\n").require("born", "sex")

    assert [question.suggestion for question in caught.value.questions] == suggestions


def test_a_refusal_names_a_frame_as_it_would_a_file(read):
    with pytest.raises(InputError, match=r"^DataFrame has no column for sex"):
        read(pl.DataFrame({"id": [1]})).require("sex")


def test_columns_overrides_the_headers(read):
    table = read(CLEAN, columns={"born": " DIED", "sex": None})

    assert table.found == {"id": "id", "born": "died", "pension": "pension"}
    assert table.others == ["born", "sex"]


def test_a_column_that_is_not_in_the_file_is_asked_again(read):
    with pytest.raises(InputError, match='no column "Geb"') as caught:
        read(CLEAN, columns={"born": "Geb"})

    assert caught.value.questions[0].param == ("columns", "born")


@pytest.mark.parametrize(
    "reading",
    [
        {"columns": {"birth": "born"}},
        {"values": {"pension": {"1": "male"}}},
        {"values": {"sex": {"1": "man"}}},
        {"earliest_year": {"birth": 1900}},
    ],
)
def test_unknown_keys_and_meanings_are_refused(read, reading):
    with pytest.raises(ParamError, match=next(iter(reading))):
        read(CLEAN, **reading)


@pytest.mark.parametrize(("header", "second"), [("pension,pension", "pension (2)"), ("Pension (£),Pension (€)",) * 2])
def test_two_claims_to_one_column_are_asked_about_unless_they_agree(read, header, second):
    second = second.split(",")[-1]

    assert refusal(read(f"id,{header}\nA,1,2\n")).questions[0].choices[1].value == second
    assert typed(read(f"id,{header}\nA,1,2\n", columns={"pension": second}))["pension"] == [2]
    assert typed(read(f"id,{header}\nA,1,1\n"))["pension"] == [1]


def test_the_expected_name_beats_a_synonym_and_only_units_are_ignored(read):
    assert read("Policy Number,ID,Pension (spouse)\na,b,1\n").found == {"id": "ID"}


def test_codes_are_read_in_any_case_and_a_lone_slip_costs_only_its_row(read):
    table = read(listed(sex=["m", " Female", "MALE", "", "N/A", "X"]))

    assert typed(table)["sex"] == ["male", "female", "male", None, None, "?"]


def test_unknown_codes_are_listed_with_the_known_and_each_is_asked(read):
    content = listed(sex=["1", "1", "1.0", "2", "2", "M"])
    error = refusal(read(content))

    assert '"1" (3 rows), "2" (2 rows) and "M" (1 row)' in str(error)
    assert [question.param for question in error.questions] == [("values", "sex", "1"), ("values", "sex", "2")]
    assert read(content).code_counts("sex") == [("1", None, 3), ("2", None, 2), ("M", "male", 1)]
    answered = read(content, values={"sex": {"1": "F", "2": "unknown"}})
    assert typed(answered)["sex"] == ["female"] * 3 + ["?", "?", "male"]


def test_a_column_of_endless_codes_gets_a_short_refusal(read):
    error = refusal(read(listed(sex=[f"c{number // 2}" for number in range(2000)])))

    assert len(error.questions) == 12
    assert "950 more" in error.problem


def test_every_question_is_asked_at_once(read):
    error = refusal(read(listed(born=["01/02/1940"] * 2, sex=["1", "1"], pension=["1.234"] * 2)))

    assert [question.param[0] for question in error.questions] == ["date_format", "values", "decimal"]


def test_text_keeps_what_might_be_a_name(read):
    assert read(listed(region=[" NA ", "None", "NULL", " "])).text("Region").to_list() == ["NA", "None", None, None]


def test_a_columns_kind_is_what_nearly_all_its_cells_are(read):
    columns = {"number": ["1,5", "£2", "3", "x"], "date": ["Jan 2020", "1/2/2020", "2020-03", ""]}
    columns |= {"text": ["a", "b", "1", "2"], "empty": ["", "NULL", "", " "]}
    table = read(listed(**columns))

    assert [table.kind(name) for name in columns] == list(columns)


def test_a_file_long_enough_for_threads_reads_like_a_short_one(read):
    assert typed(read(HEADER + ROWS * 7000)) == {name: values * 7000 for name, values in MEMBERS.items()}
