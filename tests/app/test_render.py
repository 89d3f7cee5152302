import html
import io
from datetime import date
from itertools import combinations
from xml.etree import ElementTree

import openpyxl
import plotly.graph_objects as go
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.text import Text

from app.render import layout, lettering, screen, spreadsheets
from app.render.scales import scale
from app.render.svg import drawn, svg
from engine import axes, charts, registry
from tests.examples import example_result

MARKUP = "<b>$x$ & #box</b>"


def chart_of(*marks, x=None, y=None):
    panel = charts.Panel(x=x or charts.Axis(), y=y or charts.Axis(), marks=marks, legend=True)
    return charts.Chart(id="c", title="", subtitle="", summary="", table="t", panels=(panel,))


def svg_texts(chart):
    return [element.text for element in ElementTree.fromstring(svg(chart)).findall(".//{*}text")]


@pytest.mark.parametrize("study", registry.MODULES)
def test_both_renderers_draw_every_chart_with_the_same_words(study):
    described = example_result(study).charts

    assert described
    for chart in described:
        figure = go.Figure(screen.figure(chart))
        assert {html.unescape(note.text) for note in figure.layout.annotations} <= set(svg_texts(chart))
        assert charts.Chart.model_validate_json(chart.model_dump_json()) == chart


def test_text_in_a_chart_stays_text():
    chart = chart_of(
        charts.Bars(at=[0], length=[1], texts=(MARKUP,), keys=(MARKUP,), name=MARKUP),
        charts.Label(x=0, y=1, text=MARKUP),
        charts.Heatmap(cells=((0,),), low=-1, high=1, texts=((MARKUP,),)),
        x=charts.Axis(categories=(MARKUP,)),
        y=charts.Axis(title=MARKUP),
    )
    figure = screen.figure(chart)
    figure["data"][0].pop("customdata")

    assert "<b>" not in str(figure)
    assert svg_texts(chart).count(MARKUP) == 6
    assert svg(chart) == svg(chart)


def test_no_chart_offers_to_leave_the_server():
    assert screen.CONFIG["showSendToCloud"] is False


@settings(derandomize=True)
@given(st.lists(st.floats(-1e20, 1e20) | st.none(), max_size=5), st.booleans())
def test_an_axis_holds_its_points_and_has_ticks(values, log):
    values = [value and round(value, 9) for value in values]
    along = scale(chart_of(charts.Points(x=values, y=values), x=charts.Axis(log=log)).panels[0], "x")

    assert 2 <= len(set(along.ticks.values())) == len(along.ticks) <= 12
    assert all(0 <= along.share(value) <= 1 for value in values if value is not None and (value > 0 or not log))


@pytest.mark.parametrize("value", [0, 5, -0.004, 1e17])
def test_round_limits_give_one_value_room(value):
    low, high = axes.round_limits(value, value)

    assert low <= value < high
    assert high - low >= abs(value) / 2
    assert axes.round_up(abs(value)) >= abs(value)


def test_labels_at_one_spot_are_moved_apart():
    chart = chart_of(*(charts.Label(x=1, y=0.5, text=name) for name in ("Men", "Women", "All")))

    heights = sorted(words.up for words in layout.lay_out(chart).frames[0].words)

    assert min(heights[1] - heights[0], heights[2] - heights[1]) >= lettering.FONT


LONG = "Annuities_in_payment_" * 9
NAMES = (f"{LONG}north", f"{LONG}south", "W" * 200, "Ж" * 200, "Fund with a name of many short words " * 5)
MANY = tuple(f"risk factor {number}" for number in range(80))
AWKWARD = {
    "level bars": chart_of(
        charts.Bars(at=range(5), length=[5, -3, 2, 4, 0], horizontal=True, texts=("−£3.1bn",) * 5),
        x=charts.Axis(title=LONG),
        y=charts.Axis(categories=NAMES),
    ),
    "many bars": chart_of(
        charts.Bars(at=range(80), length=range(80), texts=MANY),
        x=charts.Axis(categories=tuple(map(str, range(1940, 2020)))),
        y=charts.Axis(title=NAMES[4]),
    ),
    "many rows": chart_of(
        charts.Bars(at=range(80), length=range(80), horizontal=True, texts=MANY), y=charts.Axis(categories=MANY)
    ),
    "named lines": chart_of(
        *(charts.Line(x=[60, 100], y=[1, 0.1], name=name) for name in NAMES),
        *(charts.Label(x=100, y=0.1, text=name) for name in NAMES),
        *(charts.Counts(x=range(60, 101, 5), counts=[12_345_678] * 9, name=name) for name in NAMES),
    ),
    "rules": chart_of(*(charts.Yardstick(axis="x", at=1 + at / 100, text=name) for at, name in enumerate(NAMES))),
    "wide ticks": chart_of(charts.Line(x=[2, 1e4], y=[1e9, 1e9 + 3]), x=charts.Axis(log=True, format="one_in")),
    "huge and constant": chart_of(charts.Points(x=[1e-12, 7e-12], y=[-1e17, -1e17])),
    "no end of time": chart_of(charts.Line(x=["2020-01-01", "9999-12-31"], y=[0, 1]), x=charts.Axis(format="date")),
    "nothing": chart_of(
        charts.Line(x=[0], y=[float("inf")]),
        charts.Label(x=None, y=None, text="No place"),
        charts.Yardstick(axis="y", at=None, text="No rule"),
    ),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_no_words_overlap_or_leave_the_chart(name):
    """As matplotlib sets them, not as the layout reckons."""
    with drawn(AWKWARD[name], layout.NARROWEST) as figure:
        figure.draw_without_rendering()
        texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
        boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in texts]

    assert boxes
    assert [text for text, box in boxes if not all(figure.bbox.contains(*corner) for corner in box.corners())] == []
    assert [(one, other) for (one, box), (other, its) in combinations(boxes, 2) if box.overlaps(its)] == []
    assert go.Figure(screen.figure(AWKWARD[name])).layout.height < 900


def test_long_names_that_differ_at_the_end_stay_apart():
    ticks = layout.lay_out(AWKWARD["level bars"]).frames[0].y.ticks

    assert (ticks[0][-5:], ticks[1][-5:]) == ("north", "south")


def test_names_too_long_to_stand_side_by_side_slant_and_none_is_lost():
    risks = ("equity", "credit spread", "interest rate", "lapse", "property", "longevity", "expenses", "currency")
    cells = charts.Heatmap(cells=((0,) * 8,) * 8, low=-1, high=1)

    x = layout.lay_out(chart_of(cells, x=charts.Axis(categories=risks), y=charts.Axis(categories=risks))).frames[0].x

    assert (x.slanted, tuple(x.ticks.values())) == (True, risks)


def test_a_lone_point_shows_and_a_gap_is_not_filled():
    gappy = [1, 1, None, 1, None, 1, 1]
    chart = chart_of(charts.Line(x=range(7), y=gappy), charts.Band(x=range(7), low=[0] * 7, high=gappy))

    traces = screen.figure(chart)["data"]

    assert [trace["x"] for trace in traces if trace["mode"] == "markers"] == [[3]]
    assert [trace["x"] for trace in traces if "fill" in trace] == [(0, 1), (3,), (5, 6)]


TABLE = pl.DataFrame(
    {"name": ["=1+1", "@cmd", "http://x"], "change": [-1.5, 2, None], "day": [date(1860, 1, 1), date(2020, 2, 3), None]}
)


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers():
    sheet = openpyxl.load_workbook(io.BytesIO(spreadsheets.workbook([("t", TABLE)]))).active

    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [("=1+1", "s"), (-1.5, "n"), ("1860-01-01", "s")]
    assert sheet["C3"].value.date() == date(2020, 2, 3)


def test_a_table_too_long_for_one_sheet_loses_no_row(monkeypatch):
    monkeypatch.setattr(spreadsheets, "ROWS_PER_SHEET", 2)

    book = openpyxl.load_workbook(io.BytesIO(spreadsheets.workbook([("t", TABLE)])))

    assert [cell.value for sheet in book for cell in sheet["A"][1:]] == TABLE["name"].to_list()


def test_a_csv_holds_no_formula():
    assert spreadsheets.csv(TABLE).decode("utf-8-sig").splitlines()[1:3] == [
        "'=1+1,-1.5,1860-01-01",
        "'@cmd,2.0,2020-02-03",
    ]
