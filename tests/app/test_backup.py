"""A backup is one moment of a home, and a released home opens in every later release."""

import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from app.jobs import Inline
from app.packs.replay import replay
from app.server import create_app
from app.services import accounts
from app.services.access import operator
from app.services.site import Site
from app.settings import Settings
from app.store.backup import back_up, restore
from app.store.models import Base, Dataset
from engine import InputError
from engine.simulation import Job
from tests.app.conftest import Person
from tests.postgres import on_both
from tests.serving import command

database_url = on_both()

RELEASED = sorted(Path(__file__).with_name("released").glob("*.zip"))


def restored(archive, home, database_url=None):
    restore(settings := Settings(home=home, database_url=database_url), archive)
    return Site(settings, Inline)


def rows_of(site):
    with site.database.connect() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in Base.metadata.sorted_tables
        }


def analyst_of(site):
    token = accounts.create_token(operator(site), "Analyst")
    return Person(None, TestClient(create_app(site), headers={"authorization": f"Bearer {token}"}))


def test_a_restored_home_has_the_same_runs_and_files(site, analyst, extract, extract_csv, survival_run, tmp_path):
    archive, home = tmp_path / "backup.zip", tmp_path / "again"

    url = site.settings.database_url or ""
    assert command("backup", archive, "--home", site.settings.home, TAILWISE_DATABASE_URL=url).returncode == 0
    assert command("restore", archive, "--home", home).returncode == 0

    request = f"GET /runs/{survival_run.id}"
    assert analyst_of(Site(Settings(home=home), Inline))(request) == analyst(request)
    assert (home / "datasets" / extract.sha256).read_bytes() == extract_csv
    assert archive.stat().st_mode & 0o077 == 0


def test_every_row_reaches_postgresql(site, analyst, cycle, signer, postgres, tmp_path):
    cycle.exceedance()
    cycle.sign(signer)
    cycle.roll_forward()
    back_up(site.settings, archive := tmp_path / "backup.zip")

    copy = restored(archive, tmp_path / "again", url := postgres.new_database())

    assert rows_of(copy) == rows_of(site)
    # This writes to the activity log, whose numbers must go on from the last.
    assert analyst_of(copy)("GET /packs") == analyst("GET /packs")
    with pytest.raises(InputError, match="in use"):
        restored(archive, tmp_path / "third", url)
    assert list((tmp_path / "third").iterdir()) == []


def test_files_and_database_agree_while_files_come_and_go(site, analyst, tmp_path):
    def churn():
        for number in range(10):
            analyst(f"DELETE /datasets/{analyst.upload('losses.csv', f'loss{chr(10)}{number}'.encode())}")

    archives = []
    with ThreadPoolExecutor(1) as pool:
        churning = pool.submit(churn)
        while not archives or not churning.done():
            archives.append(tmp_path / f"{len(archives)}.zip")
            back_up(site.settings, archives[-1])
        churning.result()

    for archive in archives[:: 1 + len(archives) // 10]:
        copy = restored(archive, tmp_path / archive.stem)
        with copy.sessions() as db:
            assert set(db.scalars(select(Dataset.sha256))) == {file.name for file in copy.files.kept.iterdir()}
        copy.database.dispose()


def test_nothing_is_written_over(site, tmp_path):
    back_up(site.settings, archive := tmp_path / "backup.zip")

    with pytest.raises(InputError, match="exists already"):
        back_up(site.settings, archive)
    with pytest.raises(InputError, match="not empty"):
        restore(site.settings, archive)


def test_a_damaged_or_foreign_file_restores_nothing(site, tmp_path):
    back_up(site.settings, damaged := tmp_path / "backup.zip")
    damaged.write_bytes(damaged.read_bytes()[:200] + bytes(50) + damaged.read_bytes()[250:])
    with zipfile.ZipFile(foreign := tmp_path / "other.zip", "w") as packed:
        packed.writestr("notes.txt", "")

    for archive in (damaged, foreign):
        with pytest.raises(InputError, match="not a Tailwise backup"):
            restore(Settings(home=tmp_path / "again"), archive)
        assert list((tmp_path / "again").iterdir()) == []


@pytest.mark.parametrize("archive", RELEASED, ids=lambda archive: archive.stem)
def test_a_released_home_opens_whole_and_its_pack_replays(archive, tmp_path, database_url):
    site = restored(archive, tmp_path / "home", database_url)
    analyst = analyst_of(site)

    runs, (review,), (pack,) = (analyst(f"GET /{kind}") for kind in ("runs", "reviews", "packs"))

    assert {run["study"] for run in runs} == {"ersatz", "proxy", "survival", "reserve"}
    assert all(analyst(f"GET /runs/{run['id']}")["result"]["findings"] for run in runs)
    assert len(analyst(f"GET /reviews/{review['id']}")["tests"]) == len(runs)
    assert analyst(f"GET /packs/{pack['id']}/pdf").startswith(b"%PDF")
    assert replay(analyst(f"GET /packs/{pack['id']}/zip"), site.files.kept, site.settings.limits, Job()).agrees
