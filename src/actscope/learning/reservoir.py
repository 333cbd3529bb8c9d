"""A fair sample of a stream, in bounded memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np

Item = TypeVar("Item")


class Reservoir(Generic[Item]):
    """Once full, the commonest kind makes room, so rare kinds are kept whole."""

    def __init__(self, size: int, seed: int) -> None:
        self._size, self._random = size, np.random.default_rng(seed)
        self._kept: dict[Hashable, list[tuple[int, Item]]] = defaultdict(list)
        self._seen: dict[Hashable, int] = defaultdict(int)
        self._offered = 0

    def offer(self, item: Item, kind: Hashable = None) -> None:
        self._offered += 1
        self._seen[kind] += 1
        own, entry = self._kept[kind], (self._offered, item)
        if self._offered <= self._size:
            own.append(entry)
        elif (
            len(largest := max(self._kept.values(), key=len)) > len(own) + 1
            and len(own) + 1 == self._seen[kind]
        ):
            del largest[self._random.integers(len(largest))]
            own.append(entry)
        elif (place := self._random.integers(self._seen[kind])) < len(own):
            own[place] = entry

    def items(self) -> list[Item]:
        """In the order offered."""
        entries = [entry for kept in self._kept.values() for entry in kept]
        return [item for _, item in sorted(entries, key=lambda entry: entry[0])]
