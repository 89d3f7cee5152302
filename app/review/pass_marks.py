"""A plan's pass marks, which are params, and whether a run has loosened them."""

from collections.abc import Iterable, Mapping
from typing import Any

from engine import Finding, wording
from engine.findings import PassMark, Rule
from engine.study import AnyStudy

# By rule and mark, or for a mark that several rules share by its param.
Marks = dict[tuple[str, ...], tuple[Rule, PassMark]]


def marks_of(rules: Iterable[Rule | None]) -> Marks:
    """Each mark once, under the path of the param that sets it."""
    marks: Marks = {}
    for rule in filter(None, rules):
        for mark in rule.marks:
            marks.setdefault((mark.param,) if mark.param else ("pass_marks", rule.id, mark.name), (rule, mark))
    return marks


def applied(findings: Iterable[Finding]) -> Marks:
    return marks_of(finding.rule for finding in findings)


def values(marks: Marks) -> dict[tuple[str, ...], float]:
    return {path: mark.value for path, (_, mark) in marks.items()}


def planned(study: AnyStudy, params: Mapping[str, Any]) -> dict[tuple[str, ...], float]:
    """The value of each of a study's marks under these params."""

    def value(path: tuple[str, ...], default: float) -> float:
        chosen = params.get(path[0]) if len(path) == 1 else params.get(path[0], {}).get(path[1], {}).get(path[2])
        return default if chosen is None else float(chosen)

    return {path: value(path, default) for path, default in values(marks_of(study.rules)).items()}


def param_names(study: AnyStudy) -> set[str]:
    return {path[0] for path in marks_of(study.rules)}


def label(study: AnyStudy, mark: PassMark) -> str:
    if mark.param in study.params.model_fields:
        return str(study.params.model_fields[mark.param].title)
    return f"{wording.sentence_case(mark.name.replace('_', ' '))} mark"


def title(study: AnyStudy, rule: Rule, mark: PassMark) -> str:
    """A label that stands without its rule beside it."""
    return label(study, mark) + ("" if mark.param else f" for {rule.measure[0].lower()}{rule.measure[1:].rstrip('.')}")


def loosened(study: AnyStudy, marks: Marks, baselines: Mapping[str, Mapping[tuple[str, ...], float]]) -> list[str]:
    """A sentence for each mark that is looser than in a baseline, naming the first such."""
    sentences = []
    for path, (rule, mark) in marks.items():
        for name, baseline in baselines.items():
            before = baseline.get(path, mark.value)
            if mark.value > before if mark.looser == "higher" else mark.value < before:
                sentences.append(f"{title(study, rule, mark)}: {mark.value:g}, against {before:g} {name}.")
                break
    return sentences
