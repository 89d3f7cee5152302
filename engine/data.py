"""A study's input once it has been read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.errors import InputError, ParamError
from engine.params import Params
from engine.reading.spec import FileParams, Limits, Reading
from engine.result import Source
from engine.study import AnyStudy, Input


@dataclass(frozen=True)
class Data:
    """Typed columns, ready for any number of runs."""

    input: Input = field(repr=False)
    source: Source
    reading: Reading = field(repr=False)
    loaded: Any = field(repr=False)
    defaults: Mapping[str, Any] = field(default_factory=dict)


def load(
    study: AnyStudy, role: str, source: Any, params: Params, limits: Limits, defaults: Mapping[str, Any] | None = None
) -> Data:
    """Read a path, a `NamedFile` or a frame as the study's input `role`. Data already read is only checked."""
    assert isinstance(params, FileParams)
    expected = next(candidate for candidate in study.inputs if candidate.role == role)
    reading = _own_part(params.reading(role), study, expected)
    if isinstance(source, Data):
        if source.input is not expected:
            raise ParamError(
                f"{source.source.name} was read as {source.input.title.lower()}. Read it for {study.name}."
            )
        if source.reading != reading:
            raise ParamError(f"{source.source.name} has been read already. To read it in another way, read it again.")
        return source
    try:
        table = expected.open(source, reading, limits)
        loaded = expected.load(table)
    except InputError as error:
        if expected is study.inputs[0] or not error.questions:
            raise
        # An answer about a further file must not be taken for one about the main file.
        asked = [
            question.model_copy(update={"param": ("readings", role, *question.param)}) for question in error.questions
        ]
        raise InputError(error.problem, asked) from None
    described = Source(name=table.name, sha256=table.sha256, rows=table.height, notes=tuple(table.notes))
    return Data(expected, described, reading, loaded, defaults or {})


def _own_part(reading: Reading, study: AnyStudy, expected: Input) -> Reading:
    """What is said of every file may name columns that only another of the study's files has."""
    elsewhere = {column.name for file in study.inputs for column in file.columns} - {
        column.name for column in expected.columns
    }
    parts = {name: said for name, said in reading if isinstance(said, dict)}
    return reading.model_copy(
        update={name: {key: said[key] for key in said if key not in elsewhere} for name, said in parts.items()}
    )
