"""A model's workbook, put into the shape of the JSON format, with the place of each cell."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from engine import wording
from engine.errors import InputError
from engine.reading.cells import shorten
from engine.reading.grid import Grid
from engine.reading.headers import key
from engine.reading.numbers import NumberSurvey
from engine.reading.sources import Grids
from engine.reading.spec import Column, Limits, Reading
from engine.reading.table import Table, table_in

_SHEETS = {
    "settings": ("settings", "setting", "modelsettings"),
    "factors": ("factors", "factor", "riskfactors"),
    "correlations": ("correlations", "correlation", "correlationmatrix", "corr"),
    "proxy": ("proxy", "proxymodel", "proxyterms", "proxyfunction", "polynomial"),
    "instructions": ("instructions", "notes", "readme", "cover"),
}
_SETTINGS: dict[tuple[str, ...], tuple[str, ...]] = {
    ("convention",): ("convention", "signconvention"),
    ("copula", "family"): ("copula", "family", "copulafamily", "copulatype"),
    ("copula", "df"): ("df", "dof", "copuladf", "degreesoffreedom", "copuladegreesoffreedom"),
}
_FACTOR_COLUMNS = (
    Column("name", "Factor", "text", ("risk factor", "factor name", "risk")),
    Column("label", "Description", "text"),
    Column("unit", "Units", "text"),
    Column("distribution", "Marginal", "text", ("dist", "marginal distribution")),
    Column("mean", "Average", "number"),
    Column("sd", "Standard deviation", "number", ("std", "stdev", "std dev", "volatility")),
    Column("location", "Loc", "number"),
    Column("scale", "Scale", "number"),
    Column("df", "Degrees of freedom", "number", ("dof",)),
    Column("mu", "μ", "number"),
    Column("sigma", "σ", "number"),
    Column("shift", "Offset", "number"),
)
_LIST_COLUMNS = (Column("probabilities", "Probability", "text", ("percentiles",)), Column("values", "Value", "text"))
_PROXY_COLUMNS = (
    Column("term", "Terms", "text", ("monomial",)),
    Column("coefficient", "Coefficients", "number", ("coef", "coeff", "value", "estimate")),
)


def part_named(sheet: str) -> str | None:
    """The part of a model that a sheet's name stands for, in any case and after any numbering."""
    return next((part for part, spellings in _SHEETS.items() if key(sheet).lstrip("0123456789") in spellings), None)


class ModelBook:
    def __init__(self, grids: Grids, reading: Reading, limits: Limits, notes: list[str]) -> None:
        self._grids, self._limits, self._notes = grids, limits, notes
        self._reading = Reading(decimal=reading.decimal)
        self._places: dict[tuple[str | int, ...], str] = {}
        self._sheets: dict[str, Grid] = {}
        for grid in grids.sheets:
            if (part := part_named(str(grid.sheet))) and part != "instructions":
                if part in self._sheets:
                    raise InputError(f"{grids.name} has two sheets for the {part}. Rename the one that is not in use.")
                self._sheets[part] = grid
                self._places[part,] = f'{grids.name}, sheet "{grid.sheet}"'

    def contents(self) -> dict[str, Any]:
        settings, factors = self._settings(), self._factors()
        names = [factor[column] for factor in factors for column in ("name", "label") if factor.get(column)]
        return settings | {"factors": factors, "correlations": self._correlations(names), "proxy": self._proxy()}

    def place(self, keys: tuple[str | int, ...]) -> str:
        """The cell, or failing that the row or the sheet."""
        return next(self._places[keys[:end]] for end in range(len(keys), 0, -1) if keys[:end] in self._places)

    def _settings(self) -> dict[str, Any]:
        if "settings" not in self._sheets:
            raise InputError(
                f'{self._grids.name} has no sheet "settings". Add one, with the convention and the copula.'
            )
        sheet, found = self._places["settings",], dict[str, Any]()
        self._places |= {keys: f"{sheet}, {spellings[0]}" for keys, spellings in _SETTINGS.items()}
        for number, row in enumerate(self._sheets["settings"].cells.head(1000).iter_rows(), 1):
            cells = [(cell or "").strip() for cell in row]
            at = next((at for at, cell in enumerate(cells[:-1]) if cell), None)
            if at is None or cells[at + 1].casefold() in ("", "-", "n/a", "na", "none", "value"):
                continue
            setting, value = cells[at : at + 2]
            keys = next((keys for keys, spellings in _SETTINGS.items() if key(setting) in spellings), None)
            if keys is None:
                self._notes.append(f'"{shorten(setting)}" is not one of a model\'s settings, and was not used.')
            elif found.setdefault(keys[-1], value) != value:
                raise InputError(f"{sheet}, row {number}: {setting} is set twice. Keep one row.")
            else:
                self._places[keys] = f"{sheet}, row {number}, {setting}"
        if "df" in found:
            survey = NumberSurvey(pl.Series([found["df"]]))
            found["df"] = survey.values(self._reading.decimal or survey.likelier)[0] or found["df"]
        return {"convention": found.pop("convention", None), "copula": found}

    def _factors(self) -> list[dict[str, Any]]:
        table = self._table("factors", (*_FACTOR_COLUMNS, *_LIST_COLUMNS))
        rows = self._rows("factors", table, _FACTOR_COLUMNS, "name", "distribution")
        lists = [column.name for column in _LIST_COLUMNS if column.name in table.found]
        for name, column in zip(lists, table.number_lists(lists), strict=True):
            for at, numbers in enumerate(column):
                if numbers and None in numbers:
                    raise InputError(f"{table.place(at, name)}: write numbers joined by semicolons, as in 0.1; 0.5.")
                rows[at][name] = numbers
        if table.others:
            self._notes.append(f"These columns of the factors were not used: {wording.listing(table.others)}.")
        self._finish("factors", table)
        return rows

    def _correlations(self, names: Sequence[str]) -> list[tuple[str, str, float]]:
        if not self._filled("correlations"):
            unknown = [f'"{grid.sheet}"' for grid in self._grids.sheets if not part_named(str(grid.sheet))]
            if unknown and "correlations" not in self._sheets:
                raise InputError(
                    f'{self._grids.name} has no sheet "correlations". If {wording.listing(unknown, "or")} holds '
                    "them, rename it. If every correlation is 0, add an empty sheet of that name."
                )
            self._notes.append("No correlations are given, so all are 0.")
            return []
        table = self._table("correlations", (), names)
        first, *headers = table.headers
        known = set(map(key, names))
        # A column of remarks may stand beside the matrix.
        headers = [header for header in headers if key(header) in known or table.kind(header) != "text"]
        rows = [name or "" for name in table.text(first)]
        entries: list[tuple[str, str, float]] = []
        for header in headers:
            for at, rho in enumerate(_numbers(table, header)):
                if rho is not None:
                    self._places["correlations", len(entries)] = table.place(at, header)
                    entries.append((rows[at], header, rho))
        self._finish("correlations", table)
        if {rho for row, column, rho in entries if key(row) == key(column)} == {100}:
            self._notes.append("The correlations have 100 down the diagonal, and were read as per cents.")
            return [(row, column, rho / 100) for row, column, rho in entries]
        return entries

    def _proxy(self) -> list[dict[str, Any]]:
        if not self._filled("proxy"):
            return []
        table = self._table("proxy", _PROXY_COLUMNS)
        rows = self._rows("proxy", table, _PROXY_COLUMNS, "term", "coefficient")
        self._finish("proxy", table)
        return [{name: value for name, value in row.items() if value is not None} for row in rows]

    def _filled(self, part: str) -> bool:
        """Whether the sheet is there and holds a figure, and not only headings."""
        return part in self._sheets and any(
            NumberSurvey(cells).values(mark).count() for cells in self._sheets[part].cells for mark in ".,"
        )

    def _table(self, part: str, columns: Sequence[Column], names: Sequence[str] = ()) -> Table:
        sheet = Grids(self._grids.name, None, [self._sheets[part]])
        try:
            return table_in(sheet, columns, self._reading, self._limits, names)
        except InputError as error:
            raise type(error)(error.problem.replace(sheet.name, f"{self._places[part,]},", 1)) from None

    def _rows(self, part: str, table: Table, columns: Sequence[Column], *needed: str) -> list[dict[str, Any]]:
        if missing := [f'"{name}"' for name in needed if name not in table.found]:
            raise InputError(f"{self._places[part,]} has no column {wording.listing(missing, 'or')}. Add it.")
        names = [column.name for column in (*columns, *_LIST_COLUMNS)]
        for at in range(table.height):
            self._places |= {(part, at, name): table.place(at, name) for name in names}
            self._places[part, at] = table.place(at, needed[0]).rpartition(", column")[0]
        read = {
            column.name: _numbers(table, column.name) if column.kind == "number" else table.text(column.name).to_list()
            for column in columns
            if column.name in table.found
        }
        return [dict(zip(read, row, strict=True)) for row in zip(*read.values(), strict=True)]

    def _finish(self, part: str, table: Table) -> None:
        table.settle()
        self._notes += [f'Sheet "{self._sheets[part].sheet}": {note}' for note in table.notes]


def _numbers(table: Table, name: str) -> list[float | None]:
    # Each row has a unit of its own, so 15% may stand above a bare 60.
    parsed = table.numbers(name, mixed=True)
    for at in parsed.unreadable.arg_true().head(1):
        raise InputError(f'{table.place(at, name)}: "{shorten(table.text(name)[at])}" is not a number. Correct it.')
    return parsed.values.to_list()
