"""The costly passes over a table's columns. Each is made once, and in a long table the expected ones run together."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import polars as pl

from engine.reading.cells import Cells, Distinct, trimmed
from engine.reading.dates import DateSurvey
from engine.reading.numbers import NumberSurvey
from engine.reading.spec import Column

T = TypeVar("T")
_FIRST_PASS: dict[str, Callable[[Cells], Any]] = {
    "date": DateSurvey.of,
    "number": NumberSurvey.of,
    "code": Distinct.of,
    "text": trimmed,
}
# With fewer, a thread spends longer compiling its patterns than reading its column.
_ROWS_FOR_THREADS = 20_000
# Kept from file to file, since polars keeps compiled patterns with the thread.
_THREADS = ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="reading")


class Passes:
    def __init__(self, cells: Mapping[str, Cells], expected: Mapping[str, Column]) -> None:
        """Both are by header."""
        self._cells, self._expected = cells, expected
        self._made: dict[tuple[Any, str], Future[Any]] = {}

    def once(self, work: Callable[[Cells], T], header: str) -> T:
        if not self._made and len(self._cells[header].raw) >= _ROWS_FOR_THREADS:
            self._start_first_passes()
        if (work, header) not in self._made:
            done: Future[T] = Future()
            done.set_result(work(self._cells[header]))
            self._made[work, header] = done
        result: T = self._made[work, header].result()
        return result

    def _start_first_passes(self) -> None:
        for header, column in self._expected.items():
            if self._cells[header].raw.dtype == pl.String:
                work = _FIRST_PASS[column.kind]
                self._made[work, header] = _THREADS.submit(work, self._cells[header])
