"""What Python will read from a request, but JSON or a database cannot hold, is refused by name on both faces."""

import json

import pytest

from tests.app.cycle import DETAILS
from tests.tab import Tab

ODD = [
    (r'"a\u0000b"', "U+0000"),
    (r'"a\ud800b"', "U+D800"),
    (r'{"a\u0000b": 1}', "U+0000"),
    ("NaN", "NaN"),
    ("1e999", "infinite"),
    ("9" * 400, "too large"),
    ("[" * 50 + "]" * 50, "nested"),
]


def post(person, path, body, odd):
    content = json.dumps(body).replace('"ODD"', odd)
    return person.http.post(path, content=content, headers={"content-type": "application/json"})


def test_the_api_names_what_is_wrong(analyst):
    for odd, words in ODD:
        reply = post(analyst, "/api/reviews", DETAILS | {"firm": "ODD"}, odd)

        assert (reply.status_code, words in reply.json()["detail"]) == (422, True), odd
    assert "U+0000" in analyst.http.get("/api/reviews/a%00b").json()["detail"]
    assert "U+0000" in analyst.http.get("/api/activity?review=a%00b").json()["detail"]


@pytest.mark.parametrize("kind", ["text", "one"])
def test_a_form_names_what_is_wrong(analyst, kind):
    form = {"form": "create_review:"}
    field = form | {"field": json.dumps(["firm"]).encode().hex(), "kind": kind}
    body = {
        "output": '{"form":["MATCH"],"part":"reply"}.children',
        "outputs": {"id": form | {"part": "reply"}, "property": "children"},
        "inputs": [{"id": form | {"part": "submit"}, "property": "n_clicks", "value": 1}],
        "state": [[{"id": field, "property": "value", "value": "ODD"}]],
    }
    for odd, words in ODD:
        reply = post(analyst, "/_dash-update-component", body, json.dumps(odd) if kind == "one" else odd)

        assert words in reply.text, odd


def test_nesting_too_deep_to_parse_is_no_server_error(analyst):
    for path in ("/api/what-if", "/_dash-update-component"):
        assert post(analyst, path, "ODD", "[" * 100_000 + "]" * 100_000).is_client_error


def test_an_address_that_is_not_text_is_refused(analyst):
    assert Tab(analyst.http).open("/runs?from=%00") == "Cannot show this page"
