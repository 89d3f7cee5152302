"""The pack's workbook: its findings, and every table of every run."""

import polars as pl

from app.render import spreadsheets
from app.render.cells import money_unit
from app.render.trail import Trail
from engine.findings import USES
from engine.result import status_word


def pack_workbook(trail: Trail) -> bytes:
    manifest, review = trail.manifest, trail.manifest.review
    contents: list[tuple[str, ...]] = [("Findings", f"{review.name}. {manifest.standing}", "", "", "")]
    sheets = []
    for run_id in trail.numbers:
        run, result = manifest.runs[run_id], trail.results[run_id]
        for name, table in run.tables.items():
            sheet = str(trail.sheet(run_id, name))
            sheets.append((sheet, result.tables[name]))
            contents.append((sheet, table.title, run.name, run_id, money_unit(result.params)))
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
            "sheet": trail.sheet(test.result_id, item.finding.table),
            "cell of amount": trail.amount_cell(test.result_id, item.finding),
            "pass marks": item.finding.rule and item.finding.rule.text,
            "run id": test.result_id,
        }
        for test in review.tests
        for item in test.items
    ]
    front = [
        ("Contents", pl.DataFrame(contents, ["sheet", "table", "run", "run id", "money is in"], orient="row")),
        ("Findings", pl.DataFrame(findings, infer_schema_length=None)),
    ]
    return spreadsheets.workbook([*front, *sheets], created=manifest.made_at)
