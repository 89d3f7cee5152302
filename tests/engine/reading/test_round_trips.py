"""What Python's own writers write is read back."""

import csv
import io
from contextlib import suppress
from datetime import date

import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.errors import InputError
from engine.reading.fields import Fields
from tests.engine.reading.samples import HEADER, listed, typed

quick = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
separators = st.sampled_from(",;\t|")
awkward = st.text('ab1 ,;|"\né€', max_size=40)


def written(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


@quick
@given(st.lists(awkward, min_size=1, max_size=8), separators, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_text(read, names, separator, encoding):
    rows = [["id", "name", "pension"], *([f"P{number}", name, number] for number, name in enumerate(names))]

    table = read(written(rows, delimiter=separator).encode(encoding))

    assert table.text("name").to_list() == [name.strip() or None for name in names]


@quick
@given(st.lists(st.lists(awkward, min_size=1, max_size=5), min_size=1, max_size=8), st.sampled_from([1, 1000]))
def test_field_counts(rows, repeats):
    fields = Fields.of(written(rows).encode() * repeats, ",")

    assert np.concatenate(list(fields.widths())).tolist() == [len(row) for row in rows] * repeats


@quick
@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([("", "."), (",", "."), ("'", "."), ("", ","), (".", ","), ("\u00a0", ",")]),
    st.sampled_from(["{}", "£{}", "{} €"]),
    st.sampled_from(["-{}", "({})", "{}-", "−{}"]),
    separators,
)
def test_numbers(read, pence, marks, money, negative, separator):
    sizes = [money.format(f"{abs(p) / 100:,.2f}".translate(dict(zip(b",.", marks, strict=True)))) for p in pence]
    cells = [negative.format(size) if p < 0 else size for p, size in zip(pence, sizes, strict=True)]

    assert typed(read(listed(separator, pension=cells)))["pension"] == [p / 100 for p in pence]


@quick
@given(
    st.lists(st.dates(date(1700, 1, 1), date(2100, 1, 1)), max_size=8),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%d-%b-%Y", "%A, %B %d, %Y"]),
    separators,
)
def test_dates(read, days, spelling, separator):
    days = [*days, date(1940, 11, 23)]

    assert typed(read(listed(separator, born=[day.strftime(spelling) for day in days])))["born"] == days


@quick
@given(st.sampled_from(["", HEADER]), st.text('019,,,;"\n\r -./eM%(', max_size=60))
def test_any_text_is_read_or_refused(read, header, text):
    with suppress(InputError):
        table = read(header + text)
        assert all(len(values) == table.height for values in typed(table).values())
