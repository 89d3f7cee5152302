"""Each way of keeping a triangle gives the same one, and what cannot be known is asked."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from engine.errors import InputError, LimitError
from engine.reading.spec import Limits
from engine.reserving.examples import completed_squares, paid_triangle
from engine.reserving.reading.file import TRIANGLE, options
from engine.reserving.reading.params import TriangleParams
from engine.reserving.reading.settle import settle
from engine.reserving.reading.squares import settle_squares

NAN = np.nan
PAID = [[1000, 1500, 1400], [1100, 1800, NAN], [1200, NAN, NAN]]
WIDE = "origin,1,2,3\n2021,1000,1500,1400\n2022,1100,1800,\n2023,1200,,\n"
CELLS = [(2022, 1, 1800), (2021, 0, 1000), (2023, 0, 1200), (2021, 2, 1400), (2022, 0, 1100), (2021, 1, 1500)]
CLAIMS = """claim_id,accident_date,report_date,payment_date,amount,close_date
A,2021-03-01,2021-04-01,2021-05-01,100,2023-02-01
A,2021-03-01,2021-04-01,2023-02-01,(30),2023-02-01
B,2021-12-01,2022-01-05,,,
C,2023-06-01,2023-07-01,2023-12-28,50,2024-03-01
C,2023-06-01,2023-07-01,2024-03-01,70,2024-03-01
D,2023-11-01,2024-01-15,,,
"""


def long(development, origin=str):
    return "origin,development,value\n" + "".join(f"{origin(i)},{development(i, j)},{c}\n" for i, j, c in CELLS)


LONG = long(lambda i, j: j + 1)


@pytest.fixture
def opened(tmp_path):
    def opened(source, **params):
        if isinstance(source, str):
            (tmp_path / "t.csv").write_text(source)
            source = tmp_path / "t.csv"
        return TRIANGLE.load(TRIANGLE.open(source, TriangleParams(**params).reading("triangle"), Limits()))

    return opened


@pytest.fixture
def read(opened):
    def read(source, how=settle, **params):
        params = {"cumulative": True} | params
        return how(opened(source, **params), TriangleParams(**params))

    return read


def asked(read, source, **params):
    with pytest.raises(InputError) as refusal:
        read(source, **params)
    return {question.param[0]: question.suggestion for question in refusal.value.questions}


@pytest.mark.parametrize(
    "source",
    [
        WIDE,
        LONG,
        long(lambda i, j: j),
        long(lambda i, j: f"{j:.3E}", lambda i: f"{i:.3E}"),
        long(lambda i, j: 12 * j + 12),
        long(lambda i, j: i + j),
        long(lambda i, j: f"31/12/{i + j}", lambda i: f"{i}-01-01"),
        LONG.replace("origin,development,value", "Motor\n\nAccident Year,Dev Lag,Ledger") + "Total,,8000\n",
        "Motor book\n\nAY;12m;24m;36m;Total\n2023;1.200,0;;;1\n2021;1.000;1.500;1.400;1\n2022;1.100;1.800;;1\n"
        "Total;3.300;3.300;1.400;3\n\nSource: ledger\n",
        ",2021,2022,2023\n2021,1000,1500,1400\n2022,,1100,1800\n2023,,,1200\n",
        "origin,0,1,2,3\n2021,1000,1500,1400,0\n2022,1100,1800,0,0\n2023,1200,0,,0\n",
        "origin,1,2,3\n2021,1000,1500,1400\n2022,1100,1800,1800\n2023,1200,1200,1200\n",
        WIDE + "\nLink ratios,1,2,3\n2021,1.5,0.9,\n2022,1.6,,\n",
        pd.DataFrame(PAID, index=pd.Index([2021, 2022, 2023], name="year"), columns=[12, 24, 36]),
    ],
)
def test_each_layout_gives_the_same_triangle(read, source):
    triangle = read(source).triangle

    assert (triangle.origins, triangle.periods) == (("2021", "2022", "2023"), 3)
    assert_array_equal(triangle.cumulative, PAID)


def test_a_workbook_is_read_from_the_sheet_that_holds_a_triangle(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"note": ["Unaudited"]}).to_excel(book, sheet_name="Notes")
        frame = pd.DataFrame(np.divide(PAID, 1000) + 0.001, index=[2021, 2022, 2023], columns=[1, 2, 3])
        frame.to_excel(book, sheet_name="Paid", startrow=3, startcol=1)

    assert_array_equal(read(tmp_path / "t.xlsx").triangle.cumulative.round(9), frame.round(9))


@pytest.mark.parametrize("label", [lambda year: f"{year}/{year - 1999}", lambda year: f"{year}-{year + 1}"])
def test_a_split_year_is_known_by_its_first(read, label):
    wide = "origin,1,2,3\n" + "".join(f"{label(int(row[:4]))}{row[4:]}\n" for row in WIDE.splitlines()[1:])

    for source in (wide, long(lambda i, j: j + 1, label)):
        triangle = read(source, cumulative=True).triangle
        assert triangle.origins == ("2021", "2022", "2023")
        assert_array_equal(triangle.cumulative, PAID)


def test_quarters_are_placed_by_their_labels(read):
    triangle = read("q,3,6,9,premium\n2020 Q1,5,,,9\n2019Q3,1,2,(3),7\n2019-Q4,0,4,,8\n").triangle

    assert (triangle.origins, triangle.periods_a_year) == (("2019Q3", "2019Q4", "2020Q1"), 4)
    assert (triangle.latest.tolist(), triangle.premium.tolist()) == ([-3, 4, 5], [7, 8, 9])


@pytest.mark.parametrize(
    "form", ["%Y-%m", "%Y/%m", "%Y%m", "%YM%m", "%m/%Y", "%b-%y", "%B %Y", "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"]
)
def test_months_are_read_in_their_usual_spellings(read, form):
    # 2011-12 could be a split year, and Dec-11 a lag.
    def month(origin):
        return (date(2011, 12, 1) + timedelta(31 * (origin - 2021))).replace(day=1).strftime(form)

    wide = "month,1,2,3\n" + "".join(f"{month(int(row[:4]))}{row[4:]}\n" for row in WIDE.splitlines()[1:])
    for source in (wide, long(lambda i, j: j, month), long(lambda i, j: month(i + j), month)):
        triangle = read(source, valuation_date="2012-02-29").triangle
        assert (triangle.origins, triangle.periods_a_year) == (("2011-12", "2012-01", "2012-02"), 12)
        assert_array_equal(triangle.cumulative, PAID)


def test_months_that_mark_quarters_are_quarters_and_numbered_quarters_are_not_months(read):
    assert read(long(lambda i, j: j, lambda i: f"2019-{3 * (i - 2020):02}")).triangle.origins[0] == "2019Q1"
    with pytest.raises(InputError, match="If they are quarters"):
        read(long(lambda i, j: j, {2021: "201903", 2022: "201904", 2023: "202001"}.get), cumulative=False)


def test_a_blank_is_unknown_but_an_absent_increment_is_nil(read):
    increments = "origin,development,value\n2021,1,5\n2021,2,0\n2021,3,2\n2021,3,1\n2023,1,4\n"

    assert_array_equal(read(WIDE.replace("1500", "")).triangle.incremental[0], [1000, NAN, NAN])
    assert_array_equal(read(increments, cumulative=False).triangle.cumulative, [[5, 5, 8], [0, 0, NAN], [4, NAN, NAN]])


@pytest.mark.parametrize(
    ("source", "params", "words"),
    [
        (LONG + "2021,2,7\n", {}, "row 8.*duplicate: origin 2021, lag 2"),
        (LONG + "2021,2,\n", {}, "duplicate"),
        (WIDE + "2023,5,,\n", {"cumulative": False}, "duplicate"),
        (WIDE.replace("1500", "tbc"), {}, 'row 2, column "2" holds "tbc"'),
        (WIDE.replace("1800", ""), {}, "origin 2022, lag 2"),
        (WIDE.replace("1500", ""), {"cumulative": False}, "origin 2021, lag 2"),
        (WIDE.replace("2021", "2021 and prior"), {}, "not a year"),
        (WIDE, {"valuation_date": "2022-12-31"}, "2 origins and 2 lags"),
        (WIDE, {"valuation_date": "2023-06-30"}, "not the last day of a year"),
        (WIDE.replace("1,2,3", "3,6,9", 1), {}, "different grains"),
        (long(lambda i, j: f"{i + j}Q4"), {}, "different grains"),
        (long(lambda i, j: i + j - 1), {}, "before its origin"),
        ("origin,l,2,3,4\n2021,1,2,3,4\n2022,1,2,3,\n2023,1,2,,\n2024,1,,,\n", {}, "starts at lag 2"),
        ("origin,1,2,3,\n2021,1,2,3,4\n2022,1,2,3,\n2023,1,2,,\n2024,1,,,\n", {}, "header is not a lag"),
        (LONG.replace("2023,1,1200", "2023,2,0"), {}, "origin 2023, lag 1"),
        (LONG, {"value": "paid"}, 'no column "paid"'),
        ("name,age\nAnn,40\n", {}, "no column for origin"),
        (CLAIMS.replace("2021-05-01", "2020-05-01"), {}, 'row 2, column "payment_date" is before the accident'),
        (CLAIMS.replace("2021-05-01", ""), {}, "though the row has an amount"),
    ],
)
def test_a_fault_is_named(read, source, params, words):
    with pytest.raises(InputError, match=words):
        read(source, **params)


def test_a_mistyped_origin_meets_a_limit(read):
    with pytest.raises(LimitError, match="240"):
        read(LONG.replace("2023", "3023"))


def test_figures_past_the_diagonal_or_a_spare_row_need_a_valuation_date(read):
    closed = "origin,1,2,3,4\n2021,1,2,3,4\n2022,1,2,3,\n2023,1,2,,\n"
    spare = WIDE + "2024,0,0,0\n"

    assert asked(read, closed, cumulative=None) == {"valuation_date": "2024-12-31", "cumulative": True}
    assert read(closed, valuation_date="2024-12-31").triangle.latest.tolist() == [4, 3, 2]
    assert asked(read, spare) == {"valuation_date": "2023-12-31"}
    assert_array_equal(read(spare, valuation_date="2023-12-31").triangle.cumulative, PAID)


def test_increments_are_not_taken_for_running_totals(read):
    totals = paid_triangle()
    increments = totals.with_columns(pl.col("paid").diff().fill_null(pl.col("paid")).over("origin"))

    assert asked(read, increments, cumulative=None) == {"cumulative": False}
    assert_array_equal(
        read(increments, cumulative=False).triangle.cumulative, read(totals, cumulative=None).triangle.cumulative
    )


def test_the_basis_follows_the_columns_name(read):
    both = paid_triangle().with_columns(incurred=pl.col("paid") + 10)
    incurred = read(both, value="Incurred")

    assert asked(read, both) == {"value": "paid"}
    assert (read(WIDE).basis, read(WIDE).paid_latest) == ("unknown", None)
    assert (read(WIDE, basis="paid").basis, incurred.basis) == ("paid", "incurred")
    assert_array_equal(incurred.paid_latest, incurred.triangle.latest - 10)


def test_claims_are_added_up_as_known_at_the_valuation_date(read):
    triangle = read(CLAIMS, valuation_date="2023-12-31").triangle

    assert asked(read, CLAIMS) == {"valuation_date": "2023-12-31"}
    assert_array_equal(triangle.cumulative, [[100, 100, 70], [0, 0, NAN], [50, NAN, NAN]])
    assert_array_equal(triangle.reported, [[1, 2, 2], [0, 0, NAN], [1, NAN, NAN]])
    assert_array_equal(triangle.finalised, [[0, 0, 1], [0, 0, NAN], [0, NAN, NAN]])
    assert (tuple(triangle.claims.ids), triangle.claims.closed.tolist()) == (("A", "B", "C"), [2, -1, -1])


def test_claims_that_run_to_a_periods_last_week_need_no_date(read):
    assert read(CLAIMS.replace("2024-03-01", "2024-03-25"), grain="quarter").triangle.periods == 13
    assert asked(read, CLAIMS.replace("2024-03-01", "2024-03-24"), grain="quarter") == {"valuation_date": "2023-12-31"}


@pytest.mark.parametrize(
    ("absent", "counts"),
    [("report_date", (False, True)), ("close_date", (True, False)), ("claim_id", (False, False))],
)
def test_payments_are_read_without_the_columns_that_only_counts_need(read, absent, counts):
    frame = pl.read_csv(CLAIMS.encode()).drop(absent)

    triangle = read(frame, valuation_date="2023-12-31").triangle

    assert_array_equal(triangle.cumulative, [[100, 100, 70], [0, 0, NAN], [50, NAN, NAN]])
    assert (triangle.reported is not None, triangle.finalised is not None, triangle.claims) == (*counts, None)


def test_claims_of_too_few_years_can_be_grouped_by_month(read):
    assert asked(read, CLAIMS, valuation_date="2022-12-31") == {"grain": None}
    assert read(CLAIMS, valuation_date="2021-06-30", grain="month").triangle.latest.tolist() == [100, 0, 0, 0]


def test_a_form_is_offered_the_columns_of_amounts(opened):
    assert options({"triangle": opened(paid_triangle().with_columns(gross=1))}) == {"value": ("paid", "gross")}
    assert options({"triangle": opened(WIDE)}) == options({}) == {}


def test_a_recent_origin_with_no_claim_yet_is_kept(read):
    triangle = read(CLAIMS, valuation_date="2024-12-31").triangle

    assert (triangle.origins[-1], triangle.latest.tolist()) == ("2024", [70, 0, 120, 0])


def test_the_preview_is_the_triangle(opened):
    assert opened(LONG).cells.rows() == [
        ("2021", 1000, 1500, 1400),
        ("2022", 1100, 1800, None),
        ("2023", 1200, None, None),
    ]


def test_squares_keep_their_names_groups_and_cells(read):
    frame = completed_squares(3, size=6)
    squares = read(frame, settle_squares, cumulative=None)

    assert (squares.names, squares.groups) == (("Book 1", "Book 2", "Book 3"), ("Motor", "Liability", "Motor"))
    assert_array_equal(squares.cumulative.ravel(), frame["paid"])
    assert_array_equal(squares.premium.ravel(), frame["premium"][::6])
    with pytest.raises(InputError, match=r"Book 3.*incomplete.*origin 2015, lag 6"):
        read(frame[:-1], settle_squares)
    with pytest.raises(InputError, match="holds 3 squares"):
        read(frame)


def test_a_group_is_the_same_in_any_case(read):
    squares = completed_squares()
    shouted = squares.with_columns(
        pl.when(pl.col("development") == 2).then(pl.col("group").str.to_uppercase()).otherwise("group")
    )

    groups = squares.unique("square", maintain_order=True)["group"]
    assert read(shouted, settle_squares).groups == tuple(groups)
