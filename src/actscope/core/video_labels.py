"""A video's tracks seen frame by frame: who is there, and what each of them does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import Floats, Indices, pairwise_iou
from actscope.core.dataset import NO, UNKNOWN, YES, Dataset, Instance, Media, Targets
from actscope.core.tracks import Footage

_SAME_PERSON_IOU = 0.7


@dataclass(frozen=True, eq=False)
class People:
    """The labelled people on one frame. A row of `targets` that is all NO does none of the classes."""

    persons: Indices  # (N,)
    boxes: Floats  # (N, 4)
    targets: Targets  # (N, classes)


class VideoLabels:
    """One video of a `tubes` dataset. `tracks` pairs each of its instances with that instance's track."""

    def __init__(self, media: Media, instances: Sequence[Instance], classes: Sequence[str]) -> None:
        if media.footage is None:
            raise ValueError(f"{media.path} is not labelled as a video")
        self.media, self.classes = media, tuple(classes)
        self.footage: Footage = media.footage
        self.tracks = [(each, each.track) for each in instances if each.track]
        spans = [(track.start_frame, track.stop_frame) for _, track in self.tracks]
        self._starts, self._stops = np.reshape(spans, (-1, 2)).T

    def at(self, frame: int) -> People:
        """On a frame outside `footage.labelled`, these are only the tracks that pass through it."""
        here = [self.tracks[row] for row in np.flatnonzero((self._starts <= frame) & (frame < self._stops))]
        persons = list(dict.fromkeys(track.person for _, track in here))
        boxes = np.zeros((len(persons), 4))
        targets = np.full((len(persons), len(self.classes)), NO, dtype=np.int8)
        for instance, track in sorted(here, key=lambda pair: not pair[0].ignored):
            row = persons.index(track.person)
            boxes[row] = track.boxes_at(frame)
            columns = slice(None) if instance.label is None else self.classes.index(instance.label)
            if instance.ignored or instance.label is not None:
                targets[row, columns] = UNKNOWN if instance.ignored else YES
        # Many formats give one person a separate track for each action, and no way to tie them.
        done_here = (pairwise_iou(boxes, boxes) > _SAME_PERSON_IOU) @ (targets == YES)
        targets[done_here & (targets == NO)] = UNKNOWN
        return People(np.array(persons, dtype=np.intp), boxes, targets)


def videos_of(dataset: Dataset) -> list[VideoLabels]:
    return [
        VideoLabels(media, [dataset.instances[row] for row in rows], dataset.classes)
        for media, rows in dataset.rows_by_media().items()
    ]
