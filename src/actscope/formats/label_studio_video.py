"""Label Studio's JSON export for video: key frames in percent of the picture, at the project's own rate."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from actscope.core.tracks import Track
from actscope.formats import label_studio_tasks as export
from actscope.formats.label_studio_tasks import Keyframe, Result, Task, Value
from actscope.formats.marks import traits_from
from actscope.formats.parsing import BadEntry
from actscope.formats.source import Source
from actscope.formats.video_collector import Clip, VideoCollector, checked_frames
from actscope.media.files import VIDEO_SUFFIXES

_REGION = "videorectangle"
_DEFAULT_RATE = 24.0  # Label Studio's, whatever the file's is


def recognises(source: Source) -> bool:
    return bool(_exports(source))


def read(source: Source, found: VideoCollector) -> None:
    files = dict.fromkeys([*_exports(source), *export.exports(source)]) or source.files(".json")
    export.read_tasks(found, files, partial(_read_task, found))


def _exports(source: Source) -> list[Path]:
    return list(source.files_with(".json", b'"sequence"', b'"frame"'))


def _read_task(found: VideoCollector, file: Path, task: Task) -> None:
    name = export.media_name(task, "video", VIDEO_SUFFIXES)
    if task.result is None:
        results = export.submitted_results(found, task, name or "it")
    else:
        results = task.result
        if not task.data:
            found.note("this is a bare list of regions, such as a model gives; they are read as labels")
    split = export.split_of(found, file, task)
    if name and found.source.find_video(name, file, split) is None:
        name = export.UPLOAD_PREFIX.sub("", name)
    video = found.video(name or None, split=split)
    regions = [result for result in results if result.type == _REGION]
    ids = {region.id for region in regions} - {None}
    for other in (result for result in results if result.type != _REGION and result.id not in ids):
        found.note(f"result {other.id} ({other.type}) is not a box or part of one", left_out=True)
    video.everybody = not results and not video.persons
    for position, region in enumerate(regions):
        with found.within(f"region {region.id or position + 1}"):
            parts = [each for each in results if each is region or (region.id and each.id == region.id)]
            _add_region(found, video, object(), region.value, parts)


def _add_region(
    found: VideoCollector, video: Clip, person: Hashable, value: Value, parts: list[Result]
) -> None:
    keys = sorted(value.sequence, key=lambda key: key.frame)
    if not keys:
        raise BadEntry("the region has no key frames")
    rate = _rate(value, keys[-1])
    last = video.timing.frames or video.frames_at(((value.frames or keys[-1].frame) - 1) / rate) + 1
    labels = [name for part in parts for name in part.value.labels]
    traits = traits_from({part.from_name: part.value.choices for part in parts})
    if not labels and not traits:
        found.note("the region has no label, so it counts neither for nor against a model")
    for stretch in _in_view(keys):
        frames = video.frames_at((checked_frames([key.frame - 1 for key in stretch])) / rate)
        # Turned in pixels, since a turn in percent would shear the box.
        boxes = np.array([export.box_of(key, video.from_fractions(np.full(4, 0.01))[:2]) for key in stretch])
        track = Track(0, frames, boxes, np.ones(len(frames), dtype=bool))
        if stretch[-1].enabled and last > track.stop_frame:
            track = track.between(track.start_frame, int(last))
        for label in labels or [""]:
            ignored = not labels and not traits
            found.track(
                video, person, track.frames, track.boxes, label, traits, drawn=track.drawn, ignored=ignored
            )


def _rate(value: Value, key: Keyframe) -> float:
    """The rate that the project counted frames at. The length is the coarser clue, as it is rounded."""
    by_length = value.frames / value.duration if value.frames and value.duration else None
    by_time = key.frame / key.time if key.time else None
    if by_time and by_length and value.frames and abs(by_time / by_length - 1) > 1.5 / value.frames:
        by_time = None  # some tools give the time at which a frame starts, not ends
    rate = by_time or by_length or _DEFAULT_RATE
    if not 0 < rate < 1e5:
        raise BadEntry("its times and frame numbers give no frame rate")
    return rate


def _in_view(keys: list[Keyframe]) -> Iterator[list[Keyframe]]:
    stretch = []
    for key in keys:
        stretch.append(key)
        if not key.enabled or key is keys[-1]:
            yield stretch
            stretch = []
