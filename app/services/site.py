"""One installation: its settings, database, files and jobs."""

import threading
from collections import OrderedDict
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache

from app.jobs import Jobs
from app.services import turns
from app.settings import Settings
from app.store.database import Sessions, open_database
from app.store.files import Files
from engine import Result, data, registry
from engine.memory import Memory
from engine.reading.sources import unpacked_size
from engine.reading.spec import FileParams, NamedFile

FILES_KEPT_READ, SIZES_KEPT = 4, 256
# Reading takes several times a file's size in memory, so larger files than this wait for one another.
SMALL_FILE_BYTES = 10**7


class Site:
    def __init__(self, settings: Settings, jobs: type[Jobs] = Jobs) -> None:
        # The home holds personal data.
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.database = open_database(settings)
        self.sessions = Sessions(self.database, expire_on_commit=False)
        self.files = Files(settings.home, self.sessions)
        self.jobs = jobs(settings, self.sessions, self.files)
        self.lines = {work: turns.Line(at_once) for work, at_once in turns.AT_ONCE.items()}
        # The latest what-ifs that used no file, and so hold nothing that is private or can be erased.
        self.answers: OrderedDict[str, Result] = OrderedDict()
        self._reading = threading.Lock()
        self._sizes: Memory[int] = Memory(SIZES_KEPT)
        self.read = lru_cache(FILES_KEPT_READ)(self._read)

    def unpacked_size(self, file: NamedFile) -> int:
        """Kept, since measuring means a pass through the file."""
        return self._sizes.recall(file.sha256, lambda: unpacked_size(file, self.settings.limits, bool))

    def turn_to_read(self, file: NamedFile) -> AbstractContextManager[object]:
        """Held while the web process reads a file, so that several at once cannot exhaust its memory."""
        return self._reading if self.unpacked_size(file) > SMALL_FILE_BYTES else nullcontext()

    def _read(self, study: str, role: str, file: NamedFile, reading_json: str) -> data.Data:
        params = FileParams.model_validate_json(reading_json)
        with self.turn_to_read(file):
            return data.load(registry.find(study), role, file, params, self.settings.limits)
