"""A result for someone at a terminal."""

import polars as pl
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from app.render.cells import cell_text
from engine import Result
from engine.result import status_word
from engine.wording import printable

STYLES = {"Red": "bold red", "Amber": "bold yellow", "Green": "bold green"}
MOST_ROWS = 12


def show(result: Result, table_names: list[str]) -> None:
    console = Console(highlight=False)
    findings = Table.grid(padding=(0, 2))
    findings.add_column(no_wrap=True)
    for finding in result.findings:
        word = status_word(finding)
        aside = (
            f"\n{printable(finding.detail)}" if finding.is_weakness else " (for comparison)" * finding.for_comparison
        )
        findings.add_row(
            Text(word, STYLES.get(word, "dim")), Text.assemble(printable(finding.headline), (aside, "dim"))
        )
    console.print(findings)
    for name in table_names:
        console.print(_table(name, result.tables[name]))
    sizes = ", ".join(f"{name} ({table.height:,})" for name, table in result.tables.items())
    console.print(Text(f"\nTables and their rows: {sizes}.\nShow one with --table NAME, or all with --json.", "dim"))


def _table(name: str, table: pl.DataFrame) -> Table:
    rows = [[Text(printable(cell_text(cell))) for cell in row] for row in table.iter_rows()]
    # A few long rows read better down the page.
    if table.height <= MOST_ROWS < table.width:
        shown = Table(
            *(Column(overflow="fold") for _ in range(table.height + 1)), title=name, show_header=False, box=None
        )
        for column, *cells in zip(table.columns, *rows, strict=True):
            shown.add_row(column, *cells)
        return shown
    shown = Table(*(Column(Text(column), overflow="fold") for column in table.columns), title=name, box=None)
    for row in rows:
        shown.add_row(*row)
    return shown
