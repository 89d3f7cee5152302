"""The web process does not measure or open a file again for each step that a user takes."""

import io
from unittest.mock import Mock

import polars as pl

from app.services import datasets, inputs
from app.services.access import operator
from engine import registry
from engine.reading import workbook


def test_a_workbook_is_opened_once_from_upload_to_form_and_again_only_after_erasure(
    site, analyst, extract_csv, monkeypatch
):
    pl.read_csv(extract_csv).write_excel(book := io.BytesIO())
    for name in ("workbook_size", "workbook_grids"):
        monkeypatch.setattr(workbook, name, Mock(wraps=getattr(workbook, name)))

    dataset = datasets.upload(analyst.caller, "book.xlsx", [book.getvalue()])
    seen = datasets.inspect(analyst.caller, dataset, registry.find("survival").inputs[0])
    datasets.remember(analyst.caller, dataset.id, {"decimal": ".", "extract_date": "2025-12-31"})
    prepared = inputs.gather(analyst.caller, inputs.Request(study="survival", data=dataset.id)).prepare()

    assert seen.table.height == prepared.data["extract"].source.rows == extract_csv.count(b"\n") - 1
    assert (workbook.workbook_size.call_count, workbook.workbook_grids.call_count) == (1, 1)

    datasets.erase(operator(site), dataset.id)
    datasets.upload(analyst.caller, "book.xlsx", [book.getvalue()])

    assert workbook.workbook_grids.call_count == 2
