"""UCF Sports as released: `CLASS-VIEW/NNN/` holds a clip's frames, and `gt/` a text file for each."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from actscope.formats.marks import from_corner_and_size
from actscope.formats.parsing import BadEntry, number, read_text
from actscope.formats.source import Source
from actscope.formats.video_collector import Clip, VideoCollector
from actscope.media.files import is_video
from actscope.media.frame_folder import counting_order, frame_files

_RATE, _CLIPS = 10, 150
# Lan et al.'s test clips, with all 150 numbered from 1 in the order of their folders.
_TEST_RANGES = "1-4 15-20 33-38 53-54 59-62 71-74 84-87 96-101 116-119 129-135"


def recognises(source: Source) -> bool:
    return not source.is_file and bool(_box_files(source))


def read(source: Source, found: VideoCollector) -> None:
    box_files = _box_files(source)
    folders = {file.parent for file in source.all_files if file.parent.name.isdecimal()} | box_files.keys()
    clips = sorted(folders, key=lambda clip: (clip.parent.name.casefold(), counting_order(clip)))
    if len(clips) != _CLIPS:
        with found.at(source.root):
            found.note(f"the usual test split needs all {_CLIPS} clips, and {len(clips)} are here")
    ranges = [tuple(map(int, each.split("-"))) for each in _TEST_RANGES.split()]
    for count, clip in enumerate(clips, start=1):
        with found.at(clip):
            if clip not in box_files:
                raise BadEntry("this clip has no boxes in a gt folder")
            pictures = frame_files(clip)
            videos = sorted(filter(is_video, clip.iterdir()))
            video = found.video(videos[0] if videos and not pictures else clip, folder_rate=_RATE)
            if len(clips) == _CLIPS:
                video.splits = ("test" if any(low <= count <= high for low, high in ranges) else "train",)
            label = re.sub(r"-(side|front|back)$", "", clip.absolute().parent.name, flags=re.IGNORECASE)
            for actor, files in box_files[clip].items():
                with found.at(clip / actor):
                    _add_actor(found, video, actor, sorted(files, key=counting_order), pictures, label)


def _box_files(source: Source) -> dict[Path, dict[str, list[Path]]]:
    """By clip folder and by actor, whose folders are `gt`, `gt2` and so on."""
    files: dict[Path, dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for file in source.files(".txt"):
        actor = file.parent
        if (
            re.fullmatch(r"gt\d*", actor.name)
            and actor.parent.name.isdecimal()
            and re.search(r"\d", file.name)
        ):
            files[actor.parent][actor.name].append(file)
    return dict(files)


def _add_actor(
    found: VideoCollector, video: Clip, actor: str, files: list[Path], pictures: list[Path], label: str
) -> None:
    """A box file is named after its picture. With only the video at hand, the files count its frames."""
    by_name = {picture.name.partition(".")[0]: frame for frame, picture in enumerate(pictures)}
    names = [file.name.partition(".")[0] for file in files]
    frames = [by_name[name] for name in names] if by_name.keys() >= set(names) else range(len(files))
    boxes = {}
    for frame, file in zip(frames, files, strict=True):
        with found.at(file):
            cells = [*read_text(file).split(), *[""] * 4]
            boxes[frame] = from_corner_and_size(map(number, cells, ("x", "y", "width", "height")))
    found.track(video, actor, list(boxes), np.array(list(boxes.values())), label)
