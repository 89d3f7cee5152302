"""The pack's workbook: its findings, and every table of every run."""

from collections.abc import Mapping

import polars as pl

from app.render import spreadsheets
from app.review.manifest import Manifest
from engine import Result
from engine.findings import USES
from engine.result import status_word


def pack_workbook(manifest: Manifest, results: Mapping[str, Result]) -> bytes:
    review = manifest.review
    contents: list[tuple[str, ...]] = [("Findings", f"{review.name}. {manifest.standing}", "", "")]
    sheets = []
    for number, (run_id, run) in enumerate(manifest.runs.items(), start=1):
        for name, table in run.tables.items():
            # Sheets are never named in a user's words, which Excel might refuse.
            sheets.append((f"{number} {name}"[: spreadsheets.LONGEST_SHEET_NAME], results[run_id].tables[name]))
            contents.append((sheets[-1][0], table.title, run.name, run_id))
    findings = [
        {
            "model": review.model_of(test).name,
            "test": test.name,
            "finding": item.finding.id,
            "status": status_word(item.finding),
            "headline": item.finding.headline,
            "use": USES.get(item.finding.use, "All"),
            "for comparison": item.finding.for_comparison,
            f"amount ({review.currency})": item.amount,
            "basis of amount": item.estimate and item.estimate.basis,
            "override": item.override and f"{item.override.status.capitalize()}: {item.override.reason}",
            "response": item.response and item.response.kind,
            "reason": item.response and item.response.reason,
            "owner": item.response and item.response.owner,
            "due": item.response and item.response.due,
            "detail": item.finding.detail,
        }
        for test in review.tests
        for item in test.items
    ]
    front = [
        ("Contents", pl.DataFrame(contents, ["sheet", "table", "run", "run id"], orient="row")),
        ("Findings", pl.DataFrame(findings, infer_schema_length=None)),
    ]
    return spreadsheets.workbook([*front, *sheets], created=manifest.made_at)
