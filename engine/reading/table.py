"""The second step: a grid to the typed columns that a study expects."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import polars as pl

from engine import wording
from engine.errors import Choice, InputError, ParamError, Question
from engine.reading import codes, dates, headers, layout, numbers
from engine.reading.cells import Cells, Distinct, Parsed, Remarks, blanked, nowhere, shorten, trimmed
from engine.reading.codes import Codes
from engine.reading.dates import DateSurvey
from engine.reading.grid import Grid, Kind, check_size
from engine.reading.numbers import NumberSurvey
from engine.reading.passes import Passes
from engine.reading.separators import SEPARATORS
from engine.reading.sheets import choose_sheet
from engine.reading.sources import Grids, open_grids
from engine.reading.spec import Column, Limits, Reading

__all__ = ["Parsed", "Table", "open_table", "table_in"]


def open_table(source: Any, columns: Sequence[Column], reading: Reading, limits: Limits) -> "Table":
    """Read a path, a `NamedFile`, or a polars or pandas frame, and find the expected `columns` in it."""
    known = [column.name for column in columns]
    for name in sorted(reading.columns.keys() - known):
        raise ParamError(f"columns: {name} is not an expected column. They are {wording.listing(known)}.")
    return table_in(open_grids(source, limits), columns, reading, limits)


def table_in(
    grids: Grids, columns: Sequence[Column], reading: Reading, limits: Limits, likely: Sequence[str] = ()
) -> "Table":
    """The table in a file that is open. `likely` are further names that would mark a row as its header."""
    names = layout.count_matches(columns, [*likely, *filter(None, reading.columns.values())])
    grid = choose_sheet(grids, reading.sheet, names)
    remarks = Remarks()
    if grid.separator:
        remarks.note(f"Columns are separated by {SEPARATORS[grid.separator]}.")
    if len(grids.sheets) > 1:
        remarks.note(f'The sheet "{grid.sheet}" was read.')
    header_row = None if grid.headers is not None else layout.find_header(grid, names)
    if grid.headers is None and any(column.stands_alone for column in columns):
        if header_row is None or layout.opens_with_data(grid, header_row, names):
            header_row = None
            remarks.note("The file has no header row, so its first row was read as data.")
    elif grid.headers is None and header_row is None:
        raise InputError(f"{grids.name} has no header row. Add a row that names the columns, above the data.")
    body = layout.cut_out(grid, header_row, grids.name, remarks)
    if not body.cells.height:
        raise InputError(f"{grids.name} has no rows of data. Export it again, with a header row and its data.")
    check_size(grids.name, limits, rows=body.cells.height, columns=body.cells.width)
    return Table(grids, grid, body, columns, reading, remarks)


class Table:
    """A file's data rows. A column is named by its expected name, or by its header in any case and spacing.

    Reading a column never raises for what a question could settle: call `settle` before using the values.
    """

    def __init__(
        self, grids: Grids, grid: Grid, body: layout.Body, columns: Sequence[Column], reading: Reading, remarks: Remarks
    ) -> None:
        self.name, self.sha256 = grids.name, grids.sha256
        self.cells = body.cells
        self.height = body.cells.height
        self.headers = body.cells.columns
        self.notes = remarks.notes
        self._grid, self._body, self._reading, self._remarks = grid, body, reading, remarks
        self._columns = {column.name: column for column in columns}
        self._matches = self._match()
        self.found = {name: self._matches[name][0] for name in self._columns if name in self._matches}
        self.others = [header for header in self.headers if header not in self.found.values()]
        self._books = codes.code_books(columns, self.found, reading.values)
        self._earliest = {self.header(name): year for name, year in reading.earliest_year.items()}
        if None in self._earliest:
            raise ParamError("earliest_year: each key must name a column of the file.")
        renamed = [
            f'"{header}" as {name}' for name, header in self.found.items() if headers.key(header) != headers.key(name)
        ]
        if renamed:
            remarks.note(f"Columns were matched by their headers: {wording.listing(renamed)}.")
        expected = {header: self._columns[name] for name, header in self.found.items()}
        self._passes = Passes({header: self._cells(header) for header in self.headers}, expected)

    def header(self, name: str) -> str | None:
        if name in self._columns:
            return self.found.get(name)
        return headers.lookup(name, self.headers) or self.found.get(headers.lookup(name, self.found) or "")

    def sample(self, most: int) -> "Table":
        """Rows spread evenly through the table, for a quick look at what kind of file it is."""
        step = -(-self.height // most)
        body = replace(self._body, cells=self.cells.gather_every(step), rows=self._body.rows.gather_every(step))
        return Table(
            Grids(self.name, self.sha256, []), self._grid, body, list(self._columns.values()), self._reading, Remarks()
        )

    def require(self, *names: str) -> None:
        """Refuse if any of these columns is missing, and ask which header each one is."""
        if missing := [name for name in names if self.header(name) is None]:
            listed = wording.listing(f'"{shorten(header)}"' for header in self.headers[:30])
            wanted = wording.listing(map(self._titled, missing))
            raise InputError(
                f"{self.name} has no column for {wanted}. Its columns are {listed}.",
                self._ask_for(missing) if self.others else [],
            )

    def text(self, name: str) -> pl.Series:
        """Trimmed, and null where blank."""
        return self._passes.once(trimmed, self._use(name)).alias(name)

    def numbers(self, name: str, *, mixed: bool = False) -> Parsed:
        """With `mixed`, 5% and a bare 4 are both read, and the caller settles what the 4 means."""
        header = self._use(name)
        cells = self._cells(header)
        if cells.raw.dtype.is_numeric():
            values = cells.raw.cast(pl.Float64)
            infinite = values.is_infinite().fill_null(False)
            return _named(Parsed(blanked(values, infinite), infinite), name)
        survey, stored = self._passes.once(NumberSurvey.of, header), self._stored(header)
        if stored is not None:
            survey = NumberSurvey(blanked(survey.text, stored.is_not_null()))
        others = partial(self._other_numbers, header)
        mark = self._reading.decimal or numbers.decimal_mark(cells, survey, others, self._grid.separator, self._remarks)
        parsed = numbers.parse(cells, survey, mark, self._remarks, mixed)
        return _named(parsed if stored is None else Parsed(parsed.values.fill_null(stored), parsed.unreadable), name)

    def number_lists(self, names: Sequence[str]) -> list[list[list[float | None] | None]]:
        """Columns whose cells each hold numbers joined by semicolons. An unreadable number is None."""
        columns = [self._cells(self._use(name)) for name in names]
        return numbers.parse_lists(columns, self._reading.decimal, self._remarks)

    def dates(self, name: str, *, history: bool = False) -> Parsed:
        """In a `history`, rows that step evenly by months can settle the day order and the century."""
        header = self._use(name)
        if self.cells[header].dtype == pl.Date:
            return _named(Parsed(self.cells[header], nowhere(self.height)), name)
        survey, given, remarks = self._passes.once(DateSurvey.of, header), self._reading.date_format, self._remarks
        expected = [found for key, found in self.found.items() if self._columns[key].kind == "date"]
        circles = [partial(self._date_surveys, among) for among in ({header, *expected}, [header], self.headers)]
        order = dates.day_order(survey, circles, given, remarks, history)
        earliest = self._earliest.get(header) or (dates.recent_start(survey, order) if history else None)
        years = dates.full_years(survey, name, earliest, remarks)
        serials = dates.serial_dates(survey, self._grid.epoch, given, remarks)
        return _named(dates.parse(survey, order, years, serials), name)

    def codes(self, name: str) -> Parsed:
        """An Enum of the column's meanings."""
        header = self._use(name)
        return _named(codes.parse(self._cells(header), self._codes(name), self._columns[name], self._remarks), name)

    def code_counts(self, name: str) -> list[tuple[str, str | None, int]]:
        """The commonest codes: each as written, its meaning if it has one, and its number of rows."""
        return self._codes(name).counts()

    def kind(self, name: str) -> Kind:
        """What nearly all of a column's filled cells are."""
        header, kinds = self._needed(name), self._grid.kinds
        if (stretch := (self._body.keys[header], self._body.rows[0], self.height)) not in kinds:
            kinds[stretch] = self._kind(header)
        return kinds[stretch]

    def settle(self) -> None:
        """Raise one `InputError` with every question met so far."""
        self._remarks.settle()

    def place(self, index: int, name: str) -> str:
        """Where the cell of data row `index` (from 0) is, with the row as a spreadsheet would number it."""
        return _place(self.name, self._grid.sheet, self._body.rows, self.header(name) or name, index)

    def empty_rows(self) -> list[int]:
        """The rows left out between the first data row and the last for being empty, numbered as in `place`."""
        rows, empty = self._body.rows, self._body.empty
        return (empty.filter(empty.is_between(rows[0], rows[-1])) + 1).to_list()

    def _match(self) -> dict[str, list[str]]:
        chosen = {}
        for name, wanted in self._reading.columns.items():
            if wanted is not None:
                header = headers.lookup(wanted, self.headers)
                if header is None:
                    raise InputError(f'{self.name} has no column "{wanted}".', [self._which(name, self.headers)])
                chosen[name] = [header]
        free = [header for header in self.headers if [header] not in chosen.values()]
        unsaid = [column for name, column in self._columns.items() if name not in self._reading.columns]
        return chosen | headers.candidates(free, unsaid)

    def _which(self, name: str, among: Sequence[str], suggestion: str | None = None) -> Question:
        choices = tuple(Choice(value=header, label=shorten(header)) for header in among)
        text = f'Which column holds "{self._columns[name].title}"?'
        return Question(text=text, param=("columns", name), choices=choices, suggestion=suggestion)

    def _ask_for(self, missing: Sequence[str]) -> list[Question]:
        likely = {name: headers.likely(self._columns[name], self.others) for name in missing if name in self._columns}
        # A header that would suit two columns is suggested for neither.
        claims = Counter(likely.values())
        return [self._which(name, self.others, guess if claims[guess] == 1 else None) for name, guess in likely.items()]

    def _titled(self, name: str) -> str:
        """A column's title, which is plainer, and its name, which `columns` takes."""
        title = self._columns[name].title if name in self._columns else name
        return name if title.casefold() == name.casefold() else f'"{title}" ({name})'

    def _needed(self, name: str) -> str:
        self.require(name)
        return str(self.header(name))

    def _use(self, name: str) -> str:
        """The header to take values from, with a question if a column that differs has as good a claim."""
        header, rivals = self._needed(name), self._matches.get(name, [])
        if any(not self.cells[rival].equals(self.cells[header]) for rival in rivals[1:]):
            listed = wording.listing(f'"{rival}"' for rival in rivals)
            self._remarks.doubt(
                f"{self.name} has more than one column for {name}: {listed}.", self._which(name, rivals)
            )
        return header

    def _cells(self, header: str) -> Cells:
        return Cells(header, self.cells[header], partial(_place, self.name, self._grid.sheet, self._body.rows, header))

    def _kind(self, header: str) -> Kind:
        raw = self.cells[header]
        if raw.null_count() == self.height:
            return "empty"
        if raw.dtype != pl.String:
            return "number" if raw.dtype.is_numeric() else "date"
        kind = self._passes.once(NumberSurvey.of, header).kind()
        return "date" if kind == "text" and self._passes.once(dates.are_dates, header) else kind

    def _codes(self, name: str) -> Codes:
        return Codes.of(self._passes.once(Distinct.of, self._needed(name)), self._books.get(name, {}))

    def _date_surveys(self, among: Sequence[str] | set[str]) -> list[DateSurvey]:
        surveys = [
            self._passes.once(DateSurvey.of, header) for header in among if self.cells[header].dtype == pl.String
        ]
        return [
            survey for survey in surveys if survey.cells.header not in self.others or survey.dated() or len(among) == 1
        ]

    def _other_numbers(self, header: str) -> Iterator[NumberSurvey]:
        for other in self.headers:
            # Stored numbers say nothing of how the numbers that are text were typed.
            if other != header and self.cells[other].dtype == pl.String and self._stored(other) is None:
                yield self._passes.once(NumberSurvey.of, other)

    def _stored(self, header: str) -> pl.Series | None:
        stored = self._grid.stored_numbers().get_column(self._body.keys[header], default=None)
        return None if stored is None or stored.null_count() == len(stored) else stored.gather(self._body.rows)


def _place(name: str, sheet: str | None, rows: pl.Series, header: str, index: int) -> str:
    where = name if sheet is None else f'{name}, sheet "{sheet}"'
    return f'{where}, row {rows[int(index)] + 1}, column "{header}"'


def _named(parsed: Parsed, name: str) -> Parsed:
    return Parsed(parsed.values.alias(name), parsed.unreadable.alias(name))
