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
from engine.reading.sources import Grids, open_grids, unpacked_size
from engine.reading.spec import FileParams, NamedFile
from engine.study import Input

FILES_KEPT_READ = 4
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
        self._latest: dict[NamedFile, Grids] = {}
        self.read = lru_cache(FILES_KEPT_READ)(self._read)

    def unpacked_size(self, file: NamedFile) -> int:
        return unpacked_size(file, self.settings.limits, bool)

    def grids(self, file: NamedFile) -> Grids:
        """The latest file stays open, since its upload, preview, questions and run follow one another."""
        if (grids := self._latest.get(file)) is None:
            self._latest = {}
            grids = open_grids(file, self.settings.limits)
            self._latest = {file: grids}
        return grids

    def source(self, file: NamedFile, expected: Input | None) -> NamedFile | Grids:
        """An input with no columns, such as a model in JSON, may be no table at all."""
        return file if expected and not expected.columns else self.grids(file)

    def forget_files(self) -> None:
        self._latest = {}
        self.read.cache_clear()

    def turn_to_read(self, file: NamedFile) -> AbstractContextManager[object]:
        """Held while the web process reads a file, so that several at once cannot exhaust its memory."""
        return self._reading if self.unpacked_size(file) > SMALL_FILE_BYTES else nullcontext()

    def _read(self, study: str, role: str, file: NamedFile, reading_json: str) -> data.Data:
        params, declared = FileParams.model_validate_json(reading_json), registry.find(study)
        expected = next(candidate for candidate in declared.inputs if candidate.role == role)
        with self.turn_to_read(file):
            return data.load(declared, role, self.source(file, expected), params, self.settings.limits)
