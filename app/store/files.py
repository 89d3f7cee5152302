"""Uploaded files, kept byte for byte under their SHA-256."""

import hashlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from app.store.models import Dataset
from engine import InputError, wording
from engine.reading.spec import NamedFile


class Files:
    def __init__(self, home: Path) -> None:
        self.kept, self.incoming = home / "datasets", home / "incoming"
        self.kept.mkdir(exist_ok=True)
        self.incoming.mkdir(exist_ok=True)

    def of(self, dataset: Dataset) -> NamedFile:
        if dataset.erased_at:
            raise InputError(
                f"{dataset.name} was erased on {wording.full_date(dataset.erased_at)}. Upload it again to use it."
            )
        return NamedFile(self.kept / dataset.sha256, dataset.name, dataset.sha256)

    @contextmanager
    def receive(self, name: str, chunks: Iterable[bytes]) -> Iterator[NamedFile]:
        """Write a stream to a scratch file, which is gone after the block unless it was passed to `keep`."""
        with tempfile.TemporaryDirectory(dir=self.incoming) as folder:
            path, digest = Path(folder) / "upload", hashlib.sha256()
            with path.open("wb") as file:
                for chunk in chunks:
                    digest.update(chunk)
                    file.write(chunk)
                file.flush()
                os.fsync(file.fileno())
            yield NamedFile(path, name, digest.hexdigest())

    def keep(self, received: NamedFile) -> None:
        received.path.replace(self.kept / str(received.sha256))

    def remove(self, sha256: str) -> None:
        (self.kept / sha256).unlink(missing_ok=True)
