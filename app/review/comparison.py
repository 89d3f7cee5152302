"""Which findings moved between two runs of a test, and what differed."""

from collections.abc import Iterator, Sequence

from app.review import pass_marks
from app.review.dossier import Comparison, Item, Move, RunRecord
from engine import registry, wording
from engine.reading.spec import Reading
from engine.result import status_word

NOISE = {"seed", "trials"}
ABSENT, DATA = "Absent", "the data"


def compare(before: RunRecord, earlier: Sequence[Item], after: RunRecord, later: Sequence[Item]) -> Comparison:
    old, new = (
        {item.finding.id: item for item in items if not item.finding.for_comparison} for items in (earlier, later)
    )
    moves = [_move(old.get(name), new.get(name)) for name in new | old]
    marks = (pass_marks.values(pass_marks.applied(item.finding for item in items)) for items in (earlier, later))
    differed = tuple(causes(before, after, marks_differ=_differ(*marks)))
    return Comparison(run_id=before.id, causes=differed, moves=tuple(filter(None, moves)))


def since(before: Item | None, after: Item) -> str:
    if before is None:
        return "New"
    was = status_word(before.finding)
    return "Unchanged" if was == status_word(after.finding) else f"Was {was.lower()}"


def _move(before: Item | None, after: Item | None) -> Move | None:
    """A finding has moved if its status has, or if it is a weakness and the first three figures of its amount have."""
    words = [status_word(item.finding) if item else ABSENT for item in (before, after)]
    amounts = [item.amount if item else None for item in (before, after)]
    sizes = {amount and wording.rounded(amount, 3) for amount in amounts}
    item = after or before
    resized = item is not None and item.finding.is_weakness and len(sizes) > 1
    if item is None or set(words) <= {ABSENT, "Info"} or (words[0] == words[1] and not resized):
        return None
    return Move(
        finding_id=item.finding.id,
        headline=item.finding.headline,
        before=words[0],
        after=words[1],
        amount_before=amounts[0],
        amount_after=amounts[1],
    )


def _differ(before: dict[tuple[str, ...], float], after: dict[tuple[str, ...], float]) -> bool:
    return any(before[path] != after[path] for path in before.keys() & after.keys())


def causes(before: RunRecord, after: RunRecord, *, marks_differ: bool) -> Iterator[str]:
    study = registry.find(after.study)
    fields = study.params.model_fields
    changed = {name for name in before.params.keys() & after.params.keys() if before.params[name] != after.params[name]}
    reading = changed & {"readings", *Reading.model_fields}
    settings = [
        _in_a_sentence(field.title or name)
        for name, field in fields.items()
        if name in changed - NOISE - reading - pass_marks.param_names(study)
    ]
    files = [{role: source.sha256 for role, source in run.sources.items()} for run in (before, after)]
    possible = {
        DATA: files[0] != files[1],
        "how the data was read": bool(reading) and files[0] == files[1],
        f"the settings ({wording.listing(settings)})": bool(settings),
        "a pass mark": marks_differ,
        "the engine's version": before.versions != after.versions,
    }
    yield from (cause for cause, holds in possible.items() if holds)
    if changed & NOISE and not any(possible.values()):
        yield "only simulation noise"


def _in_a_sentence(title: str) -> str:
    """An abbreviation keeps its capitals."""
    return title if title[:2].isupper() else title[:1].lower() + title[1:]
