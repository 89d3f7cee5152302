"""Opening the database, which brings it up to date, and taking turns to write to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, OperationalError
from sqlalchemy.orm import Session, sessionmaker

from app import logs, resources
from app.settings import Settings
from engine import InputError

SQLITE_FILE = "tailwise.db"
WAIT_SECONDS = 30
CONNECT_SECONDS = 5
# SQLite gives SHMSIZE when it has no room for its log's index; 53100 is PostgreSQL's disk_full.
DISK_FULL = {"ENOSPC", "EDQUOT", "SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100"}


class Sessions(sessionmaker[Session]):
    """Call it to read; `begin` it to write."""

    @contextmanager
    def begin(self) -> Iterator[Session]:
        with super().begin() as db:
            wait_for_turn(db.connection())
            yield db


def wait_for_turn(connection: Connection) -> None:
    """Writers go one at a time, across processes, so what one has read stays true until it commits."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        # The timeout ends the turn of a process that has frozen or lost its network.
        connection.exec_driver_sql(
            f"SELECT set_config('idle_in_transaction_session_timeout', '{WAIT_SECONDS}s', true), "
            "pg_advisory_xact_lock(hashtext('tailwise'))"
        )


def database_url(settings: Settings, sqlite_file: str = SQLITE_FILE) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.home.resolve() / sqlite_file))
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise InputError("TAILWISE_DATABASE_URL should look like postgresql://USER:PASSWORD@HOST/DATABASE.")
    return url


def connect(url: URL) -> Engine:
    """The database as it is, migrated or not."""
    # Statements' values may be personal data, so they stay out of error messages and logs.
    if url.get_backend_name() == "sqlite":
        database = create_engine(url, hide_parameters=True, pool_size=10, max_overflow=50)
        event.listen(database, "connect", _tune_sqlite)
    else:
        options = {"connect_timeout": CONNECT_SECONDS, "client_encoding": "utf8"}
        database = create_engine(
            url, hide_parameters=True, pool_size=10, max_overflow=10, pool_pre_ping=True, connect_args=options
        )
    try:
        database.connect().close()
    except OperationalError as error:
        raise InputError(f"The database cannot be opened: {str(error.orig).splitlines()[0]}") from None
    return database


def open_database(settings: Settings) -> Engine:
    database = connect(database_url(settings))
    with altering(database) as connection:
        migrate(connection)
    return database


@contextmanager
def altering(database: Engine) -> Iterator[Connection]:
    """One turn and one transaction, so that a migration is whole or absent and two processes can start together."""
    with database.connect() as connection:
        if database.dialect.name == "sqlite":
            # SQLite alters a table by copying and dropping it, which must not set off cascading deletes.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        wait_for_turn(connection)
        try:
            yield connection
            connection.commit()
        finally:
            # It is not fit for the pool with its foreign keys off.
            connection.invalidate()


def migrate(connection: Connection, revision: str = "head") -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(resources.folder("alembic")).replace("%", "%%"))
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise InputError(f"This database was written by a later release of Tailwise. Upgrade it. ({error})") from None


def is_disk_full(error: BaseException) -> bool:
    return any(logs.code_of(cause) in DISK_FULL for cause in logs.causes(error))


def _tune_sqlite(connection: Any, _record: Any) -> None:
    waiting = f"busy_timeout = {1000 * WAIT_SECONDS}"
    for pragma in (waiting, "journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
