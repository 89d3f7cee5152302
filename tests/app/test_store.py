import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from app.services.site import Site
from app.store import results
from app.store.models import Base
from engine import InputError, run


def test_the_migrations_build_what_the_models_describe(site):
    with site.database.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_later_release_is_left_alone(site):
    with site.database.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(InputError, match="later release"):
        Site(site.settings)


def test_a_finished_run_is_never_saved_over(site, analyst, survival_run):
    before = analyst.http.get(f"/api/runs/{survival_run.id}").json()

    with site.sessions.begin() as db:
        results.save(db, survival_run.id, run("ersatz", trials=100))

    assert analyst.http.get(f"/api/runs/{survival_run.id}").json() == before
