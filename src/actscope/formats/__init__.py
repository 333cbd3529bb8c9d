"""Label files in, a `Dataset` out.

A format is one module with `recognises(source)` and `read(source, found)`, and a line in `READERS`.
One that labels both photos and video has a module for each.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple, Protocol, cast, get_args

from actscope.core.dataset import Dataset, Task
from actscope.core.errors import ActscopeError, FileError
from actscope.formats import (
    act,
    ava,
    berkeley,
    coco,
    corrected,
    corrected_tubes,
    cvat,
    cvat_video,
    folders,
    jhmdb,
    label_studio,
    label_studio_video,
    mot,
    mpii,
    pickles,
    pyannot,
    stanford40,
    table,
    ucf101_24,
    ucf_sports,
    video_table,
    voc,
    voc_action,
    yolo,
)
from actscope.formats.clip_task import ClipFolders, to_clip_dataset
from actscope.formats.collector import Collector
from actscope.formats.parsing import read_bytes
from actscope.formats.source import Source
from actscope.formats.tasks import to_dataset
from actscope.formats.tube_task import to_tube_dataset
from actscope.formats.video_collector import VideoCollector


class Reader(Protocol):
    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source, found: Collector) -> None: ...


class VideoReader(Protocol):
    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source, found: VideoCollector) -> None: ...


class Format(NamedTuple):
    photos: Reader | None = None
    video: VideoReader | None = None


# The first that recognises a source reads it, so the particular come before the general.
READERS: dict[str, Format] = {
    "stanford40": Format(stanford40),
    "voc_action": Format(voc_action),
    "act": Format(video=act),
    "pyannot": Format(video=pyannot),
    "jhmdb": Format(video=jhmdb),
    "ucf101_24": Format(video=ucf101_24),
    "ucf_sports": Format(video=ucf_sports),
    "cvat": Format(cvat, cvat_video),
    "voc": Format(voc),
    "coco": Format(coco),
    "label_studio": Format(label_studio, label_studio_video),
    "mpii": Format(mpii),
    "mot": Format(video=mot),
    "ava": Format(video=ava),
    "berkeley": Format(berkeley),
    "yolo": Format(yolo),
    "predictions": Format(corrected, corrected_tubes),
    "csv": Format(table, video_table),
    "folders": Format(folders, ClipFolders()),
}
_ON_VIDEO = ("tubes", "clips")
_LABEL_SUFFIXES = (".csv", ".json", ".tsv", ".txt", ".xml")


def read(path: str | os.PathLike[str], format: str | None = None, task: str | None = None) -> Dataset:
    """Read a folder or an annotation file. Format and task are recognised unless they are given.

    Entries that cannot be used are listed in `Dataset.problems`. If none can be, the first is raised.
    """
    for what, given, allowed in (("format", format, tuple(READERS)), ("task", task, get_args(Task))):
        if given is not None and given not in allowed:
            raise ActscopeError(f"unknown {what} {given!r}; choose from {', '.join(allowed)}")
    source = Source(Path(path))
    for name, (photos, video) in READERS.items():
        if format not in (None, name):
            continue
        if name == "folders":  # these have no boxes, and are taken for photos unless they are not
            video = None if task == "tubes" or (not task and folders.recognises(source)) else video
        only_video = format is not None and (photos is None or task in _ON_VIDEO)
        if video and (only_video or (task in (None, *_ON_VIDEO) and video.recognises(source))):
            if task not in (None, *_ON_VIDEO):
                raise ActscopeError(f"{name} labels are on video, so the task is tubes, not {task}")
            tracks = VideoCollector(source)
            video.read(source, tracks)
            dataset = to_tube_dataset(tracks, name)
            return to_clip_dataset(dataset) if task == "clips" or name == "folders" else dataset
        if photos and task not in _ON_VIDEO and (format or photos.recognises(source)):
            found = Collector(source, cast("Task | None", task))
            photos.read(source, found)
            return to_dataset(found, name)
    raise _unrecognised(source, format, task)


def _unrecognised(source: Source, format: str | None, task: str | None) -> ActscopeError:
    if format:
        return ActscopeError(f"{format} labels are on photos, so the task cannot be {task}")
    if empty := next((file for file in source.files(*_LABEL_SUFFIXES) if not read_bytes(file, 1)), None):
        return FileError(empty, "the file is empty, and no other labels were recognised")
    for name, (photos, video) in READERS.items():
        if task and video and video.recognises(source):
            fitting = "clips" if name == "folders" else "tubes"
            return FileError(
                source.path, f"these {name} labels are on video, so the task is {fitting}, not {task}"
            )
        if task and photos and name != "folders" and photos.recognises(source):
            return FileError(
                source.path, f"these look like {name} labels on photos; tubes need boxes on frames"
            )
    if source.is_file and source.path.suffix.lower() in pickles.SUFFIXES:
        pickles.read_pickle(source.path)  # to name the damage, if that is the cause
    return FileError(source.path, f"no labels recognised; the formats are {', '.join(READERS)}")
