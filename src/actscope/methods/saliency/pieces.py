"""What is seen of a video, in pieces of a few seconds, so that any length can stream and be cached."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Floats
from actscope.core.snapshot import from_arrays, to_arrays
from actscope.perception.cache import digest
from actscope.perception.feature_cache import FeatureCache


@dataclass(frozen=True, eq=False)
class Timed:
    """Parallel arrays, in the order of `seconds`."""

    seconds: Floats

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True)))


@dataclass(frozen=True, eq=False)
class Codes(Timed):
    """Trajectories, each at its middle moment."""

    places: Floats  # (N, 2), in fractions of the picture
    saliency: Floats  # (N, 3)
    words: NDArray[np.uint16]  # (N, neighbours)
    shares: Floats  # (N, neighbours)
    trails: Floats  # (N, points, 3): x and y as fractions, and seconds. No points unless they are asked for


@dataclass(frozen=True, eq=False)
class Looks(Timed):
    vectors: Floats  # (N, cells, D): the whole frame, then each saliency's cells below the first level


Items = TypeVar("Items", bound=Timed)


@dataclass(frozen=True, eq=False)
class Piece(Generic[Items]):
    items: Items
    until_seconds: float  # no later piece has anything before this
    last: bool = False
    damage: str | None = None


def cached(
    cache: FeatureCache, key: str, make: Callable[[], Iterator[Piece[Items]]]
) -> Generator[Piece[Items]]:
    """If a piece is missing, the video is watched again from its start."""
    for done in count():
        if (arrays := cache.get(digest(key, done))) is None:
            break
        yield (piece := from_arrays(arrays, [Piece, Codes, Looks]))
        if piece.last:
            return
    for number, piece in islice(enumerate(make()), done, None):
        cache.put(digest(key, number), to_arrays(piece))
        yield piece


class Reel(Generic[Items]):
    """Reads pieces only as far as is asked, and forgets what lies well before. Ask in the order of starts."""

    def __init__(self, pieces: Iterator[Piece[Items]]) -> None:
        self._coming, self._held = pieces, deque([next(pieces)])

    @property
    def latest(self) -> Piece[Items]:
        return self._held[-1]

    def between(self, start_seconds: float, end_seconds: float = math.inf) -> Items:
        while True:
            while len(self._held) > 2 and self._held[1].until_seconds <= start_seconds:
                self._held.popleft()
            if self.latest.last or self.latest.until_seconds >= end_seconds:
                break
            self._held.append(next(self._coming))
        parts = [
            each.items[slice(*np.searchsorted(each.items.seconds, [start_seconds, end_seconds]))]
            for each in self._held
        ]
        return parts[0].join(parts)

    def within_or_nearest(self, start_seconds: float, end_seconds: float) -> Items:
        if len((found := self.between(start_seconds, end_seconds)).seconds):
            return found
        held = found.join([each.items for each in self._held])
        return held[np.abs(held.seconds - start_seconds).argmin(keepdims=True)]
