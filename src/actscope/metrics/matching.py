"""Which predicted box is which true box."""

from __future__ import annotations

import numpy as np

from actscope.core.boxes import Floats, Indices, pairwise_iou
from actscope.core.dataset import NO, UNKNOWN, YES, Targets
from actscope.core.pairing import closest_pairs
from actscope.metrics.precision import Flags

MIN_IOU = 0.5


def match_detections(
    boxes: Floats, scores: Floats, truths: Floats, ignored: Flags, min_iou: float = MIN_IOU
) -> Targets:
    """VOC's verdict on each detection of one class in one photo: YES, NO, or UNKNOWN if it does not count.

    By falling score, a detection claims the truth that it overlaps most, if by more than `min_iou`.
    A second claim is false, and a claim on an ignored truth does not count.
    """
    return match_overlaps(pairwise_iou(boxes, truths), scores, ignored, min_iou)


def match_overlaps(overlaps: Floats, scores: Floats, ignored: Flags, min_iou: float) -> Targets:
    """`match_detections` for any measure of overlap, given as (detections, truths)."""
    if not overlaps.size:
        return np.full(len(scores), NO, dtype=np.int8)
    nearest = overlaps.argmax(axis=1)
    return judge_claims(nearest, overlaps.max(axis=1), scores, ignored[nearest], min_iou)


def judge_claims(
    nearest: Indices, overlap: Floats, scores: Floats, ignored: Flags, min_iou: float
) -> Targets:
    """The verdicts, given each detection's nearest truth, their overlap, and whether it is ignored."""
    verdicts = np.full(len(scores), NO, dtype=np.int8)
    order = np.lexsort((-overlap, -scores))
    claims = order[overlap[order] > min_iou]
    verdicts[claims[np.unique(nearest[claims], return_index=True)[1]]] = YES
    verdicts[claims[ignored[claims]]] = UNKNOWN
    return verdicts


def match_unclaimed(overlaps: Floats, scores: Floats, ignored: Flags, min_iou: float) -> Targets:
    """Like `match_overlaps`, but a detection passes over the truths that are already claimed."""
    verdicts = np.full(len(scores), NO, dtype=np.int8)
    close, free = overlaps > min_iou, ~ignored
    verdicts[(close & ignored).any(axis=1)] = UNKNOWN
    for row in np.lexsort((-overlaps.max(axis=1, initial=0), -scores)):
        if (close[row] & free).any():
            verdicts[row], free[np.argmax(overlaps[row] * free)] = YES, False
    return verdicts


def match_people(truths: Floats, boxes: Floats, min_iou: float = MIN_IOU) -> Indices:
    """For each true person, the index of their predicted box, or -1. Closest pairs first, one to one."""
    return closest_pairs(pairwise_iou(truths, boxes), min_iou)
