"""The model as a study's input: JSON, or a workbook."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from engine import wording
from engine.capital.model.checks import Keys, checked
from engine.capital.model.margins import Factor
from engine.capital.model.model import CapitalModel
from engine.capital.model.template import template
from engine.errors import InputError, LimitError
from engine.reading.spec import Limits, Reading
from engine.study import Input

if TYPE_CHECKING:
    from engine.reading.sources import Grids

LARGEST_FILE, MOST_VALUES = 20 * 10**6, 10**6
_WANTED = "a capital model: a JSON file with the key factors, or a workbook with a sheet of that name, like the example"
_LEVELS = {"1-in-200 low": 0.005, "median": 0.5, "1-in-200 high": 0.995}


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A file that is a model. It is checked only when loaded, so that one with a slip is still known for what it is."""

    name: str
    sha256: str | None
    notes: list[str]
    read: Callable[[], CapitalModel]

    @cached_property
    def model(self) -> CapitalModel:
        return self.read()

    @cached_property
    def cells(self) -> pl.DataFrame:
        try:
            rows = [_described(factor) for factor in self.model.factors]
        except InputError:
            rows = []
        words = dict.fromkeys(("factor", "label", "unit", "distribution", "parameters"), pl.String)
        return pl.DataFrame(rows, schema={**words, **dict.fromkeys(_LEVELS, pl.Float64)}, orient="row")

    @property
    def height(self) -> int:
        return self.cells.height


def _described(factor: Factor) -> tuple[Any, ...]:
    name, label, unit, distribution, *_ = (given := factor.model_dump()).values()
    parameters = ", ".join(
        f"{key} {'; '.join(f'{number:.10g}' for number in (value if isinstance(value, tuple) else [value]))}"
        for key, value in list(given.items())[4:]
    )
    quantiles = (wording.rounded(value, 4) for value in factor.quantile(list(_LEVELS.values())))
    return name, label, unit, distribution, parameters, *quantiles


def open_model(source: Any, reading: Reading, limits: Limits) -> ModelFile:
    """Open a path, a `NamedFile`, its `Grids`, or a dict in the JSON format."""
    from engine.capital.model.workbook import part_named
    from engine.reading.sources import ZIP, Grids, open_grids, small_file

    if isinstance(source, Mapping):
        return _from_json(source, "The model", None)
    if isinstance(source, Grids):
        return _from_workbook(source, reading, limits)
    name, sha256, data = small_file(source, min(LARGEST_FILE, limits.file_bytes), _WANTED)
    if data.startswith(ZIP):
        return _from_workbook(open_grids(source, limits, wanted=part_named), reading, limits)
    if data.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{"):
        # Parsed and checked, a value takes hundreds of times its size in the file.
        if data.count(b",") > MOST_VALUES:
            raise LimitError(f"{name} holds more values than a model's limit of {MOST_VALUES:,}. Leave some out.")
        try:
            return _from_json(json.loads(data), name, sha256)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name} is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. Correct it there."
            ) from None
        except InputError:
            raise
        except RecursionError:
            raise InputError(f"{name} has brackets nested far deeper than a model's. Check the file.") from None
        except ValueError:
            raise InputError(f"{name} cannot be read as JSON. Save it again, as UTF-8.") from None
    raise InputError(f"{name} is not {_WANTED}.")


def _from_workbook(grids: "Grids", reading: Reading, limits: Limits) -> ModelFile:
    from engine.capital.model.workbook import ModelBook, part_named

    if not any(part_named(str(grid.sheet)) == "factors" for grid in grids.sheets):
        raise InputError(f"{grids.name} is not {_WANTED}.")
    notes: list[str] = []
    book = ModelBook(grids, reading, limits, notes)
    return ModelFile(grids.name, grids.sha256, notes, lambda: checked(book.contents(), grids.name, book.place, notes))


def _from_json(given: Mapping[str, Any], name: str, sha256: str | None) -> ModelFile:
    if "factors" not in given:
        raise InputError(f"{name} is not {_WANTED}. Its keys are {wording.listing(list(given)[:10]) or 'none'}.")

    def place(keys: Keys) -> str:
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")
        factor = given["factors"][keys[1]] if keys[0] == "factors" and len(keys) > 1 else None
        return f"{name}, {path}" + (f" ({factor['name']})" if isinstance(factor, dict) and "name" in factor else "")

    notes: list[str] = []
    return ModelFile(name, sha256, notes, lambda: checked(given, name, place, notes))


MODEL = Input(
    role="model",
    title="Capital model",
    help="The risk factors, their correlations and the proxy, as a workbook or JSON. Fill in the example workbook.",
    columns=(),
    load=lambda file: file.model,
    suits=lambda _file: True,
    example=template,
    opener=open_model,
)
