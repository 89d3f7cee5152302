"""Whether a pack's result is the one that has just been recomputed.

On the same software, everything must be identical. On other software, exact figures must agree closely, simulated
ones within their standard errors, and statuses unless they are open to noise.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from engine import Finding, Result, registry
from engine.result import status_word
from engine.study import Row, TableSpec

IDENTICAL, AGREE, STANDARD_ERRORS = 1e-9, 1e-6, 4.5
# A pack could overstate its own standard errors, so they count for no more than this many times ours.
MOST_ERROR_RATIO = 3
# Columns of wording, which a later release may improve.
PROSE = ("note", "notes", "title", "name_in_text")


@dataclass
class Agreement:
    same_software: bool
    differences: list[str] = field(default_factory=list)
    # Simulated figures that have no standard error to be judged by.
    uncompared: int = 0
    # Weaknesses that a later engine finds, and the pack does not have.
    added: list[str] = field(default_factory=list)


def compare(packed: Result, ours: Result) -> Agreement:
    found = Agreement(same_software=packed.versions == ours.versions)
    specs = registry.find(ours.study).tables
    for name, table in packed.tables.items():
        if name not in ours.tables:
            found.differences.append(f"Table {name} is not one that the study gives.")
        else:
            _tables(name, table.to_dicts(), ours.tables[name].to_dicts(), specs[name], found)
    absent = [finding for finding in ours.findings if finding.id not in {other.id for other in packed.findings}]
    # Only a later engine can have tables and findings that the pack has not.
    if packed.versions.get("engine") == ours.versions.get("engine"):
        found.differences += [f"Table {name} is missing." for name in ours.tables if name not in packed.tables]
        found.differences += [f"Finding {finding.id} is missing." for finding in absent]
    found.added = [f"Not in the pack, but found now: {finding.headline}" for finding in absent if finding.is_weakness]
    if found.same_software:
        for part in ("findings", "charts", "sources"):
            dumps = (result.model_dump(mode="json", include={part})[part] for result in (packed, ours))
            found.differences += _unlike(part, *dumps)
    else:
        found.differences += _findings(packed, ours)
    return found


def _close(theirs: Any, ours: Any, tolerance: float, noise: float = 0) -> bool:
    if isinstance(theirs, int | float) and isinstance(ours, int | float):
        # The small floor is for figures that are zero but for rounding.
        return math.isclose(theirs, ours, rel_tol=tolerance, abs_tol=max(tolerance / 1000, noise))
    return bool(theirs == ours)


def _difference(place: str, theirs: Any, ours: Any) -> str:
    return f"{place}: the pack has {str(theirs)[:200]}, but the replay gives {str(ours)[:200]}."


def _unlike(place: str, theirs: Any, ours: Any) -> Iterator[str]:
    if isinstance(theirs, dict) and isinstance(ours, dict) and theirs.keys() == ours.keys():
        for key in theirs:
            yield from _unlike(f"{place}, {key}", theirs[key], ours[key])
    elif isinstance(theirs, list) and isinstance(ours, list) and len(theirs) == len(ours):
        for at, (one, other) in enumerate(zip(theirs, ours, strict=True), start=1):
            yield from _unlike(f"{place}, {one.get('id', at) if isinstance(one, dict) else at}", one, other)
    elif not _close(theirs, ours, IDENTICAL):
        yield _difference(place.capitalize(), theirs, ours)


def _tables(name: str, theirs: list[Row], ours: list[Row], spec: TableSpec, found: Agreement) -> None:
    if found.same_software:
        found.differences += _unlike(f"table {name}", theirs, ours) if len(theirs) == len(ours) else ()
    elif "*" in spec.simulated:
        found.uncompared += sum(map(len, theirs))
        return
    if len(theirs) != len(ours):
        found.differences.append(_difference(f"Table {name}", f"{len(theirs)} rows", len(ours)))
    elif not found.same_software:
        for at, (one, other) in enumerate(zip(theirs, ours, strict=True), start=1):
            for column, value in one.items():
                if column in PROSE:
                    continue
                if column in spec.simulated or (column.endswith("_se") and column.removesuffix("_se") in one):
                    found.uncompared += 1
                elif not _close(value, other.get(column), AGREE, _noise(f"{column}_se", one, other)):
                    found.differences.append(_difference(f"Table {name}, {at}, {column}", value, other.get(column)))


def _noise(error_column: str, theirs: Row, ours: Row) -> float:
    our_error, their_error = ours.get(error_column) or 0, theirs.get(error_column)
    their_error = min(abs(their_error), MOST_ERROR_RATIO * our_error) if isinstance(their_error, int | float) else 0
    return STANDARD_ERRORS * math.hypot(our_error, their_error)


def _findings(packed: Result, ours: Result) -> Iterator[str]:
    recomputed = {finding.id: finding for finding in ours.findings}
    for theirs in packed.findings:
        place, other = f"Finding {theirs.id}", recomputed.get(theirs.id)
        if other is None:
            yield _difference(place, status_word(theirs), "no such finding")
        elif status_word(theirs) != status_word(other):
            # The pack's own word that a status is open to noise counts only where the study simulates it.
            if not (other.open_to_noise or (theirs.open_to_noise and _is_simulated(other, ours))):
                yield _difference(place, status_word(theirs), status_word(other))
        elif not _close(theirs.amount, other.amount, AGREE) and not _is_in_table(theirs, packed):
            yield _difference(f"{place}, amount", theirs.amount, other.amount)


def _is_simulated(finding: Finding, result: Result) -> bool:
    return finding.table in _simulated_tables(result)


def _simulated_tables(result: Result) -> dict[str, pl.DataFrame]:
    return {
        name: table
        for name, table in result.tables.items()
        if any(f"{column}_se" in table.columns for column in table.columns)
    }


def _is_in_table(finding: Finding, packed: Result) -> bool:
    """A simulated amount is a figure from a simulated table, which is compared in its own right."""
    if finding.amount is None:
        return False
    in_units = finding.amount / (packed.params["scale"] or 1)
    rows = (row for table in _simulated_tables(packed).values() for row in table.rows())
    return any(_close(in_units, cell, AGREE) for row in rows for cell in row)
