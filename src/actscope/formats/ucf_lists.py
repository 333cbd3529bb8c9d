"""UCF101's split lists and groups."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

from actscope.core.dataset import Split
from actscope.formats.parsing import read_lines
from actscope.formats.paths import parts_of
from actscope.formats.source import Source
from actscope.formats.video_collector import VideoCollector


class UcfLists:
    """`trainlist01.txt`, `testlist01.txt` and so on. Where a fold has one list, the other has the rest."""

    def __init__(self, source: Source, found: VideoCollector) -> None:
        self._folds: dict[int, dict[Split, set[str]]] = defaultdict(dict)
        for file, named in list_files(source).items():
            with found.at(file):
                split: Split = "train" if named[1] == "train" else "test"
                self._folds[int(named[2])][split] = {_key(line) for _, line in read_lines(file)}

    def splits(self, name: str) -> tuple[Split | None, ...]:
        return tuple(_split(self._folds[fold], _key(name)) for fold in sorted(self._folds))


def list_files(source: Source) -> dict[Path, re.Match[str]]:
    named = {
        file: re.fullmatch(r"(train|test)list(\d+)", file.stem.lower()) for file in source.beside(".txt")
    }
    return {file: match for file, match in named.items() if match}


def group_of(name: str) -> str | None:
    """Clips named alike up to `_gNN` were cut from one recording."""
    named = re.search(r"(v_\w+_g\d+)_c\d+", name)
    return named[1] if named else None


def _split(lists: dict[Split, set[str]], key: str) -> Split | None:
    splits: tuple[Split, ...] = ("train", "test")
    listed = [split for split in splits if key in lists.get(split, ())]
    return next(iter(listed or [split for split in splits if split not in lists]), None)


def _key(line: str) -> str:
    """A line may go on with a suffix and a class number."""
    return re.split(r"[\s.,;]", "".join(parts_of(line.strip("\"'"))[-1:]))[0].casefold()
