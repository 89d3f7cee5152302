"""Where a pack's workbook holds each figure, so that the PDF can point to it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl
from xlsxwriter.utility import xl_rowcol_to_cell

from app.render.spreadsheets import LONGEST_SHEET_NAME
from app.review.manifest import Manifest
from engine import Finding, Result


@dataclass(frozen=True)
class Trail:
    manifest: Manifest
    results: Mapping[str, Result]

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each run's number, which its section of the PDF and its sheets share."""
        in_order = dict.fromkeys([*(test.result_id for test, _ in self.manifest.review.leads), *self.manifest.runs])
        return {run_id: number for number, run_id in enumerate(in_order, start=1)}

    def sheet(self, run_id: str, table: str | None) -> str | None:
        """None for a table that a pack may not hold. It is never in a user's words, which Excel might refuse."""
        return f"{self.numbers[run_id]} {table}"[:LONGEST_SHEET_NAME] if table in self.results[run_id].tables else None

    def amount_cell(self, run_id: str, finding: Finding) -> str | None:
        """The cell of the finding's sheet that holds its amount, of either sign and in the run's unit, if one does."""
        result = self.results[run_id]
        if not finding.amount or finding.table not in result.tables:
            return None
        size = abs(finding.amount) / (result.params.get("scale") or 1)
        cells = (
            xl_rowcol_to_cell(row, at)
            for at, column in enumerate(result.tables[finding.table])
            if column.dtype.is_numeric()
            for row, value in enumerate(column.cast(pl.Float64), start=1)
            if value is not None and math.isclose(abs(value), size, rel_tol=1e-9)
        )
        return next(cells, None)

    def source(self, run_id: str, finding: Finding) -> str:
        sheet, cell = self.sheet(run_id, finding.table), self.amount_cell(run_id, finding)
        if sheet is None:
            return f"Table “{finding.table}”, which only analysts may see." if finding.table else ""
        return f"Sheet “{sheet}”; the amount is in {cell}." if cell else f"Sheet “{sheet}”."
