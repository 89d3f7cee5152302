"""The zip: a PDF, a workbook, each run's result document, and a manifest."""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

from pydantic import ValidationError

from app import render, resources, review
from app.review.manifest import FORMAT, Manifest
from engine import InputError, Result
from engine.reading import zips
from engine.reading.spec import Limits
from engine.result import release, versions

MANIFEST, PDF, WORKBOOK = "manifest.json", "pack.pdf", "tables.xlsx"
Members = dict[str, bytes]


def document_name(run_id: str) -> str:
    return f"runs/{run_id}.json"


@cache
def made_with() -> dict[str, str]:
    sources = [Path(str(package.__file__)).parent for package in (render, review)]
    libraries = {name: version(name) for name in ("matplotlib", "typst", "xlsxwriter")}
    return versions() | libraries | {"pack": release(*sources, resources.folder("static") / "pack")}


def results_in(manifest: Manifest, members: Members) -> dict[str, Result]:
    return {run_id: run.result(json.loads(members[document_name(run_id)])) for run_id, run in manifest.runs.items()}


def drawn(manifest: Manifest, results: Mapping[str, Result]) -> Members:
    """The same manifest and results give the same PDF and workbook, so a replay can check both."""
    # matplotlib and Typst are slow to import, and no page needs them.
    from app.render.pack_pdf import pack_pdf
    from app.render.pack_workbook import pack_workbook
    from app.render.trail import Trail

    trail = Trail(manifest, results)
    return {PDF: pack_pdf(trail), WORKBOOK: pack_workbook(trail)}


def build(manifest: Manifest, results: Mapping[str, Result]) -> bytes:
    members = {document_name(run_id): result.to_json().encode() for run_id, result in results.items()}
    # Drawn from what is packed, exactly as a replay will draw them.
    manifest = Manifest.model_validate_json(manifest.model_dump_json())
    members = drawn(manifest, results_in(manifest, members)) | members
    files = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    members[MANIFEST] = manifest.model_copy(update={"files": files}).model_dump_json(indent=1).encode()
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def member(archive: bytes, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return opened.read(name)


def unpack(archive: bytes, limits: Limits) -> Members:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            unpacking = zips.Unpacking(opened, "the pack", limits.unpacked_bytes)
            for part in opened.infolist():
                unpacking.check(part)
            return {part.filename: opened.read(part) for part in opened.infolist() if not part.is_dir()}
    except InputError:
        raise
    except zips.DAMAGE:
        raise InputError("This is not a pack, or it is damaged. Download its zip again.") from None


def manifest_in(members: Members) -> Manifest:
    try:
        written = json.loads(members[MANIFEST])
        if written["format"] > FORMAT:
            raise InputError("This pack was made by a later release of Tailwise. Upgrade to replay it.")
        return Manifest.model_validate(written)
    except (KeyError, TypeError, RecursionError, UnicodeDecodeError, json.JSONDecodeError, ValidationError):
        raise InputError(f"This pack's {MANIFEST} is missing or has been altered. Download its zip again.") from None
