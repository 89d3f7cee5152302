import hashlib
import io
import json

import openpyxl
import polars as pl
import pytest

import engine
from engine import registry
from tests.serving import ended


def test_an_upload_goes_to_the_same_result_as_python(analyst, jobs, extract_csv, tmp_path):
    dataset = analyst.http.put("/api/datasets?name=book.csv", content=extract_csv).json()
    params = {"extract_date": "2025-12-31"}

    started = analyst.http.post("/api/runs", json={"study": "survival", "data": dataset["id"], "params": params})
    run = ended(analyst.http, started.json()["id"])

    (tmp_path / "book.csv").write_bytes(extract_csv)
    direct = json.loads(engine.run("survival", tmp_path / "book.csv", **params).to_json())
    assert dataset["sha256"] == hashlib.sha256(extract_csv).hexdigest()
    assert dataset["suits"] == ["survival", "graduation", "mortality-timeline"]
    assert (run["state"], run["progress"]) == ("done", 1)
    for part in ("tables", "findings", "charts", "sources"):
        assert run["result"][part] == direct[part]


def test_a_missing_answer_is_a_question_and_stores_no_run(analyst, extract):
    reply = analyst.http.post("/api/runs", json={"study": "survival", "data": extract.id})

    assert reply.status_code == 422
    assert [(q["param"], q["suggestion"]) for q in reply.json()["questions"]] == [(["extract_date"], "2025-12-31")]
    assert analyst.http.get("/api/runs").json() == []


def test_answers_are_remembered_with_the_dataset_and_a_request_overrides_them(analyst, extract_csv):
    coded = extract_csv.replace(b",dead,", b",D,")
    dataset = analyst.http.put("/api/datasets?name=coded.csv", content=coded).json()["id"]
    answers = {"values": {"status": {"D": "dead"}}, "extract_date": "2025-12-31"}
    analyst.http.put(f"/api/datasets/{dataset}/answers", json=answers).raise_for_status()

    def what_if(**params):
        return analyst.http.post("/api/what-if", json={"study": "survival", "data": dataset, "params": params})

    assert what_if().json()["params"]["extract_date"] == "2025-12-31"
    assert what_if(extract_date="2026-01-15").json()["params"]["extract_date"] == "2026-01-15"
    assert what_if(values={"status": {"D": "commuted"}}).status_code == 422


@pytest.mark.parametrize("content", [b"", b"%PDF-1.7\n\x00\x01\x02", b"PK\x03\x04 not a workbook"])
def test_an_unreadable_upload_leaves_nothing_behind(analyst, site, content):
    reply = analyst.http.put("/api/datasets?name=odd.csv", content=content)

    assert reply.status_code == 422
    assert "odd.csv" in reply.json()["detail"]
    assert analyst.http.get("/api/datasets").json() == []
    assert [*site.files.kept.iterdir(), *site.files.incoming.root.iterdir()] == []


@pytest.mark.parametrize("streamed", [False, True])
def test_an_upload_over_the_limit_is_refused(analyst, site, extract_csv, streamed):
    site.settings = site.settings.model_copy(update={"max_upload_bytes": 1000})

    reply = analyst.http.put("/api/datasets?name=big.csv", content=iter([extract_csv]) if streamed else extract_csv)

    assert reply.status_code == 413
    assert "1,000" in reply.json()["detail"]
    assert [*site.files.kept.iterdir(), *site.files.incoming.root.iterdir()] == []


@pytest.mark.parametrize(
    ("body", "status", "word"),
    [
        ({"study": "tea-leaves"}, 422, "ersatz"),
        ({"study": "ersatz", "params": {"confidence": 99.5}}, 422, "confidence"),
        ({"study": "ersatz", "params": {"histroy": 5}}, 422, "histroy"),
        ({"study": "ersatz", "params": {"pass_marks": {"promise": {"purple": 1}}}}, 422, "purple"),
        ({"study": "ersatz", "params": {"trials": 10**9}}, 413, "stored run"),
        ({"study": "survival"}, 422, "data"),
        ({"study": "survival", "data": "nothing"}, 404, "dataset"),
        ({"params": {}}, 422, "study"),
    ],
)
def test_a_bad_what_if_is_told_why(analyst, body, status, word):
    reply = analyst.http.post("/api/what-if", json=body)

    assert reply.status_code == status
    assert word in reply.json()["detail"]


def test_a_file_stays_while_a_run_or_another_dataset_needs_it(analyst, site, extract, extract_csv, survival_run):
    twin = analyst.http.put("/api/datasets?name=twin.csv", content=extract_csv).json()["id"]

    assert analyst.http.delete(f"/api/datasets/{extract.id}").status_code == 409
    assert analyst.http.delete(f"/api/runs/{survival_run.id}").status_code == 204
    assert analyst.http.delete(f"/api/datasets/{extract.id}").status_code == 204
    assert site.files.of(extract).path.read_bytes() == extract_csv
    assert analyst.http.delete(f"/api/datasets/{twin}").status_code == 204
    assert list(site.files.kept.iterdir()) == []


def test_tables_download_with_the_figures_of_the_result(analyst, survival_run):
    address = f"/api/runs/{survival_run.id}"
    deaths = [row["deaths"] for row in analyst.http.get(address).json()["result"]["tables"]["summary"]]

    as_csv = pl.read_csv(analyst.http.get(f"{address}/tables/summary.csv").content)
    sheet = openpyxl.load_workbook(io.BytesIO(analyst.http.get(f"{address}/tables/summary.xlsx").content)).active

    assert as_csv["deaths"].to_list() == deaths
    assert ("deaths", *deaths) in list(sheet.iter_cols(values_only=True))


@pytest.mark.parametrize(("study", "role"), [(s.name, file.role) for s in registry.studies() for file in s.inputs[:1]])
def test_each_example_file_suits_its_study(analyst, study, role):
    example = analyst.http.get(f"/api/studies/{study}/examples/{role}")

    assert study in analyst.http.put("/api/datasets?name=example.csv", content=example.content).json()["suits"]


def test_an_unknown_route_is_not_answered_with_a_page(analyst):
    assert analyst.http.get("/api/typo").status_code == 404
    assert "/api/what-if" in analyst.http.get("/openapi.json").json()["paths"]


def test_an_analyst_gets_a_file_back_as_it_was_and_that_is_logged(analyst, extract, extract_csv):
    assert analyst(f"GET /datasets/{extract.id}/file") == extract_csv
    assert analyst("GET /activity")[0]["what"].startswith("Downloaded")
