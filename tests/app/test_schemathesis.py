"""schemathesis on our own OpenAPI description, and on each study's own schema, in a home that has things in it."""

import json
from urllib.parse import quote, urlencode

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core import NOT_SET
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from app.jobs import Deferred
from engine import registry
from engine.params import merged, nested
from tests.postgres import on_both

database_url = on_both()

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
# What Python reads as JSON but schemathesis never writes.
AWKWARD = ["a\0b", "a\ud800b", float("nan"), float("inf"), 10**400, 2**63, 2**31, -1, 1e308, 5e-324, "", "9" * 5000]
AWKWARD.append(json.loads("[" * 300 + "]" * 300))
AS_JSON = {"content-type": "application/json"}
JUDGEMENT = {"what": "Tail shape", "by": "An actuary", "why": "It fits."}
FEW_TRIALS = {"cohort-test": 50, "copula-test": 100, "reserve-test": 20}


def examples(few, many):
    return pytest.mark.parametrize("count", [few, pytest.param(many, marks=pytest.mark.long)])


def fuzz(name, count, trial):
    """Nothing is shrunk or tried again, since each request may change the home."""
    once = settings(
        max_examples=count, phases=[Phase.generate], database=None, deadline=None, suppress_health_check=HealthCheck
    )
    faults = []

    @seed(name)
    @once
    @given(st.data())
    def attempt(data):
        faults.extend(trial(data))

    attempt()
    return faults


def send(person, operation, *, body, path=(), query=()):
    """The faults in the reply. We write the request, since schemathesis cannot send the awkward values."""

    def escaped(parts):
        return {name: quote(str(value), safe="", errors="surrogatepass") for name, value in dict(parts).items()}

    address = operation.path.format(**escaped(path)) + "?" + urlencode(escaped(query), safe="%")
    content = None if body is NOT_SET else body.data if hasattr(body, "data") else json.dumps(body, default=str)
    try:
        reply = person.http.request(operation.method, address, content=content, headers=AS_JSON)
        operation.Case(path_parameters=dict.fromkeys(path, "any")).validate_response(reply, checks=CHECKS)
    except (Exception, BaseExceptionGroup) as fault:
        return [f"{operation.method} {address[:300]} {str(content)[:600]}: {getattr(fault, 'exceptions', fault)!r}"]
    return []


def spoilt(data, value):
    """With one of its parts, at any depth, made awkward."""
    if not (value and isinstance(value, dict | list)):
        return data.draw(st.sampled_from(AWKWARD))
    place = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed = value.copy()
    changed[place] = spoilt(data, value[place])
    return changed


@pytest.fixture
def ids(site, analyst, viewer, signer, cycle, extract, survival_run):
    test = cycle.attach(survival_run.id)
    finding = cycle.summary()["weaknesses"][0]["finding_id"]
    found = {
        "review_id": cycle.id,
        "review": cycle.id,
        "model_id": cycle.model,
        "test_id": test,
        "finding_id": finding,
        "run_id": survival_run.id,
        "run": survival_run.id,
        "dataset_id": extract.id,
        "data": extract.id,
        "question_id": viewer(f"POST /tests/{test}/findings/{finding}/questions", {"text": "Why?"})["id"],
        "judgement_id": analyst(f"POST /reviews/{cycle.id}/judgements", JUDGEMENT)["id"],
        "pack_id": cycle.sign(signer)["id"],
    }
    site.jobs = Deferred(site.settings, site.sessions, site.files)
    return found | {"study": "survival", "role": "extract", "chart_id": "curves"}


@examples(3, 50)
def test_no_request_is_a_server_error_and_every_reply_is_as_described(app, analyst, viewer, ids, count):
    def trial(person, operation, data):
        mode = data.draw(st.sampled_from([GenerationMode.POSITIVE, GenerationMode.POSITIVE, GenerationMode.NEGATIVE]))
        case = data.draw(operation.as_strategy(mode) | operation.as_strategy())
        parts = {"path": case.path_parameters, "query": case.query or {}, "body": case.body}
        for part, values in parts.items():
            if isinstance(values, dict):
                real = ids | {"name": "summary"} if part == "path" else ids
                keeps_its_own = data.draw(st.sampled_from([None] * 8 + list(values)))
                parts[part] = values | {name: real[name] for name in values.keys() & real.keys() - {keeps_its_own}}
        part = data.draw(st.sampled_from([None, "body", None, "body", "query", "path"]))
        if part and isinstance(parts[part], dict | list) and parts[part]:
            parts[part] = spoilt(data, parts[part])
        return send(person, operation, **parts)

    # What was written is read back, and only then deleted, with the review last.
    operations = sorted(
        (found.ok() for found in schemathesis.openapi.from_dict(app.openapi()).get_all_operations()),
        key=lambda operation: ({"get": 1, "delete": 2}.get(operation.method, 0), operation.path.count("review")),
    )
    faults = [
        fault
        for person in (viewer, analyst)
        for operation in operations
        for fault in fuzz(
            person.caller.role + operation.label, count, lambda data, asked=(person, operation): trial(*asked, data)
        )
    ]

    assert not faults, "\n".join(faults)


def params_schema(study):
    """Up to three params at a time, or one bad one would nearly always hide the rest."""
    schema = study.params.model_json_schema(ref_template="#/components/schemas/{model}")
    body = {"content": {"application/json": {"schema": schema}}, "required": True}
    description = {
        "openapi": "3.1.0",
        "info": {"title": study.name, "version": "1"},
        "components": {"schemas": schema.pop("$defs", {})},
        "paths": {"/": {"post": {"requestBody": body, "responses": {}}}},
    }
    schema |= {"minProperties": 1, "maxProperties": 3, "required": []}
    return schemathesis.openapi.from_dict(description)["/"]["POST"]


def working_request(analyst, study):
    """The study on its example files, with each question answered, and cut down until it is quick."""
    files = {
        file.role: analyst.upload(
            file.role, analyst.http.get(f"/api/studies/{study.name}/examples/{file.role}").content
        )
        for file in study.inputs
        if file.required or file is study.inputs[0]
    }
    params = {"trials": FEW_TRIALS.get(study.name, 1000)} if "trials" in study.params.model_fields else {}
    request = {"study": study.name, "data": files, "params": params}
    while questions := (reply := analyst.http.post("/api/what-if", json=request)).json().get("questions"):
        for asked in questions:
            answer = asked["suggestion"] or (asked["choices"][0]["value"] if asked["choices"] else 1000)
            request["params"] = merged(request["params"], nested(asked["param"], answer))
    assert reply.status_code == 200, reply.text
    return request


@examples(4, 200)
@pytest.mark.parametrize("study", registry.MODULES)
@pytest.mark.parametrize("database_url", [None], ids=["sqlite"])
def test_no_params_of_a_study_are_a_server_error(site, app, analyst, study, count):
    what_if = schemathesis.openapi.from_dict(app.openapi())["/api/what-if"]["POST"]
    request, cases = working_request(analyst, registry.find(study)), params_schema(registry.find(study)).as_strategy()
    site.settings = site.settings.model_copy(update={"max_what_if_seconds": 0.3})

    def trial(data):
        params = data.draw(cases).body
        params = spoilt(data, params) if data.draw(st.sampled_from([False] * 4 + [True])) else params
        return send(analyst, what_if, body=request | {"params": request["params"] | params})

    faults = fuzz(study, count, trial)

    assert not faults, "\n".join(faults)
