"""Uploaded files, kept byte for byte under their SHA-256."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.store.database import Sessions
from app.store.models import Dataset
from app.store.scratch import Scratch
from engine import InputError, wording
from engine.reading.spec import NamedFile


class Files:
    def __init__(self, home: Path, sessions: Sessions) -> None:
        self.kept, self.incoming = home / "datasets", Scratch(home / "incoming")
        self.kept.mkdir(exist_ok=True)
        self._sessions = sessions
        # Only files that this database has marked are ever removed, so opening a home with another costs nothing.
        url = sessions.kw["bind"].url
        self._mark = f"unsettled-{hashlib.sha256(f'{url.drivername} {url.database}'.encode()).hexdigest()[:8]}"

    def of(self, dataset: Dataset) -> NamedFile:
        if dataset.erased_at:
            raise InputError(
                f"{dataset.name} was erased on {wording.full_date(dataset.erased_at)}. Upload it again to use it."
            )
        return NamedFile(self.kept / dataset.sha256, dataset.name, dataset.sha256)

    @contextmanager
    def receive(self, name: str, chunks: Iterable[bytes]) -> Iterator[NamedFile]:
        """Write a stream to a scratch file, which is gone after the block unless it was passed to `keep`."""
        with self.incoming.folder() as folder:
            path, digest = folder / "upload", hashlib.sha256()
            with path.open("wb") as file:
                for chunk in chunks:
                    digest.update(chunk)
                    file.write(chunk)
                file.flush()
                os.fsync(file.fileno())
            yield NamedFile(path, name, digest.hexdigest())

    @contextmanager
    def changing(self, sha256: str) -> Iterator[Session]:
        """A write to the datasets that name this file. However it ends, the file then stays only if one still does."""
        try:
            with self._sessions.begin() as db:
                (self.incoming.root / f"{sha256}.{self._mark}").touch()
                yield db
        finally:
            self.tidy()

    def keep(self, received: NamedFile) -> None:
        """Call it while `changing`."""
        received.path.replace(self.kept / str(received.sha256))
        if os.name == "posix":
            # The new name must reach the disk before the row that relies on it.
            folder = os.open(self.kept, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)

    def tidy(self) -> None:
        """Finish what a change began, and clear away the uploads of processes that were killed."""
        self.incoming.sweep()
        if marks := list(self.incoming.root.glob(f"*.{self._mark}")):
            with self._sessions.begin() as db:
                for mark in marks:
                    if not db.scalar(select(Dataset.id).filter_by(sha256=mark.stem, erased_at=None)):
                        (self.kept / mark.stem).unlink(missing_ok=True)
                    mark.unlink(missing_ok=True)
