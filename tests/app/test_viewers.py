import pytest

from app.services import runs
from engine import registry


@pytest.fixture
def shared(cycle, survival_run):
    cycle.attach(survival_run.id)
    return survival_run


def vary(person, run, **params):
    return person.http.post("/api/what-if", json={"run": run.id, "params": params})


def test_a_viewer_sees_nothing_until_it_is_shared(viewer, survival_run):
    assert viewer.http.get("/api/runs").json() == []
    assert viewer.http.get(f"/api/runs/{survival_run.id}").status_code == 404
    assert vary(viewer, survival_run).status_code == 404


def test_a_viewer_never_gets_a_record_level_table(analyst, viewer, shared):
    private = {name for name, spec in registry.find("survival").tables.items() if spec.record_level}
    stored = viewer.http.get(f"/api/runs/{shared.id}")
    varied = vary(viewer, shared, start_age=70)
    an_id = runs.table(analyst.caller, shared.id, "rejected_rows")["id"][0]

    assert private >= {"rejected_rows", "audit"}
    assert not private & {*stored.json()["result"]["tables"], *varied.json()["tables"]}
    assert an_id not in stored.text + varied.text
    assert viewer.http.get(f"/api/runs/{shared.id}/tables/rejected_rows.csv").status_code == 404


@pytest.mark.parametrize(
    "params", [{"group_by": ["region"]}, {"study_start": "2020-01-01"}, {"pension_bands": [1, 2]}, {"start_age": 20}]
)
def test_a_viewer_moves_only_the_live_params_within_their_range(viewer, shared, params):
    assert vary(viewer, shared, **params).status_code == 403


def test_a_viewer_groups_by_what_the_analyst_offered(analyst, viewer, shared):
    analyst.http.put(f"/api/runs/{shared.id}/viewer-choices", json={"group_by": ["region"]})

    groups = {row["group"] for row in vary(viewer, shared, group_by=["region"]).json()["tables"]["summary"]}

    assert groups == {"East", "North", "South", "West"}


def test_a_viewer_explores_only_what_needs_no_data(viewer, shared, extract):
    assert viewer.http.post("/api/what-if", json={"study": "ersatz", "params": {"trials": 1000}}).status_code == 200
    assert viewer.http.post("/api/what-if", json={"study": "survival", "data": extract.id}).status_code == 403
