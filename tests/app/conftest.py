from dataclasses import dataclass
from datetime import date

import pytest
from fastapi.testclient import TestClient

from app.jobs import Inline, Jobs
from app.server import create_app
from app.services import accounts, datasets, runs
from app.services.access import Caller, operator
from app.services.site import Site
from app.settings import Settings
from engine.mortality.examples import annuity_extract
from tests.app.cycle import Cycle

YEAR_END = date(2025, 12, 31)


@dataclass
class Person:
    """One account, through the services and through HTTP."""

    caller: Caller
    http: TestClient

    def __call__(self, request, body=None):
        """Make a request such as "POST /runs", which must succeed."""
        method, path = request.split()
        reply = self.http.request(method, f"/api{path}", json=body)
        assert reply.is_success, reply.text
        return (
            reply.json() if reply.headers.get("content-type") == "application/json" and reply.content else reply.content
        )

    def upload(self, name, content):
        return self.http.put("/api/datasets", params={"name": name}, content=content).json()["id"]


@pytest.fixture
def site(tmp_path, database_url):
    site = Site(Settings(home=tmp_path / "home", database_url=database_url), Inline)
    yield site
    site.database.dispose()


@pytest.fixture
def app(site):
    return create_app(site)


@pytest.fixture
def jobs(site):
    """The real queue and child processes. Without it, a run is computed as it is submitted."""
    site.jobs = Jobs(site.settings, site.sessions, site.files)
    site.jobs.start()
    yield site.jobs
    site.jobs.stop()


@pytest.fixture
def join(site, app):
    def join(name, role):
        account = accounts.add(operator(site), accounts.NewAccount(name=name, role=role))
        token = accounts.create_token(operator(site), name)
        return Person(
            Caller(site, account.id, name, role), TestClient(app, headers={"authorization": f"Bearer {token}"})
        )

    return join


@pytest.fixture
def analyst(join):
    return join("Analyst", "analyst")


@pytest.fixture
def viewer(join):
    return join("Director", "viewer")


@pytest.fixture(scope="session")
def extract_csv():
    return annuity_extract(2000, extract_date=YEAR_END, faults=["bad_dates"]).write_csv().encode()


@pytest.fixture
def extract(analyst, extract_csv):
    return datasets.upload(analyst.caller, "annuities.csv", [extract_csv])


@pytest.fixture
def survival_run(analyst, extract):
    new = runs.NewRun(study="survival", data=extract.id, params={"extract_date": YEAR_END})
    return runs.submit(analyst.caller, new)


@pytest.fixture
def signer(join):
    return join("Signer", "analyst")


@pytest.fixture
def cycle(analyst, viewer):
    return Cycle(analyst, viewer)
