"""Folders that last as long as a block, and are swept up if their process is killed."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from app.store.models import new_id


class Scratch:
    """Each folder has a file lock beside it, which the system frees when its process dies."""

    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir(exist_ok=True)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        name = new_id()
        with self._held(name, wait=True):
            (self.root / name).mkdir()
            yield self.root / name

    def sweep(self) -> set[str]:
        """Remove the abandoned folders, and return the names of those in use."""
        in_use = set()
        for name in [entry.name for entry in self.root.iterdir() if entry.is_dir()]:
            try:
                with self._held(name, wait=False):
                    pass
            except Timeout:
                in_use.add(name)
        return in_use

    @contextmanager
    def _held(self, name: str, *, wait: bool) -> Iterator[None]:
        lock = self.root / f"{name}.lock"
        with FileLock(lock, blocking=wait, thread_local=False):
            try:
                yield
            finally:
                shutil.rmtree(self.root / name, ignore_errors=True)
                # Windows will not remove an open file; there the library does it.
                with suppress(OSError):
                    lock.unlink()
