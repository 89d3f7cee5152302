"""Zip archives, whose directories may understate what they unpack to."""

import sys
import zipfile
import zlib
from collections.abc import Iterator
from copy import copy

from engine.errors import LimitError
from engine.reading.grid import check_bytes, in_bytes

# What `zipfile` raises at a damaged archive.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError, OverflowError, OSError)
_BLOCK = 1 << 20


class Unpacking:
    """Reads members a block at a time, and refuses once they come to more than `limit`."""

    def __init__(self, archive: zipfile.ZipFile, name: str, limit: int) -> None:
        self._archive, self._name, self._limit = archive, f"Unpacked, {name}", limit
        self.size = 0
        check_bytes(self._name, sum(member.file_size for member in archive.infolist()), limit)

    def blocks(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        # `zipfile` puts no bound on a block of any other kind.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("unusual compression")
        # It would stop at the stated size, which other readers do not.
        unsized = copy(member)
        unsized.file_size = sys.maxsize
        with self._archive.open(unsized) as stream:
            while block := stream.read(_BLOCK):
                self.size += len(block)
                if self.size > self._limit:
                    raise LimitError(
                        f"{self._name} is larger than it says, and the limit is {in_bytes(self._limit)}. Save it again."
                    )
                yield block

    def check(self, member: zipfile.ZipInfo) -> None:
        """Count a member without keeping it. After this it is safe to read whole."""
        if sum(map(len, self.blocks(member))) != member.file_size:
            raise zipfile.BadZipFile("wrong size")
