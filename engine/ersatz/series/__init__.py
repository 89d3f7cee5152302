"""Reading a history of losses, returns, prices or inflation."""

from engine.ersatz.series.history import History, columns, load, options, suits
from engine.ersatz.series.params import Kind, SeriesParams
from engine.ersatz.series.reading import Seen, Series, look, read
from engine.ersatz.series.summary import SERIES_TABLE, data_read, series_table

__all__ = [
    "SERIES_TABLE",
    "History",
    "Kind",
    "Seen",
    "Series",
    "SeriesParams",
    "columns",
    "data_read",
    "load",
    "look",
    "options",
    "read",
    "series_table",
    "suits",
]
