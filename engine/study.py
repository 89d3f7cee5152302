"""A study, declared once. The command line, API schema, form, result page and pack all come from this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import polars as pl

from engine.charts import Chart
from engine.errors import Choice
from engine.findings import Finding, Rule
from engine.params import Params, control_of
from engine.reading.spec import Column, Limits, Reading
from engine.simulation import Job

Tables = dict[str, pl.DataFrame]
Row = dict[str, Any]
# What each input's `load` returned, by role.
Loaded = Mapping[str, Any]
P = TypeVar("P", bound=Params)
Work = TypeVar("Work")


class Opened(Protocol):
    """A file that has been opened, such as the reader's `Table`. `cells` is what a preview shows of it."""

    @property
    def name(self) -> str: ...
    @property
    def sha256(self) -> str | None: ...
    @property
    def height(self) -> int: ...
    @property
    def notes(self) -> Sequence[str]: ...
    @property
    def cells(self) -> pl.DataFrame: ...


@dataclass(frozen=True)
class Input:
    """A file that a study takes."""

    role: str
    title: str
    help: str
    columns: tuple[Column, ...]
    # Typed columns, whatever the study's params: it is kept, so that a what-if never rereads the file.
    load: Callable[[Any], Any]
    # Whether the headers look like this kind of file.
    suits: Callable[[Any], bool]
    # A generated file to download and try: a table, or the sheets of a workbook.
    example: Callable[[], pl.DataFrame | Mapping[str, pl.DataFrame]]
    required: bool = True
    # For a file that is not one table of named columns, what takes the place of `open_table`.
    opener: Callable[[Any, Reading, Limits], Opened] | None = None

    def open(self, source: Any, reading: Reading, limits: Limits) -> Opened:
        # A study with no file never pays for importing the reader.
        from engine.reading.table import open_table

        return (
            self.opener(source, reading, limits) if self.opener else open_table(source, self.columns, reading, limits)
        )


@dataclass(frozen=True)
class TableSpec:
    title: str
    # One row for each person or claim: analysts see it, viewers and packs never do.
    record_level: bool = False
    # A simulated column NAME has its standard error in NAME_se. These are the simulated ones with none; "*" is all.
    simulated: tuple[str, ...] = ()


@dataclass(frozen=True)
class Live:
    """A param that a result page can move, and so a viewer too.

    It is a slider from `low` to `high`, or without them a choice among its control's labels or the study's `options`.
    """

    param: str
    low: float | None = None
    high: float | None = None
    step: float = 1
    percent: bool = False
    # Where the slider starts when the run left the param to the data.
    resolved: Callable[[Tables], float | None] = lambda _tables: None
    # For a part of a param, such as one factor of one scenario: the keys down to it, and its own label.
    keys: tuple[str, ...] = ()
    label: str | None = None
    # For a list param whose items come from the data: any number of these may be chosen.
    choices: tuple[Choice, ...] = ()
    # Controls that share a group are folded away together under its name.
    group: str | None = None
    # The finding that answers this control, to be shown beside it.
    finding: str | None = None

    @property
    def path(self) -> tuple[str, ...]:
        return (self.param, *self.keys)

    def value_in(self, params: Mapping[str, Any]) -> Any:
        part: Any = params
        for key in self.path:
            part = (part or {}).get(key)
        return part


@dataclass(frozen=True)
class Study(Generic[P, Work]):
    """One kind of test, as four steps: prepare, compute, judge, describe."""

    name: str
    title: str
    question: str
    summary: str
    params: type[P]
    # Every refusal and question comes from here, quickly, before anything is simulated.
    prepare: Callable[[P, Loaded], Work]
    compute: Callable[[P, Work, Job], Tables]
    # Findings in the order that a reader should meet them: the first weakness speaks for the run.
    judge: Callable[[P, Tables], Sequence[Finding]]
    # The first chart is the one for the board. Charts draw the tables and compute no statistics.
    describe: Callable[[P, Tables, Sequence[Finding]], Sequence[Chart]]
    # A rough time for `compute`, to keep long work out of what-ifs.
    seconds: Callable[[P, Work], float]
    tables: Mapping[str, TableSpec]
    rules: tuple[Rule, ...]
    inputs: tuple[Input, ...] = ()
    # The role of the file whose figures are money, and so whose unit a form must ask for.
    money_in: str | None = None
    live: tuple[Live, ...] = ()
    # Controls that depend on the data, from those of a run's shared tables that have 100 rows or fewer.
    more_live: Callable[[Tables], Sequence[Live]] = field(default=lambda _tables: ())
    # For each param that names columns, the names that this data offers.
    options: Callable[[Loaded], Mapping[str, Sequence[str]]] = field(default=lambda _loaded: {})
    # The tables as a viewer or a pack may have them, with no group small enough to point to a person.
    disclose: Callable[[Tables], Tables] = field(default=lambda tables: tables)

    @property
    def live_columns(self) -> list[str]:
        """The live params that name columns. Viewers choose among only those that an analyst has offered."""
        return [live.param for live in self.live if control_of(self.params.model_fields[live.param]).widget]

    def declaration(self) -> dict[str, Any]:
        """What a program needs to know to run this study, as JSON."""
        return {
            "name": self.name,
            "title": self.title,
            "question": self.question,
            "summary": self.summary,
            "params": self.params.model_json_schema(),
            "live": [live.param for live in self.live],
            "inputs": [
                {"role": file.role, "required": file.required, "columns": [column.name for column in file.columns]}
                for file in self.inputs
            ],
            "tables": {name: asdict(spec) for name, spec in self.tables.items()},
            "rules": [rule.model_dump(mode="json") | {"text": rule.text} for rule in self.rules],
        }


AnyStudy = Study[Any, Any]
