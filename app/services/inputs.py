"""Turning a request for a study into checked input, for a run or a what-if."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import Field

from app.services import datasets
from app.services.access import Caller, needs
from app.services.site import Site
from app.shapes import Shape
from app.store.models import Dataset, Run
from engine import registry, runner
from engine.data import Data
from engine.params import Params, as_given, control_of, merged
from engine.reading.spec import FileParams, Reading
from engine.study import AnyStudy


class Request(Shape):
    study: str
    params: dict[str, Any] = Field({}, description="GET /api/studies gives each study's schema.")
    data: str | dict[str, str] | None = Field(None, description="A dataset's id, or ids by role.")


@dataclass(frozen=True)
class Inputs:
    site: Site
    study: AnyStudy
    params: Params
    datasets: Mapping[str, Dataset]

    @property
    def is_large(self) -> bool:
        return any(datasets.is_large(self.site, dataset) for dataset in self.datasets.values())

    @cached_property
    def data(self) -> dict[str, Data]:
        if not isinstance(self.params, FileParams):
            return {}
        return {
            role: self.site.read(
                self.study.name, role, self.site.files.of(dataset), self.params.reading(role).model_dump_json()
            )
            for role, dataset in self.datasets.items()
        }

    def options(self) -> Mapping[str, Sequence[str]]:
        """The column names that the study's params can take."""
        if self.is_large or not self.datasets:
            return {}
        return self.study.options({role: data.loaded for role, data in self.data.items()})

    def prepare(self) -> runner.Prepared:
        return runner.prepare(self.study.name, self.data, self.params.model_dump(exclude_unset=True))


@needs("analyst")
def gather(caller: Caller, request: Request) -> Inputs:
    """The request's own params, over what is remembered with its datasets."""
    study = registry.find(request.study)
    ids = runner.by_role(study, request.data)
    chosen = {role: datasets.get(caller, dataset_id) for role, dataset_id in ids.items()}
    if not chosen:
        return Inputs(caller.site, study, runner.check_params(study, request.params), chosen)
    remembered = {
        _param_name(study, role, name): answer
        for role, dataset in chosen.items()
        for name, answer in dataset.answers.items()
    }
    remembered = {name: answer for name, answer in remembered.items() if name in study.params.model_fields}
    params = runner.check_params(study, remembered | request.params)
    assert isinstance(params, FileParams)
    readings = {
        expected.role: merged(
            datasets.reading_for(Reading(**chosen[expected.role].reading), expected).model_dump(),
            params.reading(expected.role).model_dump(exclude_defaults=True),
        )
        for expected in study.inputs
        if expected.role in chosen
    }
    given = params.model_dump(exclude_unset=True) | {"readings": readings}
    return Inputs(caller.site, study, runner.check_params(study, given), chosen)


@needs("analyst")
def remember(caller: Caller, study: AnyStudy, data: Mapping[str, str], answers: Mapping[str, Any]) -> None:
    """Keep each answer with the dataset that it is about."""
    by_role = dict(answers.get("readings", {}))
    for param in answers.keys() - {"readings"}:
        role = next((file.role for file in study.inputs[1:] if param.startswith(f"{file.role}_")), study.inputs[0].role)
        name = param if role == study.inputs[0].role else param.removeprefix(f"{role}_")
        by_role = merged(by_role, {role: {name: answers[param]}})
    for role in by_role.keys() & data.keys():
        datasets.remember(caller, data[role], by_role[role])


@needs("analyst")
def correct_answers(caller: Caller, study: AnyStudy, data: Mapping[str, str], params: Mapping[str, Any]) -> None:
    """An answer that a form has since changed must not live on with the dataset, to be used again unseen."""
    for role, dataset_id in data.items():
        dataset = datasets.get(caller, dataset_id)
        now = {name: params.get(_param_name(study, role, name), answer) for name, answer in dataset.answers.items()}
        if now != dataset.answers:
            kept = {name: answer for name, answer in now.items() if answer is not None}
            datasets.remember(caller, dataset.id, dataset.reading | kept, afresh=True)


def _param_name(study: AnyStudy, role: str, answer: str) -> str:
    """A file's `extract_date` is that param where it is the main file, and `later_extract_date` in the role `later`."""
    return answer if role == study.inputs[0].role else f"{role}_{answer}"


def own_params(run: Run) -> dict[str, Any]:
    """What a run was told, without defaults and without the readings that its datasets would give it anyway."""
    study = registry.find(run.study)
    params = as_given(study.params, run.params)
    expected = {file.role: file for file in study.inputs}
    readings = {
        used.role: reading
        for used in run.inputs
        if Reading(**(reading := run.params["readings"].get(used.role, {}))).model_dump()
        != datasets.reading_for(Reading(**used.dataset.reading), expected[used.role]).model_dump()
    }
    return {name: value for name, value in (params | {"readings": readings}).items() if name != "readings" or value}


def for_another_file(study: AnyStudy, params: Mapping[str, Any]) -> dict[str, Any]:
    """One file's reading, extract date or SCR must not pass silently to another."""
    fields = study.params.model_fields
    return {
        name: value for name, value in params.items() if name in fields and not control_of(fields[name]).of_the_file
    }
