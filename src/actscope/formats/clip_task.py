"""Classes without boxes: for whole videos, for parts of them, or along a timeline."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from actscope.core.dataset import Dataset, Instance, Media, Problem
from actscope.core.errors import ActscopeError
from actscope.core.tracks import MAX_FRAMES, Footage, FrameSet, Track
from actscope.formats.marks import Mark, Photo
from actscope.formats.parsing import BadEntry, name_key, tidy_name
from actscope.formats.source import Source
from actscope.formats.tasks import nothing_usable, ordered_classes, report, unify_spellings
from actscope.formats.tube_task import NO_ACTION
from actscope.formats.video_collector import Clip, VideoCollector, frame_number


@dataclass(slots=True, eq=False, kw_only=True)
class Stretch(Mark):
    span: tuple[int, int]  # [start, stop) frames


class ClipCollector(VideoCollector):
    """A reader calls `video` and `stretch`. It sets `timeline` if what it leaves unlabelled has no class."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.timeline = False

    def stretch(
        self,
        video: Clip,
        label: str | None,
        frames: tuple[float, float] | None = None,
        answers: Mapping[str, bool] | None = None,
    ) -> None:
        """`frames` are [start, stop), or None for the whole video. `answers` are yes or no by class."""
        length = video.timing.frames
        start, stop = map(frame_number, frames) if frames else (0, length or 1)
        if stop <= start:
            raise BadEntry("it does not end after it starts")
        if length and start >= length:
            seconds = video.timing.seconds_at(length)
            raise BadEntry(f"it starts after {video.path.name} ends, at {seconds:.2f} s and {length} frames")
        label, span = tidy_name(label or "") or None, (start, min(stop, length or stop))
        self.marks.append(
            Stretch(video, self._file, self._place, None, label, dict(answers or {}), span=span)
        )


def clips_found(found: ClipCollector, format: str) -> Dataset:
    """Labels on the same frames are one instance. On a timeline each stays its own."""
    unify_spellings(found)
    stretches = [mark for mark in found.marks if isinstance(mark, Stretch)]
    for each in stretches:
        each.label = None if name_key(each.label or "") in NO_ACTION else each.label
    used = {name for each in stretches for name in (each.label, *each.traits) if name}
    if stretches and not used:
        report(found, stretches[0], "no video has a class")
    if not used:
        raise nothing_usable(found, format, "clips")
    classes = ordered_classes(found, used)
    samples: dict[Photo, dict[object, list[Stretch]]] = defaultdict(lambda: defaultdict(list))
    for each in stretches:
        samples[each.photo][each.span, each.label if found.timeline else None].append(each)

    media, instances = [], []
    for video in filter(samples.__contains__, found.clips.values()):
        together = sorted(samples[video].values(), key=lambda same: same[0].span)
        spans = [0, video.timing.frames or MAX_FRAMES] if found.timeline else [s[0].span for s in together]
        footage = Footage(
            video.timing, FrameSet.of_spans(spans), rate_assumed=video.by_seconds and not video.size
        )
        media.append(Media(video.path, video.size, video.splits, video.group, footage))
        instances += [_instance(media[-1], same, classes) for same in together]
    problems = tuple(dict.fromkeys(found.problems))
    return Dataset(
        format, "clips", classes, tuple(media), tuple(instances), problems, timeline=found.timeline
    )


def _instance(media: Media, same: list[Stretch], classes: tuple[str, ...]) -> Instance:
    labels = {each.label for each in same}
    answers = {name: bool(value) for each in same for name, value in each.traits.items()}
    answers = answers or {name: name in labels for name in classes}
    present = [name for name, value in answers.items() if value]
    plain = len(present) == 1 and len(answers) == len(classes)
    track = _whole_frames(media, *same[0].span)
    return Instance(media, label=next(iter(present), None), attributes={} if plain else answers, track=track)


def _whole_frames(media: Media, start: int, stop: int) -> Track:
    ends = np.unique([start, stop - 1])
    return Track(
        0, ends, np.tile([0.0, 0, *(media.size or (1, 1))], (len(ends), 1)), np.zeros(len(ends), bool)
    )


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
        instances.append(Instance(media[-1], label=label, track=_whole_frames(video, 0, length)))
    if not instances:
        raise ActscopeError(f"No video has a class. {problems[0]}")
    return replace(
        tubes, task="clips", media=tuple(media), instances=tuple(instances), problems=tuple(problems)
    )
