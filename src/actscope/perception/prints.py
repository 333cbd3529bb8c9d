"""Telling that two files are the same photo, exactly or to the eye."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from actscope.core.errors import MediaError
from actscope.core.files import content_hash
from actscope.core.threads import map_ahead
from actscope.media.files import is_video, require_content
from actscope.media.frame_folder import frame_files
from actscope.media.photo import read_photo
from actscope.media.picture import resize
from actscope.perception.cache import digest
from actscope.perception.feature_cache import FeatureCache

_MAX_BITS_APART = 4
_PAIRS_AT_ONCE = 4_000_000


class Print(NamedTuple):
    content: str
    look: str  # 64 bits in hexadecimal: the signs of the picture's lowest frequencies


def take_prints(paths: Sequence[Path]) -> Iterator[Print | MediaError]:
    cache = FeatureCache()

    def take(path: Path) -> Print | MediaError:
        try:
            if path.is_dir():
                return _of_video(digest(*map(_content, frame_files(path))))
            content = _content(path)
            if is_video(path):
                return _of_video(content)
            if (stored := cache.get(key := digest("look", content))) is None:
                cache.put(key, stored := {"look": _look(path)})
        except MediaError as problem:
            return problem
        return Print(content, stored["look"].tobytes().hex())

    return map_ahead(take, paths, workers=2, ahead=64)


def alike(these: Sequence[Print], those: Sequence[Print]) -> Iterator[tuple[int, NDArray[np.bool_]]]:
    """Blocks of rows of the (these, those) table of which look the same, each with its first row's place."""
    rows, columns = (np.array([int(each.look, 16) for each in side], np.uint64) for side in (these, those))
    step = max(1, _PAIRS_AT_ONCE // max(1, len(columns)))
    for start in range(0, len(rows), step):
        yield start, np.bitwise_count(rows[start : start + step, None] ^ columns) <= _MAX_BITS_APART


def twins(these: Sequence[Print], those: Sequence[Print]) -> dict[int, int]:
    """For each of `these` that looks like one of `those`, the first such."""
    return {
        start + int(row): int(block[row].argmax())
        for start, block in alike(these, those)
        for row in np.flatnonzero(block.any(axis=1))
    }


def _content(path: Path) -> str:
    require_content(path)
    return content_hash(path)


def _of_video(content: str) -> Print:
    """It looks like nothing but itself: all that one fixed camera records would seem the same."""
    return Print(content, content[:16])


def _look(path: Path) -> NDArray[np.uint8]:
    grey = resize(read_photo(path, 128).pixels, 32, 32).mean(axis=2)
    frequencies = cv2.dct(grey)[:8, :8]
    return np.packbits(frequencies > np.median(frequencies))
