"""A home as one zip: its database as a SQLite file, whichever it came from, and the uploaded files that it names."""

import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import JSON, URL, Connection, Engine, LargeBinary, MetaData, String, func, inspect, select, text

from app.settings import Settings
from app.store.database import SQLITE_FILE, altering, connect, database_url, migrate, wait_for_turn
from app.store.models.base import Text
from app.store.scratch import Scratch
from engine import InputError

MEMBER = re.compile(rf"{re.escape(SQLITE_FILE)}|datasets/[0-9a-f]{{64}}")
VERSIONS = "alembic_version"


def back_up(settings: Settings, archive: Path) -> None:
    """The home as it stood at one moment, though servers may be writing to it. It is not migrated."""
    home = settings.home
    if not (home / "datasets" if settings.database_url else home / SQLITE_FILE).exists():
        raise InputError(f"{home} is not a Tailwise home. Name the right folder with --home.")
    if archive.exists():
        raise InputError(f"{archive} exists already. Choose another name.")
    with Scratch(home / "incoming").folder() as moment, tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        with _opened(database_url(settings)) as database:
            names = _snapshot(database, home, moment)
        # It holds personal data, and takes its name only once it is whole.
        (draft := Path(scratch, "backup")).touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            for name in names:
                packed.write(moment / name, name)
        draft.rename(archive)


def restore(settings: Settings, archive: Path) -> None:
    """Into a new or empty folder, and an empty database, whole or not at all."""
    home = settings.home
    if home.exists() and any(home.iterdir()):
        raise InputError(f"{home} is not empty. Restore into a new folder, with --home.")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        (files := Path(scratch, "datasets")).mkdir()
        _unpack(archive, files.parent)
        # The rows come last, since they are what makes a folder a home.
        if not settings.database_url:
            files.rename(home / files.name)
            Path(scratch, SQLITE_FILE).rename(home / SQLITE_FILE)
            return
        with _opened(database_url(settings)) as database, altering(database) as target:
            if inspect(target).has_table(VERSIONS):
                raise InputError("TAILWISE_DATABASE_URL names a database that is in use. Restore into an empty one.")
            with _opened(_sqlite(files.parent)) as saved, saved.connect() as source:
                _copy(source, target)
            files.rename(home / files.name)


def _unpack(archive: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(archive) as packed:
            names = packed.namelist()
            if SQLITE_FILE not in names or not all(map(MEMBER.fullmatch, names)):
                raise InputError(f"{archive} is not a Tailwise backup.")
            packed.extractall(folder)
    except (zipfile.BadZipFile, zlib.error):
        raise InputError(f"{archive} is damaged, or is not a Tailwise backup.") from None


def _snapshot(database: Engine, home: Path, copy: Path) -> list[str]:
    (copy / "datasets").mkdir()
    with database.connect() as source:
        if not inspect(database).has_table(VERSIONS):
            raise InputError("The database holds nothing of Tailwise's. Check TAILWISE_DATABASE_URL.")
        is_sqlite = database.dialect.name == "sqlite"
        # Files come and go only inside a write, so writers wait while these are linked, and no longer.
        with database.connect() as turn:
            wait_for_turn(turn)
            source.exec_driver_sql("BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            kept = source.scalars(text("SELECT DISTINCT sha256 FROM datasets WHERE erased_at IS NULL"))
            names = [f"datasets/{sha256}" for sha256 in kept]
            for name in names:
                (copy / name).hardlink_to(home / name)
        with _opened(_sqlite(copy)) as saved, altering(saved) as target:
            _copy(source, target)
    return [SQLITE_FILE, *names]


def _copy(source: Connection, target: Connection) -> None:
    """Every row, into tables as the source's own release made them."""
    migrate(target, source.execute(text(f"SELECT version_num FROM {VERSIONS}")).scalar_one())
    from_tables, to_tables = _tables(source), _tables(target)
    for table in to_tables.sorted_tables:
        if table.name == VERSIONS:
            continue
        origin = from_tables.tables[table.name]
        # Oldest first, since a review names the one before it.
        rows = select(origin).order_by(*[column for column in origin.c if column.name == "created_at"])
        at_once = 1 if any(isinstance(column.type, LargeBinary) for column in table.c) else 100
        for batch in source.execute(rows.execution_options(yield_per=at_once)).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in batch])
        if target.dialect.name == "postgresql" and (counter := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, counter.name)
            target.execute(select(func.setval(sequence, func.max(counter))))


def _tables(connection: Connection) -> MetaData:
    tables = MetaData()
    tables.reflect(connection)
    for table in tables.tables.values():
        for column in table.c:
            if isinstance(column.type, JSON):
                column.type = JSON(none_as_null=True)
            elif isinstance(column.type, String):
                column.type = Text()
    return tables


def _sqlite(folder: Path) -> URL:
    return URL.create("sqlite", database=str(folder / SQLITE_FILE))


@contextmanager
def _opened(url: URL) -> Iterator[Engine]:
    database = connect(url)
    try:
        yield database
    finally:
        database.dispose()
