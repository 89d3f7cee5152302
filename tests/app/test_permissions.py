"""Every route, download, page, callback and form, as every role.

Each line names the least role that may. An *outsider* is a viewer with whom nothing is shared.
"""

import json

import pytest
from fastapi.testclient import TestClient

from app.dashboard.forms import ACTIONS
from app.dashboard.routes import ROUTES
from app.dashboard.shell import dashboard
from tests.app.cycle import DETAILS, RESPONSE

ROLES = ["nobody", "outsider", "viewer", "analyst", "admin"]
RUN, WORDS = {"study": "ersatz", "params": {"trials": 100}}, {"text": "Why?"}
MODEL, NEXT = {"name": "M", "owner": "O", "uses": ["capital"]}, {"name": "Next", "valuation_date": "2026-12-31"}
JUDGEMENT, ESTIMATE = {"what": "W", "by": "B", "why": "Y"}, {"amount": 1, "basis": "B"}
OVERRIDE, FINDING = {"status": "amber", "reason": "R"}, "/api/tests/{test_id}/findings/{finding_id}"

# What destroys comes last.
HTTP = [
    ("GET /api/health", "nobody"),
    ("GET /api/studies", "outsider"),
    ("GET /api/studies/{study}/examples/{role}", "outsider"),
    ("GET /api/accounts", "analyst"),
    ("GET /api/activity", "analyst"),
    ("GET /api/activity?review={review_id}", "viewer"),
    ("PUT /api/datasets?name=a.csv", "analyst", {}),
    ("GET /api/datasets", "analyst"),
    ("GET /api/datasets/{dataset_id}", "analyst"),
    ("GET /api/datasets/{dataset_id}/file", "analyst"),
    ("PUT /api/datasets/{dataset_id}/answers", "analyst", {}),
    ("POST /api/runs", "analyst", RUN),
    ("GET /api/runs", "outsider"),
    ("GET /api/runs/{run_id}", "viewer"),
    ("GET /api/runs/{run_id}/tables/{name}.{kind}", "viewer"),
    ("GET /api/runs/{run_id}/tables/audit.xlsx", "analyst"),
    ("GET /api/runs/{run_id}/charts/{chart_id}.svg", "viewer"),
    ("POST /api/runs/{run_id}/cancel", "analyst"),
    ("PUT /api/runs/{run_id}/viewer-choices", "analyst", {}),
    ("POST /api/what-if", "outsider", RUN),
    ("POST /api/what-if", "viewer", {"run": "{run_id}"}),
    ("POST /api/what-if", "analyst", {"study": "survival", "data": "{dataset_id}"}),
    ("GET /api/reviews", "outsider"),
    ("POST /api/reviews", "analyst", DETAILS),
    ("GET /api/reviews/{review_id}", "viewer"),
    ("GET /api/reviews/{review_id}/summary", "viewer"),
    ("GET /api/reviews/{review_id}/runs", "viewer"),
    ("GET /api/reviews/{review_id}/draft/{file}", "viewer"),
    ("PUT /api/reviews/{review_id}", "analyst", DETAILS),
    ("POST /api/reviews/{review_id}/roll-forward", "analyst", NEXT),
    ("POST /api/reviews/{review_id}/judgements", "analyst", JUDGEMENT),
    ("POST /api/reviews/{review_id}/models", "analyst", MODEL),
    ("POST /api/reviews/{review_id}/sign", "analyst"),
    ("POST /api/reviews/{review_id}/submit", "analyst"),
    ("PUT /api/models/{model_id}", "analyst", MODEL),
    ("POST /api/models/{model_id}/tests", "analyst", RUN),
    ("POST /api/models/{model_id}/runs", "analyst", {"run": "{run_id}"}),
    ("PUT /api/tests/{test_id}", "analyst", RUN),
    ("PUT /api/tests/{test_id}/run", "analyst", {"run": "{run_id}"}),
    (f"PUT {FINDING}/response", "analyst", RESPONSE),
    (f"PUT {FINDING}/amount", "analyst", ESTIMATE),
    (f"DELETE {FINDING}/amount", "analyst"),
    (f"PUT {FINDING}/override", "analyst", OVERRIDE),
    (f"DELETE {FINDING}/override", "analyst"),
    (f"POST {FINDING}/questions", "viewer", WORDS),
    ("POST /api/questions/{question_id}/answer", "analyst", WORDS),
    ("GET /api/packs", "outsider"),
    ("GET /api/packs/{pack_id}", "viewer"),
    ("GET /api/packs/{pack_id}/{file}", "viewer"),
    ("GET /api/packs/{pack_id}/zip", "viewer"),
    ("GET /api/packs/{pack_id}/xlsx", "viewer"),
    ("POST /api/packs/{pack_id}/replay", "viewer"),
    ("GET /api/packs/{pack_id}/replay", "viewer"),
    ("POST /api/reviews/{review_id}/run", "analyst"),
    ("PUT /api/reviews/{review_id}/viewers", "analyst", []),
    ("DELETE /api/judgements/{judgement_id}", "analyst"),
    ("DELETE /api/tests/{test_id}", "analyst"),
    ("DELETE /api/models/{model_id}", "analyst"),
    ("DELETE /api/reviews/{review_id}", "analyst"),
    ("DELETE /api/runs/{run_id}", "analyst"),
    ("DELETE /api/datasets/{dataset_id}", "analyst"),
    ("POST /api/datasets/{dataset_id}/erase", "admin"),
]
PAGES = {
    "outsider": "/ /what-if /runs /reviews /glossary /account",
    "viewer": "/runs/{run_id} /packs/{pack_id} /tests/{test_id} /reviews/{review_id} /reviews/{review_id}/findings "
    "/reviews/{review_id}/findings/{test_id}/{finding_id} /reviews/{review_id}/plan /reviews/{review_id}/judgements "
    "/reviews/{review_id}/packs /reviews/{review_id}/changes /reviews/{review_id}/record",
    "analyst": "/data /data/{dataset_id} /studies /studies/{study} /activity /reviews/{review_id}/settings",
    "admin": "/people",
}
TABLE = {"run": "{run_id}", "study": None, "params": {}, "table": "summary", "kind": "csv"}
WORLD = {"choices": {}, "worlds": {}, "more": False}
# Each with its inputs and then its states.
CALLBACKS = [
    ("show_table", "viewer", [TABLE]),
    ("show_table", "analyst", [TABLE | {"table": "audit"}]),
    ("show_table", "analyst", [TABLE | {"table": "audit", "params": {"start_age": 70}}]),
    ("save_table", "viewer", [TABLE]),
    ("save_table", "analyst", [TABLE | {"table": "rejected_rows"}]),
    ("follow_progress", "viewer", [1, {"runs": ["{run_id}"], "pack": None}]),
    ("follow_progress", "viewer", [1, {"runs": [], "pack": "{pack_id}"}]),
    ("vary_result", "viewer", [{"run": "{run_id}", "changes": {"start_age": 70}}]),
    ("vary_result", "analyst", [{"run": "{run_id}", "changes": {"group_by": ["region"]}}]),
    ("answer_world", "outsider", [WORLD]),
    ("compare_fitted_worlds", "viewer", ["{run_id}"]),
    ("keep_world", "analyst", [1, WORLD]),
]
# These move controls and touch nothing stored, so the guard's sign-in is all that they need.
HARMLESS = {"steer", "move_control", "pick_file", "click_chart"}
ON_FINDING = "{test_id}/{finding_id}"
FORMS = [
    ("create_token", "outsider", "", {}),
    ("start_run", "analyst", "ersatz", {"params": {"trials": 100}}),
    ("keep_variation", "analyst", "{run_id}", {}),
    ("offer_to_viewers", "analyst", "{run_id}", {}),
    ("attach_run", "analyst", "{run_id}", {"target": "test:{test_id}"}),
    ("cancel_run", "analyst", "{run_id}", {}),
    ("answer_about_file", "analyst", "{dataset_id}", {"answers": {"decimal": "."}}),
    ("correct_reading", "analyst", "{dataset_id}", {}),
    ("forget_answers", "analyst", "{dataset_id}", {}),
    ("create_review", "analyst", "", DETAILS),
    ("change_review", "analyst", "{review_id}", DETAILS),
    ("roll_forward", "analyst", "{review_id}", NEXT),
    ("add_model", "analyst", "{review_id}", MODEL),
    ("change_model", "analyst", "{model_id}", MODEL),
    ("plan_test", "analyst", "{model_id}", {"study": "ersatz"}),
    ("set_pass_marks", "analyst", "{test_id}", {}),
    ("respond_to_finding", "analyst", ON_FINDING, RESPONSE),
    ("price_finding", "analyst", ON_FINDING, ESTIMATE),
    ("override_finding", "analyst", ON_FINDING, OVERRIDE),
    ("ask_question", "viewer", ON_FINDING, WORDS),
    ("answer_question", "analyst", "{question_id}", WORDS),
    ("register_judgement", "analyst", "{review_id}", JUDGEMENT),
    ("submit_review", "analyst", "{review_id}", {}),
    ("sign_review", "analyst", "{review_id}/0", {}),
    ("replay_pack", "viewer", "{pack_id}", {}),
    ("run_plan", "analyst", "{review_id}", {}),
    ("share_review", "analyst", "{review_id}", {}),
    ("withdraw_judgement", "analyst", "{judgement_id}", {}),
    ("remove_test", "analyst", "{test_id}", {}),
    ("remove_model", "analyst", "{model_id}", {}),
    ("delete_review", "analyst", "{review_id}", {}),
    ("delete_run", "analyst", "{run_id}", {}),
    ("delete_dataset", "analyst", "{dataset_id}", {}),
    ("erase_dataset", "admin", "{dataset_id}", {}),
    ("invite_person", "admin", "", {"name": "New", "role": "viewer"}),
    ("reset_person", "admin", "{account_id}", {}),
    ("change_role", "admin", "{account_id}", {"role": "viewer"}),
    ("disable_person", "admin", "{account_id}", {}),
    ("enable_person", "admin", "{account_id}", {}),
    ("revoke_token", "outsider", "none", {}),
    ("revoke_tokens", "outsider", "", {}),
]


@pytest.fixture
def ids(analyst, viewer, signer, cycle, extract, survival_run):
    test = cycle.attach(survival_run.id)
    finding = cycle.summary()["weaknesses"][0]["finding_id"]
    return {
        "account_id": signer.caller.id,
        "review_id": cycle.id,
        "model_id": cycle.model,
        "test_id": test,
        "finding_id": finding,
        "run_id": survival_run.id,
        "dataset_id": extract.id,
        "question_id": viewer(f"POST /tests/{test}/findings/{finding}/questions", WORDS)["id"],
        "judgement_id": analyst(f"POST /reviews/{cycle.id}/judgements", JUDGEMENT)["id"],
        "pack_id": cycle.sign(signer)["id"],
    } | {"study": "survival", "role": "extract", "name": "summary", "kind": "csv", "chart_id": "curves", "file": "pdf"}


def filled(value, ids):
    text = json.dumps(value)
    for name, stored_id in ids.items():
        text = text.replace(f"{{{name}}}", stored_id)
    return json.loads(text)


def callbacks():
    return {
        entry["callback"].__name__: (output, entry)
        for output, entry in dashboard().callback_map.items()
        if "callback" in entry
    }


def call(client, name, values):
    output, entry = callbacks()[name]
    parts = [part | {"value": value} for part, value in zip(entry["inputs"] + entry["state"], values, strict=True)]
    declared = entry["output"]
    outputs = [part.to_dict() for part in declared] if isinstance(declared, list) else declared.to_dict()
    body = {
        "output": output,
        "outputs": outputs,
        "inputs": parts[: len(entry["inputs"])],
        "state": parts[len(entry["inputs"]) :],
    }
    return client.post("/_dash-update-component", json=body)


def submit(client, name, key, values):
    form = {"form": f"{name}:{key}"}
    fields = [
        {
            "id": form | {"field": json.dumps([path]).encode().hex(), "kind": "one"},
            "property": "value",
            "value": json.dumps(value),
        }
        for path, value in values.items()
    ]
    body = {
        "output": callbacks()["submit_form"][0],
        "outputs": {"id": form | {"part": "reply"}, "property": "children"},
        "inputs": [{"id": form | {"part": "submit"}, "property": "n_clicks", "value": 1}],
        "state": [fields],
    }
    return client.post("/_dash-update-component", json=body)


def is_refused(reply):
    assert reply.status_code < 500, reply.text
    hidden = "shared with you" in reply.text and ("There is no such" in reply.text or "cannot show" in reply.text)
    return reply.status_code in (401, 403, 404) or hidden or "We cannot show this page" in reply.text


def attempts(client, ids):
    """Each thing that can be tried, the least role that may, and the reply."""
    for least, paths in PAGES.items():
        for path in paths.split():
            yield path, least, call(client, "show_page", [filled(path, ids), "", None])
    for name, least, values in CALLBACKS:
        yield f"{name} {values}", least, call(client, name, filled(values, ids))


def requests(client, ids):
    for request, least, *body in HTTP:
        method, path = filled(request, ids).split()
        yield f"{request} {body}", least, client.request(method, path, json=filled(body[0], ids) if body else None)


def forms(client, ids):
    for name, least, key, values in FORMS:
        yield name, least, submit(client, name, filled(key, ids), filled(values, ids))


@pytest.mark.parametrize("face", [attempts, requests, forms], ids=["pages and callbacks", "routes", "forms"])
@pytest.mark.parametrize("role", ROLES)
def test_each_role_may_do_just_what_the_table_says(app, join, viewer, ids, role, face):
    people = {
        "nobody": lambda: TestClient(app),
        "outsider": lambda: join("Other", "viewer").http,
        "viewer": lambda: viewer.http,
    }
    client = people.get(role, lambda: join("Other", role).http)()

    wrong = [
        (what, reply.status_code, reply.text[:200])
        for what, least, reply in face(client, ids)
        if is_refused(reply) != (ROLES.index(role) < ROLES.index(least))
    ]

    assert wrong == []


def test_the_table_leaves_nothing_out(app):
    routes = {f"{method.upper()} {path}" for path, methods in app.openapi()["paths"].items() for method in methods}
    listed = {request.split("?")[0].replace("{file}", "{kind}") for request, *_ in HTTP}
    pages = {rule.rule.replace("<", "{").replace(">", "}").replace("{name}", "{study}") for rule in ROUTES.iter_rules()}

    assert routes - listed == set()
    assert pages == {path for paths in PAGES.values() for path in paths.split()}
    assert set(callbacks()) == {"show_page", "submit_form", *HARMLESS, *(name for name, *_ in CALLBACKS)}
    assert set(ACTIONS) == {name for name, *_ in FORMS}
