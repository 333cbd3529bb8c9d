"""`pyannot.pkl`, the corrected boxes of UCF101-24."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from actscope.formats import pickles
from actscope.formats.parsing import BadEntry, shaped
from actscope.formats.paths import parts_of
from actscope.formats.source import Source
from actscope.formats.ucf_lists import UcfLists, group_of
from actscope.formats.video_collector import Clip, VideoCollector, checked_frames


class _Tube(msgspec.Struct):
    start: int = msgspec.field(name="sf")
    stop: int = msgspec.field(name="ef")
    boxes: Any


class _Video(msgspec.Struct):
    frames: int = msgspec.field(name="numf")
    annotations: list[_Tube]
    label: int | str = ""


def recognises(source: Source) -> bool:
    return bool(_files(source))


def read(source: Source, found: VideoCollector) -> None:
    """Of several files the first is read: the release holds the same boxes twice."""
    lists = UcfLists(source, found)
    for file in (_files(source) or source.files(*pickles.SUFFIXES))[:1]:
        with found.at(file):
            for name, entry in sorted(shaped(pickles.read_pickle(file), dict[str, Any]).items()):
                with found.at(file, f"video {name}"):
                    labels = shaped(entry, _Video)
                    video = found.video(name, group=group_of(name))
                    video.splits = lists.splits(name)
                    # The file numbers its classes, and the video's folder names them.
                    _add_tubes(found, video, labels, "".join(parts_of(name)[-2:-1]) or str(labels.label))


def _files(source: Source) -> list[Path]:
    return [
        file for suffix in pickles.SUFFIXES for file in source.files_with(suffix, b"numf", b"annotations")
    ]


def _add_tubes(found: VideoCollector, video: Clip, labels: _Video, label: str) -> None:
    found.count_repeats(video, labels.frames)
    video.label_span(0, labels.frames)
    for position, tube in enumerate(labels.annotations):
        with found.within(f"tube {position + 1}"):
            start, stop = checked_frames([tube.start, tube.stop])
            corner, size = np.hsplit(pickles.as_table(tube.boxes, 4), 2)
            if len(corner) != stop - start:
                raise BadEntry(f"it has {len(corner)} boxes for frames {start} up to {stop}")
            # Pixels count from 1, and corner plus size is the box's last pixel.
            found.track(
                video, position, np.arange(start, stop), np.hstack([corner - 1, corner + size]), label
            )
