"""One installation: its settings, database, files and jobs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from app.jobs import Jobs
from app.settings import Settings
from app.store.database import Sessions, open_database
from app.store.files import Files
from engine import data, registry
from engine.errors import Refusal
from engine.reading.spec import FileParams, NamedFile

FILES_KEPT_READ = 4
TURNS_AT_ONCE = 2
LONGEST_WAIT_SECONDS = 10


class Busy(Refusal):
    status = 429


class Site:
    def __init__(self, settings: Settings, jobs: type[Jobs] = Jobs) -> None:
        # The home holds personal data.
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.database = open_database(settings)
        self.sessions = Sessions(self.database, expire_on_commit=False)
        self.files = Files(settings.home)
        self.jobs = jobs(settings, self.sessions, self.files)
        self._turns = threading.BoundedSemaphore(TURNS_AT_ONCE)
        self.read = lru_cache(FILES_KEPT_READ)(self._read)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Held while the web process computes, so that what-ifs and drafts cannot starve the pages."""
        if not self._turns.acquire(timeout=LONGEST_WAIT_SECONDS):
            raise Busy("The server is busy. Try again in a moment.")
        try:
            yield
        finally:
            self._turns.release()

    def _read(self, study: str, role: str, file: NamedFile, reading_json: str) -> data.Data:
        params = FileParams.model_validate_json(reading_json)
        return data.load(registry.find(study), role, file, params, self.settings.limits)
