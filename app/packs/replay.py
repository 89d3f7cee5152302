"""Recomputing a pack from its data, and checking everything in it against the outcome."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import polars as pl

from app.packs import agreement, archive
from app.packs.archive import Members
from app.review import grading
from app.review.manifest import Manifest
from engine import InputError, Result, runner, wording
from engine.errors import Value
from engine.reading.spec import Limits, NamedFile
from engine.simulation import Job

Outcome = Literal["identical", "agrees", "differs", "missing data", "not checked"]
MOST_NOTES = 8


class Check(Value):
    subject: str
    outcome: Outcome
    notes: tuple[str, ...] = ()


class Report(Value):
    """Viewers read this, so it quotes only what the pack itself could hold."""

    title: str
    sha256: str
    checks: tuple[Check, ...]

    @property
    def agrees(self) -> bool:
        return all(check.outcome in ("identical", "agrees", "not checked") for check in self.checks)

    @property
    def verdict(self) -> str:
        if self.agrees:
            unchecked = any(check.outcome == "not checked" for check in self.checks)
            return (
                "Every run was recomputed, and agrees with the pack."
                + " Its PDF and workbook were not checked." * unchecked
            )
        if any(check.outcome == "differs" for check in self.checks):
            return "The pack does not agree with what was recomputed."
        return "Some data could not be found, so not every run was recomputed. A pack holds no data: the firm keeps it."


def replay(zipped: bytes, data_dir: Path, limits: Limits, job: Job) -> Report:
    members = archive.unpack(zipped, limits)
    manifest = archive.manifest_in(members)
    title, sha256 = f"{manifest.review.name}. {manifest.standing}", hashlib.sha256(zipped).hexdigest()
    try:
        packed = archive.results_in(manifest, members)
    except (KeyError, TypeError, ValueError, RecursionError, pl.exceptions.PolarsError):
        broken = Check(
            subject="The pack's own files", outcome="differs", notes=("A run's result is missing or altered.",)
        )
        return Report(title=title, sha256=sha256, checks=(broken,))
    paths = _by_fingerprint(data_dir, {size for run in manifest.runs.values() for size in run.sizes.values()})
    checks = []
    for done, (run_id, result) in enumerate(packed.items()):
        step = job.part(done, len(packed) + 1)
        checks.append(_recompute(manifest.runs[run_id].name, result, paths, limits, step))
        step.progress(1)
    return Report(title=title, sha256=sha256, checks=(*checks, _own_files(manifest, members, packed, limits)))


def _by_fingerprint(folder: Path, sizes: set[int]) -> dict[str | None, Path]:
    """Names count for nothing: a file is known by its bytes."""
    paths: dict[str | None, Path] = {}
    for path in folder.rglob("*") if sizes else ():
        try:
            if path.is_file() and path.stat().st_size in sizes:
                with path.open("rb") as file:
                    paths[hashlib.file_digest(file, "sha256").hexdigest()] = path
        except PermissionError:
            continue
    return paths


def _recompute(name: str, packed: Result, paths: dict[str | None, Path], limits: Limits, job: Job) -> Check:
    if missing := [source for source in packed.sources.values() if source.sha256 not in paths]:
        notes = (f"No file has the fingerprint of {source.name} ({source.sha256})." for source in missing)
        return Check(subject=name, outcome="missing data", notes=tuple(notes))
    files = {role: NamedFile(paths[file.sha256], file.name, str(file.sha256)) for role, file in packed.sources.items()}
    try:
        ours = runner.prepare(packed.study, files, packed.params, limits).execute(job).shared()
    except InputError:
        refused = "The study refuses this data with these params. 'tailwise run' gives its reason."
        return Check(subject=name, outcome="differs", notes=(refused,))
    found = agreement.compare(packed, ours)
    if found.differences:
        return _differs(name, found.differences)
    if found.same_software:
        return Check(subject=name, outcome="identical")
    others = wording.listing(key for key in ours.versions if ours.versions[key] != packed.versions.get(key))
    note = f"The software differs ({others}), so tables and statuses were compared, but not wording or charts."
    skipped = f"{wording.count(found.uncompared, 'simulated figure')} with no standard error could not be compared."
    return Check(subject=name, outcome="agrees", notes=(note, *[skipped] * bool(found.uncompared), *found.added))


def _differs(subject: str, differences: list[str]) -> Check:
    more = [f"And {len(differences) - MOST_NOTES:,} more."] * (len(differences) > MOST_NOTES)
    return Check(subject=subject, outcome="differs", notes=(*differences[:MOST_NOTES], *more))


def _own_files(manifest: Manifest, members: Members, packed: dict[str, Result], limits: Limits) -> Check:
    """The summary, the PDF and the workbook must show the results that have just been checked."""
    subject = "The pack's own files"
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    differences = [
        f"{name} is missing or is not as the manifest lists it."
        for name in dict.fromkeys([archive.PDF, archive.WORKBOOK, *manifest.files])
        if name not in digests or digests[name] != manifest.files.get(name)
    ]
    if differences := [*differences, *_summary_faults(manifest, packed)]:
        return _differs(subject, differences)
    redrawn = archive.drawn(manifest, packed)
    # A workbook is itself a zip, whose bytes depend on the compressor.
    same = {
        archive.PDF: redrawn[archive.PDF] == members[archive.PDF],
        archive.WORKBOOK: archive.unpack(redrawn[archive.WORKBOOK], limits)
        == archive.unpack(members[archive.WORKBOOK], limits),
    }
    if manifest.made_with != archive.made_with() and not all(same.values()):
        note = (
            "Other software drew the PDF and the workbook, so they cannot be checked against the results. "
            "Compare the SHA-256 above with the one on the pack's page."
        )
        return Check(subject=subject, outcome="not checked", notes=(note,))
    if differences := [f"{name} is not what the pack's results draw." for name in same if not same[name]]:
        return _differs(subject, differences)
    return Check(subject=subject, outcome="identical")


def _summary_faults(manifest: Manifest, packed: dict[str, Result]) -> Iterator[str]:
    review = manifest.review
    for model in review.models:
        tests = [test for test in review.tests if test.model_id == model.id]
        if any(part != grading.reliance(part.use, tests) for part in model.reliance):
            yield f"The manifest's status for “{model.name}” does not follow from its findings."
    for test in review.tests:
        if test.run is None:
            continue
        result = packed.get(test.run.id)
        said = (test.run.study, test.run.params, test.run.sources, tuple(item.finding for item in test.items))
        if result is None or said != (result.study, result.params, result.sources, result.findings):
            yield f"The manifest's account of “{test.name}” is not that of its run."
            continue
        for item in test.items:
            own = grading.amount_in(review.currency, item.finding, result.params)
            amount = item.estimate.amount * review.scale if item.estimate and own is None else own
            if (item.amount, item.material) != (amount, (amount or 0) > review.materiality * review.scale):
                yield f"The manifest's amount for {item.finding.id} of “{test.name}” is not that of its run."
