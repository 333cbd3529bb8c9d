"""One class for each video: from class folders of videos, or from the tubes in them."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from actscope.core.dataset import Dataset, Instance, Problem
from actscope.core.errors import ActscopeError
from actscope.core.tracks import FrameSet, Track
from actscope.formats.folders import places_of
from actscope.formats.parsing import BadEntry
from actscope.formats.source import Source
from actscope.formats.video_collector import VideoCollector
from actscope.media.files import is_video


class ClipFolders:
    """As the class folders of photos."""

    def recognises(self, source: Source) -> bool:
        places = places_of(list(filter(is_video, source.all_files)), source)
        return not source.is_file and len({folders[0] for _, folders in places.values() if folders}) > 1

    def read(self, source: Source, found: VideoCollector) -> None:
        for path, (split, folders) in places_of(list(filter(is_video, source.all_files)), source).items():
            with found.at(path):
                if not folders:
                    raise BadEntry("this video is in no class folder")
                video = found.video(
                    path, split=split, group="/".join(folders[:2]) if len(folders) > 1 else None
                )
                found.track(video, 0, [0], np.array([[0.0, 0, *(video.frame or (1, 1))]]), folders[0])


def to_clip_dataset(tubes: Dataset) -> Dataset:
    """A video's class is the action with the most frames in it."""
    media, instances, problems = [], [], list(tubes.problems)
    for video, rows in tubes.rows_by_media().items():
        frames: Counter[str] = Counter()
        for each in (tubes.instances[row] for row in rows):
            if each.label and each.track and not each.ignored:
                frames[each.label] += each.track.stop_frame - each.track.start_frame
        if not frames:
            problems.append(
                Problem(video.path, None, "no action is labelled, so it has no class", left_out=True)
            )
            continue
        [(label, _), *others] = frames.most_common()
        if others:
            problems.append(
                Problem(video.path, None, f"has several actions; its class is the longest, {label}")
            )
        assert video.footage
        length = video.footage.timing.frames or 1
        media.append(replace(video, footage=replace(video.footage, labelled=FrameSet.of_spans([0, length]))))
        ends = np.unique([0, length - 1])
        whole = np.tile([0.0, 0, *(video.size or (1, 1))], (len(ends), 1))
        instances.append(
            Instance(media[-1], label=label, track=Track(0, ends, whole, np.zeros(len(ends), bool)))
        )
    if not instances:
        raise ActscopeError(f"No video has a class. {problems[0]}")
    return replace(
        tubes, task="clips", media=tuple(media), instances=tuple(instances), problems=tuple(problems)
    )
