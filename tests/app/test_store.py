from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from app.services.site import Site
from app.store import results
from app.store.models import Base, Review
from engine import InputError, run
from tests.postgres import on_both

database_url = on_both()


def test_the_migrations_build_what_the_models_describe(site):
    with site.database.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_later_release_is_left_alone(site):
    with site.database.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(InputError, match="later release"):
        Site(site.settings)


def test_writers_take_turns(site, cycle):
    def count(_):
        with site.sessions.begin() as db:
            db.get_one(Review, cycle.id).materiality += 1

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, range(40)))

    assert cycle.dossier()["materiality"] == 25 + 40


def test_a_home_opened_with_another_database_keeps_its_files(site, extract, postgres):
    other = Site(site.settings.model_copy(update={"database_url": postgres.new_database()}))

    with site.files.changing(extract.sha256):
        other.files.tidy()

    assert site.files.of(extract).path.exists()


def test_a_file_whose_row_was_never_written_goes(site):
    def fail_after_keeping(file):
        with site.files.changing(file.sha256):
            site.files.keep(file)
            raise ZeroDivisionError

    with site.files.receive("lives.csv", [b"id"]) as file, pytest.raises(ZeroDivisionError):
        fail_after_keeping(file)

    assert [*site.files.kept.iterdir(), *site.files.incoming.root.iterdir()] == []


def test_a_nul_from_a_file_can_be_stored(site, cycle):
    with site.sessions.begin() as db:
        db.get_one(Review, cycle.id).headline = "North\0East"

    with site.sessions() as db:
        assert db.get_one(Review, cycle.id).headline == "North\N{REPLACEMENT CHARACTER}East"


def test_a_finished_run_is_never_saved_over(site, analyst, survival_run):
    before = analyst.http.get(f"/api/runs/{survival_run.id}").json()

    results.save(site.sessions, survival_run.id, run("ersatz", trials=100))

    assert analyst.http.get(f"/api/runs/{survival_run.id}").json() == before
