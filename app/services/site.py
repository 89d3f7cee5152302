"""One installation: its settings, database, files and jobs."""

import threading
from functools import lru_cache

from sqlalchemy.orm import sessionmaker

from app.jobs import Jobs
from app.settings import Settings
from app.store.database import open_database
from app.store.files import Files
from engine import data, registry
from engine.reading.spec import FileParams, NamedFile

FILES_KEPT_READ = 4
WHAT_IFS_AT_ONCE = 2


class Site:
    def __init__(self, settings: Settings) -> None:
        # The home holds personal data.
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.database = open_database(settings)
        self.sessions = sessionmaker(self.database, expire_on_commit=False)
        self.files = Files(settings.home)
        self.jobs = Jobs(settings, self.sessions, self.files)
        self.what_if_turns = threading.BoundedSemaphore(WHAT_IFS_AT_ONCE)
        self.read = lru_cache(FILES_KEPT_READ)(self._read)

    def _read(self, study: str, role: str, file: NamedFile, reading_json: str) -> data.Data:
        params = FileParams.model_validate_json(reading_json)
        return data.load(registry.find(study), role, file, params, self.settings.limits)
