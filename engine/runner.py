"""The one path from files and params to a result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
import polars.selectors as cs

from engine import registry
from engine.data import Data, load
from engine.errors import ParamError
from engine.params import Params, validated
from engine.reading.spec import Limits, Reading
from engine.result import Result, versions
from engine.simulation import Job
from engine.study import AnyStudy


@dataclass(frozen=True)
class Prepared:
    """A run whose input has passed every check."""

    study: AnyStudy
    params: Params
    data: Mapping[str, Data]
    work: Any

    @property
    def seconds(self) -> float:
        return self.study.seconds(self.params, self.work)

    def execute(self, job: Job | None = None) -> Result:
        study = self.study
        computed = study.compute(self.params, self.work, job or Job())
        # Undefined numbers are null, never NaN or infinite.
        finite = pl.when(cs.float().is_finite()).then(cs.float()).name.keep()
        tables = {name: computed[name].with_columns(finite) for name in study.tables if name in computed}
        findings = study.judge(self.params, tables)
        disclosed = study.disclose(tables)
        charts = tuple(study.describe(self.params, disclosed, findings))
        # What viewers may see can be too little to draw.
        drawn = {None, *(chart.id for chart in charts)}
        return Result(
            study=study.name,
            params=self.params.model_dump(mode="json"),
            findings=tuple(f if f.chart in drawn else f.model_copy(update={"chart": None}) for f in findings),
            charts=charts,
            sources={role: data.source for role, data in self.data.items()},
            versions=versions() | self.params.software(),
            tables=tables,
            shared_tables={name: table for name, table in disclosed.items() if not study.tables[name].record_level},
        )


def run(study: str, data: Any = None, **params: Any) -> Result:
    """Run a study. `data` is a path, a polars or pandas frame, what `read` returned, or a dict of them by role."""
    return prepare(study, data, params).execute()


def read(study: str, path: Any, **params: Any) -> Data | dict[str, Data]:
    """Read a study's data once, to pass to `run` many times. `params` are kept as defaults for those runs."""
    declared = registry.find(study)
    checked = check_params(declared, params)
    data = {
        role: load(declared, role, source, checked, Limits(), defaults=params)
        for role, source in by_role(declared, path).items()
    }
    return data if isinstance(path, Mapping) else next(iter(data.values()))


def prepare(study: str, data: Any, given: Mapping[str, Any], limits: Limits | None = None) -> Prepared:
    """Read the data and check the params, or raise `InputError`. Nothing is simulated yet."""
    declared = registry.find(study)
    sources = by_role(declared, data)
    for source in sources.values():
        if isinstance(source, Data):
            kept = {key: value for key, value in source.defaults.items() if key in declared.params.model_fields}
            given = kept | dict(given)
    params = check_params(declared, given)
    for expected in declared.inputs:
        if expected.required and expected.role not in sources:
            raise ParamError(f"The {study} study needs data: {expected.title.lower()} (role {expected.role}).")
    loaded = {role: load(declared, role, source, params, limits or Limits()) for role, source in sources.items()}
    work = declared.prepare(params, {role: data.loaded for role, data in loaded.items()})
    return Prepared(declared, params, loaded, work)


def by_role(study: AnyStudy, data: Any) -> dict[str, Any]:
    """A lone file takes the study's first role."""
    if data is None or (isinstance(data, Mapping) and not data):
        return {}
    roles = [expected.role for expected in study.inputs]
    if not roles:
        raise ParamError(f"The {study.name} study takes no data.")
    sources = dict(data) if isinstance(data, Mapping) else {roles[0]: data}
    for role in sources.keys() - roles:
        raise ParamError(f"The {study.name} study has no data role {role!r}. Its roles are {', '.join(roles)}.")
    return sources


def check_params(study: AnyStudy, given: Mapping[str, Any]) -> Params:
    params: Params = validated(study.params, given)
    readings: Mapping[str, Reading] = getattr(params, "readings", {})
    by_role(study, readings)
    rules = {rule.id: rule for rule in study.rules}
    for rule_id, chosen in params.pass_marks.items():
        if rule_id not in rules:
            raise ParamError(f"pass_marks: there is no rule {rule_id!r}. The rules are {', '.join(rules)}.")
        marks = {mark.name: mark for mark in rules[rule_id].under(params).marks}
        for name in chosen:
            if name not in marks:
                raise ParamError(f"pass_marks: {rule_id} has no mark {name!r}. Its marks are {', '.join(marks)}.")
            if marks[name].param:
                raise ParamError(f"pass_marks: set the param {marks[name].param} to move {rule_id}'s {name}.")
    return params
