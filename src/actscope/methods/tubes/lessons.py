"""What a video's labels say about each glimpse of the people who were followed through it."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from actscope.core.boxes import Floats, centres, iou, share_inside, sizes
from actscope.core.dataset import NO, UNKNOWN, Targets
from actscope.core.settings import Settings
from actscope.core.video_labels import VideoLabels
from actscope.methods.tubes.cues import REACH_SECONDS, Cues
from actscope.perception.watching import Glimpse
from actscope.temporal.tracking import Stretch
from actscope.temporal.windows import Windows

_SAME_IOU, _OTHER_IOU = 0.4, 0.2  # in between, nothing is learned
_LOOSE_INSIDE, _LOOSE_OFFSET, _LOOSE_SIDE = 0.8, 0.25, 0.45
_TIE = 0.05  # in IoU: two tracks of one person
_MAX_WAITING = 120  # glimpses of somebody who may yet turn out to be labelled


@dataclass(frozen=True)
class Lesson:
    """`targets` is None for a bystander, who may be doing anything."""

    cues: Cues
    follows: int  # the tracker's number for the person
    seconds: float
    targets: Targets | None = None
    person: int | None = None  # the labels' number
    correction: Floats | None = None


def lessons_in(video: VideoLabels, stretches: Iterable[Stretch], settings: Settings) -> Iterator[Lesson]:
    """Somebody without a label does nothing only if everybody is labelled, or if they are at another time."""
    windows: dict[int, Windows] = defaultdict(partial(Windows, REACH_SECONDS))
    waiting: dict[int, deque[tuple[Lesson, list[int]]]] = defaultdict(deque)
    known_as: dict[int, int] = {}
    nothing = np.full(len(video.classes), NO, np.int8)
    for stretch in stretches:
        follows, queue = stretch.person, waiting[stretch.person]
        for window in windows[follows].add(stretch.glimpse):
            glimpse = window.centre
            frame = _nearest_labelled(video, glimpse.frame, settings.key_seconds)
            people = video.at(glimpse.frame if frame is None else frame)
            overlaps = _agreement(people.boxes, glimpse.box)
            best = overlaps.max(initial=0)
            if best >= _SAME_IOU:
                row = overlaps.argmax()
                known_as[follows] = person = int(people.persons[row])
                lesson = Lesson(Cues.of(window, settings), follows, glimpse.seconds, person=person)
                yield from _resolved(queue, known_as[follows], nothing)
                targets = people.targets[overlaps >= best - _TIE].max(axis=0)
                if (targets != UNKNOWN).any():
                    correction = _correction(glimpse, people.boxes[row]) if frame == glimpse.frame else None
                    yield replace(lesson, targets=targets, correction=correction)
            elif best < _OTHER_IOU and frame is not None:
                lesson = Lesson(Cues.of(window, settings), follows, glimpse.seconds)
                if video.footage.everybody:
                    yield replace(lesson, targets=nothing)
                    continue
                queue.append((lesson, people.persons.tolist()))
                if follows in known_as:
                    yield from _resolved(queue, known_as[follows], nothing)
                elif len(queue) > _MAX_WAITING:
                    yield queue.popleft()[0]
        if stretch.glimpse is None:
            del windows[follows]
            yield from (lesson for lesson, _ in waiting.pop(follows))


def _agreement(labelled: Floats, box: Floats) -> Floats:
    """IoU, raised to a match where a loosely drawn box has the person in its middle."""
    overlaps = iou(labelled, box)
    inside = share_inside(box[None], labelled)[0] >= _LOOSE_INSIDE
    central = (np.abs(centres(labelled) - centres(box)) <= _LOOSE_OFFSET * sizes(labelled)).all(axis=1)
    tall = (sizes(box) >= _LOOSE_SIDE * sizes(labelled)).any(axis=1)
    return np.where(inside & central & tall, np.maximum(overlaps, _SAME_IOU), overlaps)


def _resolved(queue: deque[tuple[Lesson, list[int]]], person: int, nothing: Targets) -> Iterator[Lesson]:
    while queue:
        lesson, labelled = queue.popleft()
        # If that person was labelled elsewhere at the time, the tracker had somebody else.
        yield lesson if person in labelled else replace(lesson, targets=nothing)


def _nearest_labelled(video: VideoLabels, frame: int, key_seconds: float) -> int | None:
    reach = int(key_seconds * video.footage.timing.rate / 2)
    near = video.footage.labelled.within(max(0, frame - reach), frame + reach + 1)
    return int(near[np.abs(near - frame).argmin()]) if len(near) else None


def _correction(glimpse: Glimpse, truth: Floats) -> Floats:
    return (truth - glimpse.box) / np.tile(sizes(glimpse.box), 2)
