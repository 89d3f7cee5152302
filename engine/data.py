"""A study's input once it has been read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.errors import ParamError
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
    # A study with no file never pays for importing the reader.
    from engine.reading.table import open_table

    assert isinstance(params, FileParams)
    expected = next(candidate for candidate in study.inputs if candidate.role == role)
    reading = params.reading(role)
    if isinstance(source, Data):
        if source.input is not expected:
            raise ParamError(
                f"{source.source.name} was read as {source.input.title.lower()}. Read it for {study.name}."
            )
        if source.reading != reading:
            raise ParamError(f"{source.source.name} has been read already. To read it in another way, read it again.")
        return source
    table = open_table(source, expected.columns, reading, limits)
    loaded = expected.load(table)
    described = Source(name=table.name, sha256=table.sha256, rows=table.height, notes=tuple(table.notes))
    return Data(expected, described, reading, loaded, defaults or {})
