"""Opening the database, which brings it up to date."""

from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Engine, create_engine, event, make_url

from app import resources
from app.settings import Settings
from engine import InputError


def database_url(settings: Settings, sqlite_file: str = "tailwise.db") -> URL:
    if settings.database_url:
        return make_url(settings.database_url)
    return URL.create("sqlite", database=str(settings.home.resolve() / sqlite_file))


def open_database(settings: Settings) -> Engine:
    # Statements' values may be personal data, so they stay out of error messages and logs.
    database = create_engine(database_url(settings), hide_parameters=True, pool_size=10, max_overflow=50)
    if database.dialect.name == "sqlite":
        event.listen(database, "connect", _tune_sqlite)
    migrate(database)
    return database


def migrate(database: Engine, revision: str = "head") -> None:
    config = Config()
    config.set_main_option("script_location", str(resources.folder("alembic")).replace("%", "%%"))
    with database.connect() as connection:
        if database.dialect.name == "sqlite":
            # SQLite alters a table by copying and dropping it, which must not set off cascading deletes.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            # One transaction, so that a migration is whole or absent and two processes take turns.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, revision)
        except CommandError as error:
            raise InputError(
                f"This database was written by a later release of Tailwise. Upgrade it. ({error})"
            ) from None
        connection.commit()
        # It is not fit for the pool with its foreign keys off.
        connection.invalidate()


def _tune_sqlite(connection: Any, _record: Any) -> None:
    for pragma in ("busy_timeout = 30000", "journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
