"""Matching a path as a label file spells it to the paths that are known, by their common ending."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from actscope.media.files import VIDEO_SUFFIXES

_FRAME_FOLDERS = {"img1", "frames", "images"}


def parts_of(name: str | Path) -> tuple[str, ...]:
    """A path's parts, whichever system wrote it."""
    parts = unicodedata.normalize("NFC", str(name)).replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))


class PathIndex:
    """Finds the known paths that share the longest ending with a name. Letter case only breaks ties.

    With `by_stem`, suffixes do not count, and names are given without one. With `of_video`,
    `a.mp4`, `a.avi`, `a` and the folder `a/img1` all stand for one another.
    """

    def __init__(self, paths: Iterable[Path], *, by_stem: bool = False, of_video: bool = False) -> None:
        self._key = _video_key if of_video else _folded
        self._by_ending: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        self._folders: set[tuple[int, str]] = set()
        for path in paths:
            parts = self._key(path.absolute().with_suffix("") if by_stem else path.absolute())
            for length in range(1, len(parts) + 1):
                self._by_ending[parts[-length:]].append(path)
                self._folders.add((length, parts[-length]))

    def find(self, name: str | Path) -> tuple[list[Path], int]:
        """The best matches, and how many parts they share with `name`."""
        parts, length = self._key(name), 0
        while length < len(parts) and parts[-length - 1 :] in self._by_ending:
            length += 1
        # `sitting/1.jpg` is not `running/1.jpg` moved, if `sitting` is itself one of the known folders.
        names_a_sibling = length == 1 < len(parts) and (2, parts[-2]) in self._folders
        if length == 0 or names_a_sibling:
            return [], 0
        matches = self._by_ending[parts[-length:]]
        if len(matches) > 1:
            ending = parts_of(name)[-length:]
            matches = [path for path in matches if parts_of(path)[-length:] == ending] or matches
        return matches, length


def _folded(name: str | Path) -> tuple[str, ...]:
    return tuple(part.casefold() for part in parts_of(name))


def _video_key(name: str | Path) -> tuple[str, ...]:
    parts = _folded(name)
    if len(parts) > 1 and parts[-1] in _FRAME_FOLDERS:
        return parts[:-1]
    stem, dot, suffix = "".join(parts[-1:]).rpartition(".")
    return (*parts[:-1], stem) if stem and dot + suffix in VIDEO_SUFFIXES else parts
