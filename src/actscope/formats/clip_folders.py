"""Class folders of videos, and the sets that come that way: HMDB51, UCF101 and UCF50."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from actscope.core.dataset import Split
from actscope.formats import hmdb_lists, ucf_lists
from actscope.formats.clip_task import ClipCollector
from actscope.formats.folders import places_of
from actscope.formats.parsing import BadEntry
from actscope.formats.source import Source
from actscope.formats.video_collector import Clip

_UCF_GROUPS, _UCF101_TEST_GROUPS = 25, 7


class ClipFolders:
    """As the class folders of photos."""

    def recognises(self, source: Source) -> bool:
        return not source.is_file and len(_classes(source)) > 1

    def read(self, source: Source, found: ClipCollector) -> None:
        for video, label in _videos(source, found):
            found.stretch(video, label)


class Hmdb51:
    """The lists name the clips, so one that they leave unused takes no part in that fold."""

    def recognises(self, source: Source) -> bool:
        return any(not source.is_file or file == source.path for file in hmdb_lists.list_files(source))

    def read(self, source: Source, found: ClipCollector) -> None:
        for (label, name), splits in hmdb_lists.read_splits(source, found).items():
            with found.at(source.path, f"clip {name}"):
                video = found.video(f"{label}/{name}.avi")
                video.splits = tuple(split or "unused" for split in splits)
                found.stretch(video, label)


class Ucf101:
    """By its lists, or without them by the groups that they hold out: 1 to 7, 8 to 14, and 15 to 21."""

    def recognises(self, source: Source) -> bool:
        return bool(ucf_lists.list_files(source) and _classes(source)) or _is_ucf(source, classes=101)

    def read(self, source: Source, found: ClipCollector) -> None:
        lists = ucf_lists.UcfLists(source, found)
        for video, label in _videos(source, found):
            with found.at(video.path):
                video.group = ucf_lists.group_of(video.path.name)
                video.splits = lists.splits(video.path.name) or _by_group(video.path, _UCF101_TEST_GROUPS, 3)
                found.stretch(video, label)


@dataclass(frozen=True)
class Ucf50:
    """Each fold holds out consecutive groups."""

    folds: int

    def recognises(self, source: Source) -> bool:
        return _is_ucf(source, classes=50)

    def read(self, source: Source, found: ClipCollector) -> None:
        for video, label in _videos(source, found):
            with found.at(video.path):
                video.group = ucf_lists.group_of(video.path.name)
                video.splits = _by_group(video.path, _UCF_GROUPS // self.folds, self.folds)
                found.stretch(video, label)


def _classes(source: Source) -> set[str]:
    return {folders[0] for _, folders in places_of(source.videos, source).values() if folders}


def _videos(source: Source, found: ClipCollector) -> Iterator[tuple[Clip, str]]:
    for path, (split, folders) in places_of(source.videos, source).items():
        with found.at(path):
            if not folders:
                raise BadEntry("this video is in no class folder")
            video = found.video(path, split=split, group="/".join(folders[:2]) if len(folders) > 1 else None)
            yield video, folders[0]


def _is_ucf(source: Source, classes: int) -> bool:
    named = not source.is_file and all(ucf_lists.group_of(path.name) for path in source.videos)
    return named and len(_classes(source)) == classes


def _by_group(path: Path, held_out: int, folds: int) -> tuple[Split, ...]:
    if not (named := re.search(r"_g(\d+)_c\d+", path.name)):
        raise BadEntry("its name has no group, as v_CLASS_g01_c01 has")
    return tuple("test" if (int(named[1]) - 1) // held_out == fold else "train" for fold in range(folds))
