"""One installation: its settings, database, files and jobs."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from app.jobs import Jobs
from app.services import turns
from app.settings import Settings
from app.store.database import Sessions, open_database
from app.store.files import Files
from engine import Result, data, registry
from engine.reading.spec import FileParams, NamedFile

FILES_KEPT_READ = 4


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
        self.read = lru_cache(FILES_KEPT_READ)(self._read)

    @contextmanager
    def turn(self) -> Iterator[None]:
        turns.take("document")
        yield

    def _read(self, study: str, role: str, file: NamedFile, reading_json: str) -> data.Data:
        params = FileParams.model_validate_json(reading_json)
        return data.load(registry.find(study), role, file, params, self.settings.limits)
