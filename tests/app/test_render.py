import io
from datetime import date
from xml.etree import ElementTree

import openpyxl
import plotly.graph_objects as go
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.render import layout, screen, spreadsheets
from app.render.scales import scale
from app.render.svg import svg
from engine import charts, registry
from tests.examples import example_result

MARKUP = "<b>$x$ & #box</b>"


def chart_of(*marks, x=None, y=None):
    panel = charts.Panel(x=x or charts.Axis(), y=y or charts.Axis(), marks=marks, legend=True)
    return charts.Chart(id="c", title="", subtitle="", summary="", table="t", panels=(panel,))


def svg_texts(chart):
    return [element.text for element in ElementTree.fromstring(svg(chart)).findall(".//{*}text")]


@pytest.mark.parametrize("study", registry.MODULES)
def test_both_renderers_draw_every_chart_with_the_same_words(study):
    drawn = example_result(study).charts

    assert drawn
    for chart in drawn:
        figure = go.Figure(screen.figure(chart))
        assert {note.text.replace("&gt;", ">").replace("&lt;", "<") for note in figure.layout.annotations} <= set(
            svg_texts(chart)
        )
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
@given(st.lists(st.floats(-1e15, 1e15) | st.none(), max_size=5), st.booleans())
def test_an_axis_holds_its_points_and_has_ticks(values, log):
    values = [value and round(value, 9) for value in values]
    along = scale(chart_of(charts.Points(x=values, y=values), x=charts.Axis(log=log)).panels[0], "x")

    assert len(along.ticks) <= 12
    assert all(0 <= along.share(value) <= 1 for value in values if value is not None and (value > 0 or not log))


def test_labels_at_one_spot_are_moved_apart():
    chart = chart_of(*(charts.Label(x=1, y=0.5, text=name) for name in ("Men", "Women", "All")))

    heights = sorted(words.up for words in layout.lay_out(chart).frames[0].words)

    assert min(heights[1] - heights[0], heights[2] - heights[1]) >= layout.FONT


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
