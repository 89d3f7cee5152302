"""Which web processes are alive. Each holds a lock, which is freed for it when it dies."""

from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from typing import Protocol

from sqlalchemy import Connection, Engine, func, select
from sqlalchemy.exc import DBAPIError

from app.store.models import new_id
from app.store.scratch import Scratch

# A restart of the database frees every lock. The living have this long to take theirs again.
GRACE = timedelta(seconds=10)
# So that the database notices within a minute when a machine, rather than a process, has gone.
KEEPALIVE = {"tcp_keepalives_idle": "30", "tcp_keepalives_interval": "10", "tcp_keepalives_count": "3"}


class Presence(Protocol):
    name: str

    def renew(self) -> None: ...
    def is_gone(self, name: str) -> bool: ...
    def close(self) -> None: ...


def announce(database: Engine, home: Path) -> Presence:
    return OnDisk(home) if database.dialect.name == "sqlite" else InPostgres(database)


class OnDisk:
    def __init__(self, home: Path) -> None:
        self._servers, self._held = Scratch(home / "servers"), ExitStack()
        self.name = self._held.enter_context(self._servers.folder()).name

    def renew(self) -> None:
        self._servers.sweep()

    def is_gone(self, name: str) -> bool:
        return name not in self._servers.sweep()

    def close(self) -> None:
        self._held.close()


class InPostgres:
    def __init__(self, database: Engine) -> None:
        self.name, self._database = new_id(), database.execution_options(isolation_level="AUTOCOMMIT")
        self._connection: Connection | None = None

    def renew(self) -> None:
        if self._connection:
            with suppress(DBAPIError):
                self._connection.execute(select(1))
                return
        self.close()
        connection = self._database.connect()
        settings = [func.set_config(name, value, False) for name, value in KEEPALIVE.items()]
        connection.execute(select(func.pg_advisory_lock(func.hashtextextended(self.name, 0)), *settings))
        self._connection = connection

    def is_gone(self, name: str) -> bool:
        is_settled = func.now() - func.pg_postmaster_start_time() > GRACE
        is_free = func.pg_try_advisory_xact_lock(func.hashtextextended(name, 0))
        with self._database.connect() as connection:
            return bool(connection.scalar(select(is_settled & is_free)))

    def close(self) -> None:
        if self._connection:
            # Back in the pool, it would keep its lock.
            self._connection.invalidate()
            self._connection.close()
        self._connection = None
