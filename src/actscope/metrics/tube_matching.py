"""Which predicted tube is which true one, as a whole and frame by frame.

Only labelled frames exist here: a frame's number is its rank among them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import Floats, Indices, iou
from actscope.core.dataset import Targets
from actscope.core.tracks import FrameSet, Track
from actscope.metrics.matching import judge_claims
from actscope.metrics.precision import Flags


@dataclass(frozen=True, eq=False)
class Detection:
    """A predicted tube of one class, with a box and a score on each of its rising `frames`."""

    score: float
    frames: Indices
    boxes: Floats
    frame_scores: Floats

    def on(self, labelled: FrameSet) -> Detection:
        kept = labelled.holds(self.frames)
        ranks = labelled.count_before(self.frames[kept])
        return Detection(self.score, ranks, self.boxes[kept], self.frame_scores[kept])


@dataclass(frozen=True, eq=False)
class Truth:
    """A true tube with a box on every frame from `start`."""

    start: int
    boxes: Floats
    ignored: bool = False

    @classmethod
    def of(cls, track: Track, labelled: FrameSet, ignored: bool) -> Truth:
        boxes = track.boxes_at(labelled.within(track.start_frame, track.stop_frame))
        return cls(int(labelled.count_before(track.start_frame)), boxes, ignored)


@dataclass(frozen=True, eq=False)
class Comparison:
    """One class in one video. The first two arrays are (detections, truths); the rest have a row a box."""

    overlaps: Floats
    any_actor_overlaps: Floats
    nearest: Indices
    nearest_overlap: Floats
    nearest_ignored: Flags
    frame_scores: Floats

    def frame_verdicts(self, min_iou: float) -> Targets:
        return judge_claims(
            self.nearest, self.nearest_overlap, self.frame_scores, self.nearest_ignored, min_iou
        )


def compare(detections: Sequence[Detection], truths: Sequence[Truth]) -> Comparison:
    """Two tubes overlap by their IoU summed over shared frames, divided by the frames in either.

    For `any_actor_overlaps`, each frame's IoU is that with the best true box there, whoever it belongs to.
    A detection that lies on an ignored truth need not span it.
    """
    lengths = np.array([len(each.frames) for each in detections], dtype=np.intp)
    owner = np.repeat(np.arange(len(detections)), lengths)
    frames = np.concatenate([np.zeros(0, dtype=np.intp), *(each.frames for each in detections)])
    boxes = np.concatenate([np.zeros((0, 4)), *(each.boxes for each in detections)])
    frame_scores = np.concatenate([np.zeros(0), *(each.frame_scores for each in detections)])
    order = np.argsort(frames, kind="stable")
    ordered = frames[order]
    shared = [order[slice(*np.searchsorted(ordered, [t.start, t.start + len(t.boxes)]))] for t in truths]

    best, nearest = np.zeros(len(frames)), np.zeros(len(frames), dtype=np.intp)
    ignored, best_counted = np.zeros(len(frames), dtype=bool), np.zeros(len(frames))
    sums, unions = np.zeros((2, len(detections), len(truths)))
    for column, (truth, rows) in enumerate(zip(truths, shared, strict=True)):
        overlap = iou(boxes[rows], truth.boxes[frames[rows] - truth.start])
        sums[:, column] = np.bincount(owner[rows], overlap, len(detections))
        missed = len(truth.boxes) - np.bincount(owner[rows], minlength=len(detections))
        unions[:, column] = lengths + (0 if truth.ignored else missed)
        closer = rows[overlap > best[rows]]
        best[rows] = np.maximum(best[rows], overlap)
        nearest[closer], ignored[closer] = frames[closer] * len(truths) + column, truth.ignored
        if not truth.ignored:
            best_counted[rows] = np.maximum(best_counted[rows], overlap)
    any_actor = sums.copy()
    for column, (truth, rows) in enumerate(zip(truths, shared, strict=True)):
        if not truth.ignored:
            any_actor[:, column] = np.bincount(owner[rows], best_counted[rows], len(detections))
    return Comparison(sums / unions, any_actor / unions, nearest, best, ignored, frame_scores)
