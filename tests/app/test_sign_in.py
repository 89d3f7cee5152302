from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import update

from app.services import accounts, sign_in
from app.services.access import Conflict, operator
from app.store.models import Credential, now

PASSWORD = "a long enough phrase"


@pytest.fixture
def browser(app, site, analyst):
    """Signed in through an invitation, with a password chosen."""
    browser = TestClient(app)
    assert browser.post(accounts.invite(operator(site), "Analyst")).url.path == "/password"
    browser.post("/password", data={"new": PASSWORD}).raise_for_status()
    return browser


def attempt(app, name="analyst", password=PASSWORD, **more):
    return TestClient(app, follow_redirects=False).post("/sign-in", data={"name": name, "password": password, **more})


def test_only_health_is_open_without_signing_in(app):
    stranger = TestClient(app, follow_redirects=False)

    assert stranger.get("/api/health").status_code == 200
    assert stranger.get("/api/runs", headers={"authorization": "Bearer guess"}).status_code == 401
    assert stranger.post("/_dash-update-component", json={}).status_code == 401
    assert stranger.get("/what-if?history=20").headers["location"] == "/sign-in?next=%2Fwhat-if%3Fhistory%3D20"


def test_a_disabled_account_is_out_at_once_until_it_is_invited_again(app, site, analyst, browser):
    link = accounts.invite(operator(site), "Analyst")

    accounts.disable(operator(site), "Analyst")

    assert analyst.http.get("/api/runs").status_code == browser.get("/api/runs").status_code == 401
    assert attempt(app).is_client_error
    assert TestClient(app).post(link).is_client_error
    assert browser.post(accounts.invite(operator(site), "Analyst")).url.path == "/password"


def test_an_admin_cannot_shut_themselves_out(join):
    with pytest.raises(Conflict, match="your own"):
        accounts.disable(join("Head", "admin").caller, "head")


def test_a_link_works_once_and_looking_at_an_invitation_does_not_spend_it(app, site, analyst):
    link = accounts.invite(operator(site), "Analyst")

    assert TestClient(app).get(link).status_code == 200
    assert TestClient(app).post(link).status_code == 200
    assert TestClient(app).post(link).status_code == 401


def test_the_first_admin_is_offered_a_link_until_there_is_a_password(app, site):
    browser = TestClient(app)
    browser.get(f"{accounts.first_admin_link(operator(site))}?next=/")
    assert browser.get("/api/datasets").status_code == 200

    browser.post("/password", data={"new": PASSWORD})

    assert accounts.first_admin_link(operator(site)) is None


def test_a_copied_cookie_dies_with_its_session(app, browser):
    copy = TestClient(app, cookies=dict(browser.cookies))
    assert copy.get("/api/runs").status_code == 200

    browser.post("/sign-out")

    assert copy.get("/api/runs").status_code == 401


def test_a_session_expires(site, browser):
    with site.sessions.begin() as db:
        db.execute(update(Credential).values(expires_at=now() - timedelta(seconds=1)))

    assert browser.get("/api/runs").status_code == 401


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(app, browser):
    elsewhere = TestClient(app, cookies=dict(attempt(app).cookies))

    assert browser.post("/password", data={"current": "wrong", "new": PASSWORD * 2}).status_code == 422
    assert elsewhere.get("/api/runs").status_code == 200
    assert browser.post("/password", data={"current": PASSWORD, "new": PASSWORD * 2}).status_code == 200
    assert elsewhere.get("/api/runs").status_code == 401
    assert browser.get("/api/runs").status_code == 200


def test_a_revoked_token_stops_working(site, analyst):
    accounts.revoke_tokens(operator(site), "Analyst")

    assert analyst.http.get("/api/runs").status_code == 401


def test_guessing_is_limited_even_for_the_right_password(app, browser):
    statuses = [attempt(app, password="wrong").status_code for _ in range(sign_in.GUESSES_PER_ACCOUNT)]

    assert set(statuses) == {401}
    assert attempt(app).status_code == 429


@pytest.mark.parametrize("destination", ["//example.invalid", "/\\example.invalid", "https://example.invalid"])
def test_signing_in_never_leads_to_another_site(app, browser, destination):
    assert attempt(app, destination=destination).headers["location"] == "/"


@pytest.mark.parametrize("header", [{"sec-fetch-site": "same-site"}, {"origin": "http://example.invalid"}])
@pytest.mark.parametrize("path", ["/api/what-if", "/_dash-update-component", "/sign-out", "/sign-in"])
def test_another_site_cannot_forge_a_request(browser, header, path):
    assert browser.post(path, json={"study": "ersatz"}, headers=header).status_code == 403


def test_pages_may_run_only_our_own_scripts(browser):
    policy = dict(part.split(" ", 1) for part in browser.get("/").headers["content-security-policy"].split("; "))

    assert policy["default-src"] == "'self'"
    assert "unsafe" not in policy["script-src"]


def test_no_secret_is_stored_as_it_was_given(site, analyst, browser):
    stored = b"".join(path.read_bytes() for path in site.settings.home.glob("tailwise.db*"))

    for secret in (PASSWORD, analyst.http.headers["authorization"].split()[1], *browser.cookies.values()):
        assert secret.encode() not in stored
