"""Reading a history. Expected values are worked by hand."""

from datetime import date

import numpy as np
import polars as pl
import pytest

from engine import InputError
from engine.capital.examples import market_history
from engine.ersatz import series
from engine.ersatz.projection.examples import inflation_history
from engine.reading.spec import Limits
from engine.reading.table import open_table


@pytest.fixture
def opened(tmp_path):
    def table(content, name, params=None):
        if isinstance(content, str):
            (path := tmp_path / "history.csv").write_text(content.replace("|", "\n"))
            content = path
        return open_table(content, series.columns(name), (params or series.SeriesParams()).reading(name), Limits())

    return table


@pytest.fixture
def read(opened):
    def as_series(content, kind="loss", **given):
        name, params = "inflation" if kind == "inflation" else "loss", series.SeriesParams(**given)
        return series.read(series.load(opened(content, name, params), name), params, kind)

    return as_series


@pytest.mark.parametrize(
    ("text", "period"),
    [
        ("5|9|2", "observation"),
        ("5E+00|9.0E+00|2e0", "observation"),
        ("Paid|EUR 5|EUR 9|EUR 2", "observation"),
        ("Loss|£m|5|9|2", "observation"),
        ("Paid|5||9|2", "observation"),
        ("5|9|2||Source: our books", "observation"),
        ("Our claims||Gross Incurred|5|9|2", "observation"),
        ("2001-01-31,5|2001-02-28,9|2001-03-31,2", "month"),
        ("id,Loss (£m)|3,5|2,9|1,2", "observation"),
        ("Year,Paid|2003,2|2002,9|2001,5|Total,16", "year"),
        ("year,paid|2011/12,2|2009/10,5|2010/11,9", "year"),
        ("year,paid|FY2003,2|FY2002,9|FY2001,5", "year"),
        ("period,paid|2001,5|2002,9|2003,2", "year"),
        ("period,paid|1,5|2,9|3,2", "observation"),
        ("year,paid|2002,2|2001,5|2001,9", "observation"),
        ("quarter,paid|2002Q1,2|Q4 2001,9|2001-Q3,5", "quarter"),
        ("year,quarter,paid|2002,Q1,2|2001,Q4,9|2001,Q3,5", "quarter"),
        ("year,month,paid|2002,Jan,2|2001,December,9|2001,Nov,5", "month"),
        ("year,month,day,paid|2002,1,1,2|2001,12,31,9|2001,12,30,5", "day"),
        ("month,paid|200201,2|200112,9|200111,5", "month"),
        ("month,paid|12,5|1,9|12,2", "observation"),
        ("Booked,paid|2021-01-11,2|2021-01-08,9|2021-01-07,5", "day"),
        ("date,paid|2021-01-01,5|2021-01-29,9|2021-02-26,2", "observation"),
    ],
)
def test_values_come_oldest_first_with_their_period(read, text, period):
    losses = read(text)

    assert losses.values.tolist() == [5, 9, 2]
    assert losses.period() == period


def test_blocks_lengthen_the_period(read):
    prices = read(pl.select(date=pl.date_range(date(2010, 12, 1), date(2014, 12, 1), "1mo"), close=100.0), "price")

    assert [prices.period(block) for block in (1, 2, 3, 12)] == ["month", "observation", "quarter", "year"]


@pytest.mark.parametrize(
    ("cells", "units"),
    [
        ("0.1|-0.05", None),
        ("10|-5", "percent"),
        ("10%|-5%", None),
        ("10%|-5%", "percent"),
        ("10%|-5%", "index"),
        ("10%|-5", "percent"),
        ("10%|-0.05", None),
        ("100|110|104.5", "index"),
        (f"{np.log(1.1)}|{np.log(0.95)}", "log"),
    ],
)
def test_inflation_becomes_log_growth(read, cells, units):
    rates = read(f"CPI|{cells}", "inflation", units=units, order="oldest_first")

    assert rates.values == pytest.approx(np.log([1.1, 0.95]))


@pytest.mark.parametrize(
    ("text", "kind", "answers"),
    [
        ("CPI|100|103|105", "inflation", {"order": "oldest_first", "units": "index"}),
        ("year,rpi|1,2.5|2,3.1|3,0.4", "inflation", {"units": "percent"}),
        ("year,return|1,0.2|2,0.3|3,-0.4", "return", {"units": "percent"}),
        ("row,fund price|2003,5|2002,9|2001,2", "price", {"column": "fund price", "order": "newest_first"}),
        ("year,No. of claims,Net loss|1,5,4|2,9,8|3,2,2", "loss", {"column": "Net loss"}),
        ("year,ClaimCount,Net loss|1,5,4|2,9,8|3,2,2", "loss", {"column": "Net loss"}),
    ],
)
def test_questions_come_together_and_their_suggestions_settle_them(read, text, kind, answers):
    with pytest.raises(InputError) as refusal:
        read(text, kind)

    assert {question.param[0]: question.suggestion for question in refusal.value.questions} == answers
    assert read(text, kind, **answers).kind == kind


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("year,loss|1,5|2,|3,2", "loss", "row 3.*missing"),
        ("5|9|tbc|2|7", "loss", 'row 3.*missing.*"tbc"'),
        ("Paid|5|9|to follow|2|7", "loss", "row 4.*missing"),
        ("Paid|n/a|5|9|2", "loss", "row 2.*missing"),
        ("#DIV/0!|5|9|2", "loss", "row 1.*missing"),
        ("Paid|5|9|2|#REF!", "loss", "row 5.*missing"),
        ('Paid|5|""|9|2', "loss", "row 3.*missing"),
        (pl.DataFrame({"loss": [5, None, 2]}), "loss", "row 2.*missing"),
        ("2001-01-31,5|2001-02-28,1,234|2001-03-31,2", "loss", "row 2, has 3 fields"),
        ("date,loss|2001-01-31,5|soon,9|2001-03-31,2|later,1|2001-05-31,4", "loss", "row 3.*time is missing"),
        ("year,loss|1,5|,9|3,2", "loss", "row 3.*time is missing"),
        ("year,loss|1,5|2,9|3,2|,16", "loss", "row 5.*total"),
        ("loss|5|9%|2", "loss", "row 3.*percentage"),
        ("loss|5|1e200|2", "loss", "row 3.*too large"),
        ("close|5|6||7|8", "price", "row 4, is empty"),
        ("year,close|1,5|2,0|3,2", "price", "row 3.*positive"),
        ("year,return|1,5%|2,-100%|3,2%", "return", "row 3.*100%"),
        ("year,close|1,5|2,6|2,7", "price", "row 4.*repeated"),
        ("quarter,close|2001Q1,5|2001Q2,6|2001Q4,7", "price", "row 4.*gap.*quarter"),
        ("name,region|a,b|c,d", "loss", "no column of numbers"),
    ],
)
def test_a_fault_is_refused_by_its_row(read, text, kind, message):
    with pytest.raises(InputError, match=message):
        read(text, kind)


def test_the_finding_tells_what_was_sorted_and_dropped(read):
    losses = read("Year,Paid|2003,2|2002,9|2001,5|Total,16")

    finding = series.data_read(series.series_table(losses, 3))

    assert finding.headline == 'The column "Paid" was read as 3 yearly losses.'
    assert "sorted" in finding.detail
    assert "total" in finding.detail


@pytest.mark.parametrize(
    ("content", "suited"),
    [
        ("5|9|2", ["loss"]),
        ("Date,Close|2001-01-31,5|2001-02-28,6", ["loss"]),
        (inflation_history(), ["inflation"]),
        ("scenario,heavy,proxy|1,5,6|2,7,8", []),
        ("born,died,pension|1940-01-13,2001-01-13,5|1941-01-13,2002-01-13,6", []),
        (market_history(20), []),
    ],
)
def test_only_a_history_suits(opened, content, suited):
    assert [name for name in ("loss", "inflation") if series.suits(opened(content, name), name)] == suited
