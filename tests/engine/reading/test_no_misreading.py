"""A table saved in any ordinary way reads back exactly, at once or after its questions are truly answered."""

from datetime import date

import numpy as np
import pytest
from hypothesis import assume, given, note
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from engine.capital.dependence.matrix import Matrix, pasted
from engine.capital.model.file import MODEL
from engine.errors import InputError
from engine.ersatz import series
from engine.reading.spec import Limits, Reading
from engine.reading.table import open_table
from engine.reserving.reading.file import TRIANGLE
from tests.engine.reading.samples import COLUMNS, typed
from tests.engine.reading.saving import brief_and_long, styles, tried

amounts = st.builds(lambda units, places: units / 10**places, st.integers(-(10**8), 10**8), st.integers(0, 3))
days = st.dates(date(1905, 1, 1), date(2050, 1, 1))
ids = st.from_regex(r"[A-Z]{0,2}[0-9]{1,6}", fullmatch=True)
remarks = st.none() | st.sampled_from(["Smith, J", "O'Neil; Zoë", 'the "A" fund', "a|b", "5 High St", "Total"])
NAMES = ["equity", "spread", "lapse", "rate_10y", "property"]


@pytest.fixture
def read_back(tmp_path):
    def read_back(content, style, numbers, read):
        # The one documented assumption: where nothing else tells, commas between fields or a £ mean a decimal point.
        if style.marks[1] == "," and (style.separator == "," or "£" in style.money):
            written = [str(style.cell(number)).partition(",")[2] for number in numbers if number is not None]
            assume(any(sum(map(str.isdigit, decimals)) not in (0, 3) for decimals in written))
        note(content if style.separator else style)
        (path := tmp_path / "file").write_bytes(content)
        answers = {}
        while True:
            try:
                return read(path, Reading(**answers))
            except InputError as error:
                asked = {name: said for question in error.questions for name, said in style.answer(question).items()}
                if asked.keys() <= answers.keys():
                    raise
                answers |= asked

    return read_back


@brief_and_long
def test_an_extract(read_back, effort):
    member = st.tuples(ids, days, st.sampled_from("MF"), st.none() | amounts, st.none() | days, remarks)

    @tried(60 * effort)
    @given(st.lists(member, min_size=1, max_size=12), st.permutations(range(6)), styles())
    def check(members, order, style):
        header = ["id", "born", "sex", "pension", "died", "remark"]
        content = style.saved([header[at] for at in order], [[row[at] for at in order] for row in members])
        expected = dict(zip(header[:5], map(list, zip(*members, strict=True)), strict=False))
        expected["sex"] = [{"M": "male", "F": "female"}[sex] for sex in expected["sex"]]

        def read(path, reading):
            return typed(open_table(path, COLUMNS, reading, Limits()))

        assert read_back(content, style, expected["pension"], read) == expected

    check()


@brief_and_long
def test_a_triangle(read_back, effort):
    @tried(40 * effort)
    @given(st.integers(3, 6), st.booleans(), st.sampled_from([(0, 1), (1, 1), (12, 12)]), styles(), st.data())
    def check(size, wide, counting, style, data):
        rows = [data.draw(st.lists(amounts, min_size=size - at, max_size=size - at)) for at in range(size)]
        lags = [counting[0] + counting[1] * at for at in range(size)]
        square = [row + [None] * at for at, row in enumerate(rows)]
        if wide:
            content = style.saved(["origin", *map(str, lags)], [[2015 + at, *row] for at, row in enumerate(square)])
        else:
            cells = [[2015 + at, *cell] for at, row in enumerate(rows) for cell in zip(lags, row, strict=False)]
            content = style.saved(["accident_year", "development", "paid"], data.draw(st.permutations(cells)))

        def read(path, reading):
            return TRIANGLE.load(TRIANGLE.open(path, reading, Limits())).cells

        cells = read_back(content, style, [amount for row in rows for amount in row], read)

        assert cells.rows() == [(str(2015 + at), *row) for at, row in enumerate(square)]

    check()


@brief_and_long
def test_a_history(read_back, effort):
    @tried(40 * effort)
    @given(st.lists(amounts, min_size=3, max_size=15), st.sampled_from(["year", "date", None]), styles(), st.data())
    def check(losses, time, style, data):
        times = st.integers(1950, 2030) if time == "year" else days
        times = sorted(data.draw(st.lists(times, min_size=len(losses), max_size=len(losses), unique=True)))
        if time:
            content = style.saved([time, "loss"], data.draw(st.permutations(list(zip(times, losses, strict=True)))))
        else:
            # In a lone column a padded empty row is a blank cell, and a title cannot be two cells wide.
            assume(not (style.padded and style.empty_rows) and len(style.titles) < 4)
            content = style.saved(["loss"], [[loss] for loss in losses])

        def read(path, reading):
            history = series.load(open_table(path, series.columns("loss"), reading, Limits()), "loss")
            return series.look(history, series.SeriesParams(), "return")

        seen = read_back(content, style, losses, read)

        assert seen.values.tolist() == losses
        if time == "date":
            assert seen.timeline.ticks.astype("datetime64[D]").tolist() == times

    check()


@st.composite
def matrices(draw):
    """A symmetric matrix, and its rows as people fill them in: whole, or one triangle."""
    size = draw(st.integers(2, len(NAMES)))
    values = np.reshape(draw(st.lists(st.integers(-999, 999), min_size=size**2, max_size=size**2)), (size, size))
    matrix = np.tril(values, -1) / 1000 + np.tril(values, -1).T / 1000 + np.eye(size)
    kept = draw(st.sampled_from([np.ones((size, size)), np.tri(size), np.tri(size).T]))
    rows = [[name, *row] for name, row in zip(NAMES, np.where(kept, matrix, None).tolist(), strict=False)]
    return matrix, draw(st.permutations(rows))


@brief_and_long
def test_a_model_workbook(read_back, effort):
    @tried(15 * effort)
    @given(matrices(), styles([None], ["{}"]), st.data())
    def check(correlations, style, data):
        matrix, rows = correlations
        names = NAMES[: len(matrix)]
        factors = [[name, "normal", data.draw(amounts), data.draw(amounts.filter(lambda sd: sd > 0))] for name in names]
        terms = [[name, data.draw(amounts.filter(bool))] for name in names]
        sheets = {
            "Settings": [["convention", "loss"], ["copula", "gaussian"]],
            "Factors": style.rows(["name", "distribution", "mean", "sd"], factors),
            "Correlations": style.rows([data.draw(st.sampled_from(["", "factor"])), *names], rows),
            "Proxy": style.rows(["term", "coefficient"], terms),
        }

        model = read_back(style.book(sheets), style, [], lambda *file: MODEL.load(MODEL.open(*file, Limits())))

        assert [[factor.name, "normal", factor.mean, factor.sd] for factor in model.factors] == factors
        assert_array_equal(model.correlations, matrix)
        assert model.proxy.coefficients.tolist() == [coefficient for _, coefficient in terms]

    check()


@brief_and_long
def test_a_pasted_matrix(effort):
    @tried(40 * effort)
    @given(matrices(), styles(",;\t", ["{}"]), st.sampled_from([[], [""], ["factor"]]))
    def check(correlations, style, corner):
        matrix, rows = correlations
        assume(len(style.titles) < 4)
        text = style.saved([*corner, *NAMES[: len(matrix)]], rows).decode(style.encoding)
        note(repr(text))

        assert_array_equal(Matrix(**pasted(text)).filled(), matrix)

    check()
