"""The year-end cycle, through the API."""

from datetime import date

import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from app.services import dossiers, plan
from engine.mortality.examples import annuity_extract
from tests.app.cycle import DETAILS, MILLIONS, RESPONSE, residual
from tests.postgres import on_both

database_url = on_both()


def reliance(cycle):
    return {(m["name"], use["use"]): use["word"] for m in cycle.dossier()["models"] for use in m["reliance"]}


def test_weaknesses_rank_above_the_limit_then_unknown_then_below(analyst, cycle):
    small, large = cycle.exceedance(mean=10), cycle.exceedance(mean=100)
    unknown, dollars = cycle.exceedance(currency=None), cycle.exceedance(currency="USD")
    analyst(f"PUT /tests/{dollars}/findings/promise_exp_plugin/amount", {"amount": 40, "basis": "At today's rate."})

    summary = cycle.summary()

    assert [(w["test_id"], w["amount"], w["material"]) for w in summary["weaknesses"]] == [
        (large, pytest.approx(residual(100), rel=0.02), True),
        (dollars, 40e6, True),
        (unknown, None, False),
        (small, pytest.approx(residual(10), rel=0.02), False),
    ]
    assert summary["headline"] == "Two weaknesses exceed our £25m materiality limit, and one more is of unknown size"


def test_a_studys_own_amount_cannot_be_replaced(analyst, cycle):
    path = f"/api/tests/{cycle.exceedance()}/findings/promise_exp_plugin/amount"

    assert analyst.http.put(path, json={"amount": 0, "basis": "Hope."}).status_code == 409


def test_a_finding_counts_only_towards_the_uses_it_bears_on(analyst, cycle):
    cycle.proxy(cycle.proxy_file(understates_tail=True))
    vendor = cycle.add_model("Vendor model", ["capital"])
    assert reliance(cycle) == {
        ("Capital model", "capital"): "Red",
        ("Capital model", "monitoring"): "Green",
        ("Vendor model", "capital"): "Not tested",
    }

    analyst(f"POST /models/{cycle.model}/tests", {"study": "dependence"})
    analyst(f"POST /models/{vendor}/tests", {"study": "ersatz"})

    assert list(reliance(cycle).values()) == ["Red", "Partly tested", "Not tested"]
    assert sum("has no result" in line for line in cycle.summary()["not_tested"]) == 2


def test_an_all_green_review_is_told_that_it_may_have_tested_too_little(cycle):
    cycle.proxy(cycle.proxy_file())

    assert "too little" in cycle.summary()["headline"]
    assert "too little" in cycle.summary()["caution"]


def test_neither_an_override_nor_an_edited_headline_replaces_what_was_computed(analyst, cycle):
    test = cycle.exceedance()
    analyst(f"PUT /tests/{test}/findings/promise_exp_plugin/override", {"status": "green", "reason": "We load it."})
    analyst(f"PUT /reviews/{cycle.id}", DETAILS | {"headline": "All is well"})

    summary, capital = cycle.summary(), cycle.dossier()["models"][0]["reliance"][0]
    assert (capital["word"], capital["judged"]) == ("Red", "Green")
    assert (summary["headline"], summary["weaknesses"][0]["status"]) == ("All is well", "red")
    assert summary["drafted"].startswith("One weakness exceeds")

    cycle.rerun(test, history=8)
    assert cycle.dossier()["models"][0]["reliance"][0]["judged"] is None


def test_every_run_on_the_same_bytes_is_listed_even_once_deleted(analyst, viewer, cycle):
    cycle.proxy(cycle.proxy_file())
    again = cycle.proxy_file("renamed.csv")
    tried = [analyst("POST /runs", {"study": "proxy", "data": again, "params": {"scr": 900}})["id"] for _ in range(2)]
    analyst("POST /runs", {"study": "proxy", "data": cycle.proxy_file(seed=9)})
    analyst(f"DELETE /runs/{tried[1]}")
    analyst(f"POST /reviews/{cycle.id}/run")

    listed = viewer(f"GET /reviews/{cycle.id}/runs")

    assert [run["standing"] for run in listed] == [
        "Replaced or removed",
        "Not attached",
        "Deleted by Analyst",
        "In the review",
    ]
    assert all(run["headline"] for run in listed)
    assert viewer.http.get(f"/api/runs/{tried[0]}").status_code == 404


def test_a_question_and_its_answer_stay_on_the_record(analyst, viewer, cycle):
    test = cycle.exceedance()
    asked = viewer(f"POST /tests/{test}/findings/promise_exp_plugin/questions", {"text": "Why?"})["id"]
    analyst(f"POST /questions/{asked}/answer", {"text": "Too few years."})

    assert analyst.http.post(f"/api/questions/{asked}/answer", json={"text": "No comment."}).status_code == 409
    for path in (f"tests/{test}", f"models/{cycle.model}", f"reviews/{cycle.id}"):
        assert analyst.http.delete(f"/api/{path}").status_code == 409
    assert [(c["asked_by"], c["answer"]) for c in viewer(f"GET /reviews/{cycle.id}")["challenges"]] == [
        ("Director", "Too few years.")
    ]


def test_next_year_keeps_open_actions_and_says_what_differed(analyst, cycle):
    old = cycle.proxy_file()
    cycle.proxy(old)
    accepted, _ = cycle.exceedance(name="Accepted"), cycle.exceedance(name="To fix")
    cycle.respond_to_all()
    analyst(f"PUT /tests/{accepted}/findings/promise_exp_plugin/response", RESPONSE | {"kind": "accept"})
    cycle.roll_forward()
    assert {test["state"] for test in cycle.dossier()["tests"]} == {"not run"}

    analyst(f"POST /reviews/{cycle.id}/run", {"swap": {old: cycle.proxy_file(understates_tail=True)}})

    proxy, was_accepted, to_fix = cycle.dossier()["tests"]
    assert proxy["since_last_year"]["causes"] == ["the data"]
    assert [proxy["since_last_year"]["moves"][0][key] for key in ("finding_id", "before", "after")] == [
        "scr_error",
        "Green",
        "Red",
    ]
    assert (to_fix["since_last_year"]["causes"], to_fix["since_last_year"]["moves"]) == ([], [])
    assert to_fix["items"][0]["response"]["carried_from"] == "Year-end 2025"
    assert was_accepted["items"][0]["response"] is None


def test_a_new_file_is_not_given_the_old_ones_scr(analyst, cycle):
    old, new = cycle.proxy_file(), cycle.proxy_file(seed=2)
    analyst(f"PUT /datasets/{new}/answers", {})
    cycle.proxy(old)
    cycle.exceedance()

    proxy, other = analyst(f"POST /reviews/{cycle.id}/run", {"swap": {old: new}})

    assert (proxy["run_id"], "scr" in proxy["params"], bool(proxy["problem"])) == (None, False, True)
    assert other["run_id"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 2}, "only simulation noise"),
        ({"history": 50, "seed": 2}, "the settings (length of history)"),
        ({"pass_marks": {"promise": {"red": 3}}}, "a pass mark"),
    ],
)
def test_a_rerun_names_its_cause(analyst, cycle, change, cause):
    test = cycle.exceedance()

    cycle.rerun(test, **change)

    assert cycle.dossier()["tests"][0]["since_last_run"]["causes"] == [cause]


def test_a_loosened_pass_mark_stands_out(analyst, cycle):
    def plan(red):
        return {"study": "ersatz", "params": {"trials": 5000, "pass_marks": {"promise": {"red": red}}, **MILLIONS}}

    analyst(f"POST /models/{cycle.model}/tests", plan(1.5))
    cycle.exceedance()
    assert [line.split(": ")[-1] for line in cycle.summary()["loosened"]] == ["2, against 1.5 in the plan."]

    analyst(f"POST /reviews/{cycle.id}/run")
    assert cycle.summary()["loosened"] == []

    cycle.roll_forward()
    analyst(f"PUT /tests/{cycle.dossier()['tests'][0]['id']}", plan(1.8))
    analyst(f"POST /reviews/{cycle.id}/run")
    assert [line.split(": ")[-1] for line in cycle.summary()["loosened"]] == ["1.8, against 1.5 last time."]


def test_signing_takes_responses_a_second_person_and_an_unchanged_review(analyst, signer, cycle):
    def status(person, step):
        return person.http.post(f"/api/reviews/{cycle.id}/{step}").status_code

    cycle.exceedance()
    assert (status(analyst, "submit"), status(signer, "sign")) == (409, 409)
    assert analyst(f"GET /reviews/{cycle.id}/draft/pdf").startswith(b"%PDF")

    cycle.respond_to_all()
    assert (status(analyst, "submit"), status(analyst, "sign")) == (204, 403)

    signer(f"PUT /reviews/{cycle.id}", DETAILS | {"materiality": 500})
    assert status(signer, "sign") == 409
    assert (status(analyst, "submit"), status(signer, "sign?revision=0"), status(signer, "sign")) == (204, 409, 200)
    assert (status(signer, "sign"), status(analyst, "submit")) == (409, 409)


def test_a_signed_pack_and_its_runs_stay_as_they_are(site, analyst, signer, cycle):
    cycle.exceedance()
    first = cycle.sign(signer)
    zipped, run_id = analyst(f"GET /packs/{first['id']}/zip"), cycle.dossier()["tests"][0]["run_id"]

    analyst(f"POST /reviews/{cycle.id}/run")
    second = cycle.sign(signer)

    assert (first["number"], second["number"]) == (1, 2)
    assert analyst(f"GET /packs/{first['id']}/zip") == zipped
    assert [analyst.http.delete(f"/api/{path}").status_code for path in (f"runs/{run_id}", f"reviews/{cycle.id}")] == [
        409,
        409,
    ]
    for statement in ("UPDATE packs SET headline = ''", "DELETE FROM pack_runs", "DELETE FROM activity"):
        with pytest.raises(IntegrityError, match="append-only"), site.database.begin() as connection:
            connection.execute(text(statement))


def test_erasing_a_file_keeps_its_fingerprint_and_results(site, join, analyst, viewer, signer, cycle):
    dataset, twin = cycle.proxy_file(), cycle.proxy_file("twin.csv")
    cycle.proxy(dataset)
    pack, run_id = cycle.sign(signer)["id"], cycle.dossier()["tests"][0]["run_id"]
    before = analyst(f"GET /runs/{run_id}")
    analyst("POST /what-if", {"run": run_id})

    erased = join("Admin", "admin")(f"POST /datasets/{dataset}/erase")

    assert list(site.files.kept.iterdir()) == []
    assert erased["sha256"] == before["result"]["sources"]["scenarios"]["sha256"]
    assert analyst(f"GET /datasets/{twin}")["erased_at"]
    assert analyst(f"GET /runs/{run_id}") == before
    assert "erased" in analyst.http.post("/api/what-if", json={"run": run_id}).json()["detail"]
    viewer(f"POST /packs/{pack}/replay")
    assert viewer(f"GET /packs/{pack}/replay")["report"]["checks"][0]["outcome"] == "missing data"
    assert "Erased" in analyst("GET /activity")[1]["what"]


def test_the_board_hears_a_tests_largest_weakness(analyst, cycle):
    test = cycle.proxy(cycle.proxy_file(understates_tail=True))
    analyst(f"PUT /tests/{test}/findings/tolerance/amount", {"amount": 900, "basis": "A rerun."})

    assert "(£900m)" in cycle.summary()["decisions"][0]


@pytest.mark.parametrize("way", ["remove", "delete", "rerun twice"])
def test_a_red_cannot_leave_the_summary_unremarked(analyst, cycle, way):
    test = cycle.exceedance()

    if way == "rerun twice":
        cycle.rerun(test, methods=["exp_bayes0"], history=100)
        cycle.rerun(test, seed=2)
    else:
        analyst(f"DELETE /tests/{test}" if way == "remove" else f"DELETE /runs/{cycle.dossier()['tests'][0]['run_id']}")

    assert cycle.summary()["weaknesses"] == []
    assert "was red" in cycle.summary()["changed"][0]


def test_a_result_stands_until_its_rerun_has_finished(site, analyst, cycle, monkeypatch):
    cycle.exceedance()
    monkeypatch.setattr(site.jobs, "enqueue", lambda _run_id: None)

    (test,) = analyst(f"POST /reviews/{cycle.id}/run")
    analyst(f"POST /runs/{test['run_id']}/cancel")

    assert [weakness["status"] for weakness in cycle.summary()["weaknesses"]] == ["red"]


def test_a_response_must_be_confirmed_when_the_finding_outgrows_it(analyst, cycle):
    test = cycle.exceedance()
    cycle.respond_to_all(kind="accept")

    cycle.rerun(test, reference={"mean": 1000})

    assert "milder" in analyst.http.post(f"/api/reviews/{cycle.id}/submit").json()["detail"]
    cycle.respond_to_all()
    analyst(f"POST /reviews/{cycle.id}/submit")


def test_next_year_is_compared_with_what_was_signed(analyst, signer, cycle):
    dataset = cycle.proxy_file(understates_tail=True)
    old_test = cycle.proxy(dataset)
    cycle.sign(signer)
    cycle.roll_forward()
    analyst(f"PUT /reviews/{cycle.id}", DETAILS | {"materiality": 2500})
    analyst(f"POST /reviews/{cycle.id}/run")
    before = cycle.summary()

    analyst(
        f"PUT /tests/{old_test}/run",
        {"run": analyst("POST /runs", {"study": "proxy", "data": cycle.proxy_file()})["id"]},
    )

    assert cycle.summary() == before
    assert "same data" in before["changed"][0]
    assert before["loosened"] == ["The materiality limit is £2.5bn, against £25m last time."]
    assert analyst.http.delete(f"/api/tests/{cycle.dossier()['tests'][0]['id']}").status_code == 409


def test_a_planned_test_is_priced_in_its_files_unit_never_the_reviews(analyst, cycle):
    dataset = cycle.proxy_file(understates_tail=True)
    analyst(f"POST /models/{cycle.model}/tests", {"study": "proxy", "data": dataset})
    assert analyst.http.delete(f"/api/datasets/{dataset}").status_code == 409

    analyst(f"POST /reviews/{cycle.id}/run")
    assert {found["amount"] for found in cycle.summary()["weaknesses"]} == {None}

    analyst(f"PUT /datasets/{dataset}/answers", {"convention": "loss", "scr": 1000, "scale": 1000})
    analyst(f"POST /reviews/{cycle.id}/run")
    assert 0 < max(found["amount"] or 0 for found in cycle.summary()["weaknesses"]) < 1000 * 1000


def test_a_fault_that_two_studies_find_in_one_file_is_told_and_answered_once(analyst, cycle):
    extract = analyst.upload("lives.csv", annuity_extract(12_000, faults=["scrambled_sex"]).write_csv().encode())
    run = {"data": extract, "params": {"extract_date": "2025-12-31"}}
    first, _ = (cycle.attach(analyst("POST /runs", run | {"study": name})["id"]) for name in ("survival", "graduation"))
    told = [item.finding.headline for _, item in dossiers.gather(analyst.caller, cycle.id).leads]

    analyst(f"PUT /tests/{first}/findings/sex_gap/response?to_related=true", RESPONSE)

    found = [item for test in cycle.dossier()["tests"] for item in test["items"] if item["finding"]["id"] == "sex_gap"]
    assert [item["response"]["reason"] for item in found] == [RESPONSE["reason"]] * 2
    assert len(set(told)) == len(told)


def test_a_run_that_was_not_chosen_says_how_it_differs(analyst, cycle):
    dataset = cycle.proxy_file()
    cycle.proxy(dataset)

    analyst("POST /runs", {"study": "proxy", "data": dataset, "params": MILLIONS | {"scr": 2000}})

    assert [run["differs"] for run in analyst(f"GET /reviews/{cycle.id}/runs")] == [[], ["the settings (SCR)"]]


def test_clean_data_does_not_make_an_untested_basis_green(analyst, cycle):
    model = cycle.add_model("Basis", ["pricing"])
    extract = analyst.upload("lives.csv", annuity_extract(200).write_csv().encode())
    run = analyst("POST /runs", {"study": "graduation", "data": extract, "params": {"extract_date": "2025-12-31"}})

    cycle.attach(run["id"], model)

    review = dossiers.gather(analyst.caller, cycle.id)
    assert review.models[-1].reliance[0].word == "Partly tested"
    assert "too few deaths" in review.tests[0].lead.finding.headline


def test_the_board_is_told_when_a_result_moves_to_another_model(analyst, cycle):
    test_id, other = cycle.exceedance(), cycle.add_model("Operational risk", ["capital"])

    plan.move(analyst.caller, test_id, other)

    assert cycle.dossier()["tests"][0]["model_id"] == other
    assert cycle.summary()["changed"] == ["“Promise” was moved from Capital model to Operational risk."]


@pytest.mark.parametrize(("year", "is_stale"), [(2024, False), (2023, True)])
def test_the_board_is_told_of_an_extract_over_a_year_old(analyst, cycle, year, is_stale):
    day = date(year, 12, 31)
    extract = analyst.upload("lives.csv", annuity_extract(500, extract_date=day).write_csv().encode())

    cycle.attach(
        analyst("POST /runs", {"study": "survival", "data": extract, "params": {"extract_date": str(day)}})["id"]
    )

    assert any(f"its data ends on 31 December {year}" in gap for gap in cycle.summary()["not_tested"]) == is_stale
