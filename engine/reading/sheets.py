"""Which sheet of a workbook holds the table."""

from collections.abc import Callable

from engine.errors import Choice, InputError, Question
from engine.reading import headers, layout
from engine.reading.grid import Grid
from engine.reading.sources import Grids


def choose_sheet(grids: Grids, wanted: str | None, names: Callable[[list[str]], int]) -> Grid:
    """The sheet asked for, or the only one that suits. `names` counts the expected columns among a row's cells."""
    sheets = {grid.sheet: grid for grid in grids.sheets if grid.sheet is not None and grid.cells.height}
    if grids.sheets and grids.sheets[0].sheet is None:
        return grids.sheets[0]
    if not sheets:
        raise InputError(f"{grids.name} is empty. Export it again, with a header row and its data.")
    if wanted is not None and (found := headers.lookup(wanted, sheets)):
        return sheets[found]
    shown = {sheet: grid for sheet, grid in sheets.items() if not grid.hidden} or sheets
    merits = {sheet: _merit(grid, names) for sheet, grid in shown.items()}
    best = max(merits, key=merits.__getitem__)
    # Half the best sheet's columns are enough to be a rival: it may hold the deaths, or last year's extract.
    suited = [sheet for sheet, merit in merits.items() if 2 * merit >= merits[best]]
    if wanted is None and len(suited) == 1:
        return sheets[best]
    problem = "more than one sheet that could hold the data" if wanted is None else f'no data on a sheet "{wanted}"'
    choices = tuple(Choice(value=sheet, label=sheet) for sheet in sheets)
    question = Question(text="Which sheet should be read?", param=("sheet",), choices=choices, suggestion=best)
    raise InputError(f"{grids.name} has {problem}.", [question])


def _merit(grid: Grid, names: Callable[[list[str]], int]) -> float:
    """The number of expected columns. A table with none still beats a page of notes."""
    row = layout.find_header(grid, names)
    if row is None or row + 1 == grid.cells.height:
        return 0
    return names(layout.header_cells(grid, row)) or 0.1 * (grid.cells.width > 1)
