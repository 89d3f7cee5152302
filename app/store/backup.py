"""A home as one zip: its database and the uploaded files that the database names."""

import re
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

from app.settings import Settings
from engine import InputError

DATABASE = "tailwise.db"
MEMBER = re.compile(rf"{re.escape(DATABASE)}|datasets/[0-9a-f]{{64}}")
LOCK_WAIT_SECONDS = 30


def back_up(settings: Settings, archive: Path) -> None:
    """The home as it stood at one moment, though a server may be writing to it."""
    home = _own_home(settings)
    if not (home / DATABASE).is_file():
        raise InputError(f"{home} holds no Tailwise database. Name the right folder with --home.")
    if archive.exists():
        raise InputError(f"{archive} exists already. Choose another name.")
    with (
        tempfile.TemporaryDirectory(dir=home) as moment,
        tempfile.TemporaryDirectory(dir=archive.parent) as scratch,
    ):
        names = _snapshot(home, Path(moment))
        # It holds personal data, and takes its name only once it is whole.
        (draft := Path(scratch, "backup")).touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            for name in names:
                packed.write(Path(moment, name), name)
        draft.rename(archive)


def restore(settings: Settings, archive: Path) -> None:
    """Into a new or empty folder, whole or not at all."""
    home = _own_home(settings)
    if home.exists() and any(home.iterdir()):
        raise InputError(f"{home} is not empty. Restore into a new folder, with --home.")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        try:
            with zipfile.ZipFile(archive) as packed:
                names = packed.namelist()
                if DATABASE not in names or not all(map(MEMBER.fullmatch, names)):
                    raise InputError(f"{archive} is not a Tailwise backup.")
                packed.extractall(scratch)
        except (zipfile.BadZipFile, zlib.error):
            raise InputError(f"{archive} is damaged, or is not a Tailwise backup.") from None
        # The database comes last, since it is what makes a folder a home.
        for part in sorted(Path(scratch).iterdir(), key=lambda part: part.name == DATABASE):
            part.rename(home / part.name)


def _own_home(settings: Settings) -> Path:
    if settings.database_url:
        raise InputError("TAILWISE_DATABASE_URL is set. Use that database's own tools, and copy the datasets folder.")
    return settings.home


def _snapshot(home: Path, copy: Path) -> list[str]:
    (copy / "datasets").mkdir()
    with closing(sqlite3.connect(home / DATABASE, timeout=LOCK_WAIT_SECONDS)) as reader:
        # Files come and go only inside a write, so writers wait while these are linked, and no longer.
        with closing(sqlite3.connect(home / DATABASE, timeout=LOCK_WAIT_SECONDS)) as lock:
            lock.execute("BEGIN IMMEDIATE")
            reader.execute("BEGIN")
            kept = reader.execute("SELECT DISTINCT sha256 FROM datasets WHERE erased_at IS NULL")
            names = [f"datasets/{sha256}" for (sha256,) in kept]
            for name in names:
                (copy / name).hardlink_to(home / name)
        with closing(sqlite3.connect(copy / DATABASE)) as target:
            reader.backup(target)
    return [DATABASE, *names]
