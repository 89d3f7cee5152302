from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import text, update

from app.jobs import Inline
from app.services import accounts, sign_in
from app.services.access import Conflict, NotFound, operator
from app.services.site import Site
from app.settings import Settings
from app.store import database
from app.store.models import Credential, now
from tests.postgres import on_both

database_url = on_both()


def standings(site):
    return {account.name: standing for account, standing in accounts.with_standing(operator(site))}


def test_no_credential_lets_a_disabled_account_in_even_once_it_is_enabled(site, analyst):
    accounts.disable(operator(site), "Analyst")
    with site.sessions.begin() as db:
        late = sign_in.issue(db, analyst.caller.id, "session")

    assert sign_in.identify(site, late, "session") is None
    with pytest.raises(Conflict, match="no access"):
        accounts.create_token(operator(site), "Analyst")
    accounts.enable(operator(site), "Analyst")
    assert sign_in.identify(site, late, "session") is None
    assert standings(site) == {"Analyst": "Needs a link"}


def test_a_new_role_holds_from_the_next_request(join, analyst):
    head = join("Head", "admin").caller

    accounts.change_role(head, accounts.NewAccount(name="analyst", role="viewer"))

    assert analyst.http.get("/api/datasets").status_code == 403
    with pytest.raises(Conflict, match="your own"):
        accounts.change_role(head, accounts.NewAccount(name="Head", role="viewer"))


def test_one_token_can_be_revoked_by_its_owner_alone(site, analyst, viewer):
    secret = accounts.create_token(viewer.caller, "Director", "Notebook")
    newest, older = accounts.own_tokens(viewer.caller)
    assert (newest.label, older.label) == ("Notebook", None)

    with pytest.raises(NotFound):
        accounts.revoke_own_token(analyst.caller, older.id)
    accounts.revoke_own_token(viewer.caller, newest.id)

    assert sign_in.identify(site, secret, "token") is None
    assert viewer.http.get("/api/runs").status_code == 200


def test_of_servers_that_start_together_any_one_link_works_once(app, site):
    with ThreadPoolExecutor(6) as pool:
        links = list(pool.map(accounts.first_admin_link, [operator(site)] * 6))

    assert standings(site) == {"Admin": "Invited"}
    assert [TestClient(app).post(link).status_code for link in links] == [200, 401, 401, 401, 401, 401]


def test_a_restart_ends_an_old_first_link_and_lets_no_disabled_admin_back(app, site):
    old = accounts.first_admin_link(operator(site))
    with site.sessions.begin() as db:
        db.execute(update(Credential).values(created_at=now() - timedelta(hours=1)))

    assert accounts.first_admin_link(operator(site))
    assert TestClient(app).post(old).status_code == 401
    accounts.disable(operator(site), "Admin")
    assert accounts.first_admin_link(operator(site)) is None


def test_a_name_that_no_database_can_hold_is_just_wrong(app):
    assert TestClient(app).post("/sign-in", data={"name": "a\0b", "password": "c\0d"}).status_code == 401


def test_the_upgrade_marks_just_those_who_were_disabled(tmp_path, database_url):
    settings, then = Settings(home=tmp_path, database_url=database_url), "'2026-01-01 00:00:00'"
    with database.altering(database.connect(database.database_url(settings))) as connection:
        database.migrate(connection, "0001")
        for statement in (
            f"""INSERT INTO accounts VALUES ('1', 'Admin', 'admin', 'admin', NULL, {then}),
                ('2', 'Gone', 'gone', 'analyst', NULL, {then}), ('3', 'Back', 'back', 'analyst', 'hash', {then})""",
            f"""INSERT INTO activity (at, who, what)
                VALUES ({then}, 'Admin', 'Disabled Gone'), ({then}, 'Admin', 'Disabled Back')""",
        ):
            connection.execute(text(statement))

    site = Site(settings, Inline)

    assert standings(site) == {"Admin": "Needs a link", "Back": "Active", "Gone": "Disabled"}
    assert accounts.first_admin_link(operator(site))


def test_the_first_admin_takes_their_own_name_with_their_password(site, app):
    browser = TestClient(app)
    browser.get(f"{accounts.first_admin_link(operator(site))}?next=/password")

    browser.post("/password", data={"name": "Head of validation", "new": "a long enough password"})

    assert [account.name for account in accounts.listed(operator(site))] == ["Head of validation"]
    assert sign_in.with_password(site, "head of validation", "a long enough password", "")
