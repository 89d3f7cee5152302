"""What a what-if does not change, kept beside the data it came from."""

from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Kept = TypeVar("Kept")


class Memory(Generic[Kept]):
    """The last few answers by key. Threads may share it: at worst two of them work out the same answer."""

    def __init__(self, size: int = 4) -> None:
        self._size = size
        self._kept: dict[Hashable, Kept] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._kept

    def recall(self, key: Hashable, work_out: Callable[[], Kept]) -> Kept:
        kept = self._kept
        if key in kept:
            return kept[key]
        answer = work_out()
        # Replaced whole, so that no reader sees it change.
        self._kept = dict([*self._kept.items(), (key, answer)][-self._size :])
        return answer
