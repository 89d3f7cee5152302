"""Money and odds carry no false precision, and money axes are drawn in a unit that suits them."""

import pytest

from engine import wording
from engine.charts import Axis, Band, Bars, Label, Line, Panel, Yardstick
from engine.params import Params
from engine.simulation import Job


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (Params().money(1_511_132), "1,510,000"),
        (Params().money(-61_234_567, 2), "−61,000,000"),
        (wording.money(338_000, "GBP", 1), "£300k"),
        (wording.money(970_000, "GBP", 1), "£1m"),
        (wording.one_in(1 / 116_508), "1 in 117,000"),
        (wording.one_in(0.008), "1 in 125"),
        (wording.figure(1_511_132), "1,511,132"),
    ],
)
def test_estimates_are_rounded_within_the_units(words, expected):
    assert words == expected


def test_a_money_axis_and_all_that_lies_along_it_move_to_a_unit_that_suits():
    marks = (
        Bars(at=[1], length=[53_000]),
        Line(x=[1, 2], y=[None, 8000]),
        Band(x=[1], low=[1000], high=[2000]),
        Yardstick(axis="y", at=120_000),
        Yardstick(axis="x", at=2),
        Label(x=1, y=4000, text="Here"),
    )
    panel = Panel(x=Axis(), y=Axis(title="Reserve", low=0), marks=marks)

    drawn = Params(currency="GBP", scale=1000).money_axes(panel, "y")

    bars, line, band, booked, upright, label = drawn.marks
    assert (drawn.y.title, drawn.y.low, drawn.y.high) == ("Reserve, £m", 0, None)
    assert (bars.at, bars.length, line.x, line.y, band.low, band.high) == ([1], [53], [1, 2], [None, 8], [1], [2])
    assert (booked.at, booked.to, upright.at, label.x, label.y) == (120, None, 2, 1, 4)
    assert Params().money_axes(panel, "y") == panel


def test_bars_that_stand_on_a_money_axis_keep_their_width():
    panel = Panel(x=Axis(title="Loss", low=0, high=0.5), y=Axis(), marks=(Bars(at=[0.25], length=[1], width=0.125),))

    drawn = Params(currency="EUR", scale=1_000_000).money_axes(panel, "x")

    assert (drawn.x.title, drawn.x.high, drawn.marks[0].at, drawn.marks[0].width) == ("Loss, €k", 500, [250], 125)


def test_a_part_of_a_job_tells_its_progress_as_a_share_of_the_whole():
    shares = []
    Job(progress=shares.append).part(1, 4).progress(0.5)

    assert shares == [0.375]
