from datetime import timedelta

import httpx2
import pytest
from fastapi.testclient import TestClient
from joserfc.jwk import RSAKey
from sqlalchemy import update

from app.jobs import Inline
from app.server import create_app
from app.services import accounts
from app.services.access import Conflict, operator
from app.services.site import Site
from app.settings import Settings
from app.store.models import Account, now
from engine import InputError
from tests.app.provider import Provider, as_environment, real_provider, settings_for
from tests.serving import Server

ANN = {"sub": "ann", "name": "Ann Lee", "groups": ["risk"]}


@pytest.fixture
def provider():
    yield (provider := Provider())
    provider.stop()


@pytest.fixture
def site(tmp_path, provider):
    site = Site(Settings(home=tmp_path / "home", **settings_for(provider.issuer, "http://testserver")), Inline)
    yield site
    site.database.dispose()


@pytest.fixture
def begin(app, provider):
    def begin(destination="/", **claims):
        browser = TestClient(app, follow_redirects=False)
        sent_to = browser.get("/sign-in/provider", params={"next": destination}).headers["location"]
        return browser, provider.authorize(sent_to, **ANN | claims)

    return begin


@pytest.fixture
def sign_on(begin):
    def sign_on(**claims):
        browser, callback = begin(**claims)
        browser.reply = browser.get(callback)
        return browser

    return sign_on


def is_in(client):
    return client.get("/api/runs").status_code == 200


def program(site, name="Ann Lee"):
    token = accounts.create_token(operator(site), name)
    return TestClient(create_app(site), headers={"authorization": f"Bearer {token}"})


def roles(site):
    return {account.name: account.role for account in accounts.listed(operator(site))}


def test_a_real_provider_signs_people_in_across_two_web_processes(tmp_path):
    with real_provider() as issuer:
        environment = as_environment(settings_for(issuer, "http://127.0.0.1"))
        with Server(tmp_path / "home", **environment) as first, Server(tmp_path / "home", **environment) as second:

            def visit(subject, groups):
                httpx2.put(f"{issuer}/users/{subject}", json={"name": subject.title(), "groups": groups})
                with httpx2.Client(timeout=60) as browser:
                    sent_to = browser.get(f"{first.address}/sign-in/provider?next=/runs").headers["location"]
                    callback = httpx2.URL(browser.post(sent_to, data={"sub": subject}).headers["location"])
                    reply = browser.get(second.address + callback.raw_path.decode())
                    return reply, browser.get(f"{first.address}/api/accounts")

            (welcome, listing), (refusal, nothing) = visit("ann", ["risk"]), visit("bob", ["canteen"])

    assert welcome.headers["location"] == "/runs"
    assert [(account["name"], account["role"]) for account in listing.json()] == [("Ann", "analyst")]
    assert (refusal.status_code, nothing.status_code) == (403, 401)
    assert first.links == second.links == {}


def test_the_highest_group_sets_the_role_at_each_sign_in(site, sign_on):
    earlier = sign_on(groups=["board", "it", "canteen"])
    assert roles(site) == {"Ann Lee": "admin"}

    sign_on(groups="board", name="Ann Hill")

    assert roles(site) == {"Ann Lee": "viewer"}
    assert earlier.get("/api/datasets").status_code == 403


def test_groups_may_come_with_the_user_info_but_only_the_subject_s_own(site, provider, begin):
    def status(user_info):
        browser, callback = begin()
        provider.user_info = user_info
        for _, claims in provider.grants.values():
            del claims["groups"]
        return browser.get(callback).status_code

    assert status({"sub": "another", "groups": ["it"]}) == 401
    assert status({"sub": "ann", "groups": ["board"]}) == 303
    assert roles(site) == {"Ann Lee": "viewer"}


@pytest.mark.parametrize("groups", [[], ["IT"], "credit", None, {"it": True}])
def test_a_newcomer_in_no_mapped_group_gets_no_account(site, sign_on, groups):
    browser = sign_on(groups=groups)

    assert browser.reply.status_code == 403
    assert "in no group that may use Tailwise" in browser.reply.text
    assert roles(site) == {}


def test_leaving_the_groups_ends_sessions_and_tokens_for_good(site, sign_on):
    browser, script = sign_on(), program(site)

    sign_on(groups=["canteen"])

    assert (is_in(browser), is_in(script)) == (False, False)
    with pytest.raises(Conflict, match="no access"):
        program(site)
    assert (is_in(sign_on()), is_in(browser), is_in(script)) == (True, False, False)


def test_tokens_pause_when_their_owner_has_not_signed_in_lately(site, sign_on):
    sign_on()
    script = program(site)
    for days, works in ((6.9, True), (7.1, False)):
        with site.sessions.begin() as db:
            db.execute(update(Account).values(vouched_at=now() - timedelta(days=days)))
        assert is_in(script) == works

    sign_on()

    assert is_in(script)


@pytest.mark.parametrize("issuer", [None, "https://another.invalid"])
def test_an_account_goes_with_its_provider(site, sign_on, issuer):
    sign_on()

    assert not is_in(program(Site(site.settings.model_copy(update={"oidc_issuer": issuer}), Inline)))


def test_people_who_share_a_name_have_accounts_of_their_own(site, join, sign_on):
    join("Ann Lee", "admin")

    browsers = [sign_on(sub=sub, name="ann\n lee", email="ann@example.com") for sub in "12"]
    browsers.append(sign_on(sub="3", name="Command line", groups=["board"]))

    assert all(map(is_in, browsers))
    assert roles(site) == {
        "Ann Lee": "admin",
        "ann lee (ann@example.com)": "analyst",
        "ann lee (2)": "analyst",
        "Command line (2)": "viewer",
    }


def test_a_disabled_account_stays_out_until_it_is_enabled(site, sign_on):
    browser, script = sign_on(), program(site)

    accounts.disable(operator(site), "Ann Lee")

    assert (is_in(browser), is_in(script), is_in(again := sign_on())) == (False, False, False)
    assert "has been disabled" in again.reply.text
    accounts.enable(operator(site), "Ann Lee")
    assert (is_in(browser), is_in(script), is_in(sign_on())) == (False, False, True)


def test_nothing_gets_round_the_provider(site, sign_on):
    browser = sign_on()

    assert browser.post("/password", data={"new": "a long enough phrase"}).status_code == 409
    assert browser.post("/sign-in", data={"name": "Ann Lee", "password": "a long enough phrase"}).status_code == 401
    with pytest.raises(Conflict, match="cannot be sent a link"):
        accounts.invite(operator(site), "Ann Lee", reset=True)
    with pytest.raises(Conflict, match="from their groups"):
        accounts.change_role(operator(site), accounts.NewAccount(name="Ann Lee", role="admin"))


@pytest.mark.parametrize(
    "claims",
    [{"aud": "another"}, {"aud": "another", "azp": "tailwise"}, {"iss": "https://another.invalid"}, {"nonce": "old"},
     {"nonce": None}, {"exp": 1}, {"sub": ""}],
    ids=str,
)  # fmt: skip
def test_an_id_token_that_is_not_for_this_sign_in_is_refused(site, sign_on, claims):
    assert sign_on(**claims).reply.status_code == 401
    assert roles(site) == {}


def test_an_id_token_with_another_signature_is_refused(site, provider, sign_on):
    provider.key = RSAKey.generate_key(2048, {"kid": "1"})

    assert sign_on().reply.status_code == 401
    assert roles(site) == {}


def test_only_the_browser_that_began_can_finish_and_only_once(app, begin):
    (browser, callback), (other, _) = begin("//example.invalid"), begin()
    copy = TestClient(app, cookies=dict(browser.cookies))

    assert other.get(callback).status_code == 401
    assert browser.get(callback).headers["location"] == "/"
    assert browser.get(callback).status_code == copy.get(callback).status_code == 401
    assert (is_in(browser), is_in(other), is_in(copy)) == (True, False, False)


def test_a_provider_that_is_down_is_named_and_shuts_nobody_out(provider, begin, sign_on):
    signed_in, (halfway, callback) = sign_on(), begin()

    provider.stop()

    for reply in (halfway.get(callback), halfway.get("/sign-in/provider")):
        assert (reply.status_code, "provider is not answering" in reply.text) == (503, True)
    assert is_in(signed_in)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"oidc_client_secret": ""}, "also needs TAILWISE_OIDC_CLIENT_SECRET"),
        ({"oidc_issuer": "", "public_url": ""}, "also needs TAILWISE_PUBLIC_URL; TAILWISE_OIDC_ISSUER"),
        ({"oidc_admin_groups": "", "oidc_analyst_groups": " , ", "oidc_viewer_groups": ""}, "at least one of"),
        ({"oidc_issuer": "http://provider.invalid"}, "TAILWISE_OIDC_ISSUER: .* https"),
        ({"public_url": "https://site.invalid/tailwise"}, "TAILWISE_PUBLIC_URL: Give only"),
        ({"trusted_proxies": "10.0.0.0/8, proxy"}, "TAILWISE_TRUSTED_PROXIES"),
    ],
)
def test_unfit_settings_are_refused_by_name(monkeypatch, changes, message):
    whole = settings_for("https://provider.invalid", "https://site.invalid")
    for name, value in as_environment(whole | changes).items():
        monkeypatch.setenv(name, value)

    with pytest.raises(InputError, match=message):
        Settings.from_environment()
