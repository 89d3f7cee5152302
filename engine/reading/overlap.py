"""Work on a file's bytes that can go on beside other work."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

T = TypeVar("T")
# With fewer, starting a thread takes longer than the work.
_BYTES_FOR_A_THREAD = 1 << 18


@contextmanager
def meanwhile(work: Callable[[], T], size: int) -> Iterator[Callable[[], T]]:
    """Gives what to call for the result of `work` on `size` bytes."""
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(work).result if size >= _BYTES_FOR_A_THREAD else cache(work)
