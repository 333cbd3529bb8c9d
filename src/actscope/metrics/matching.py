"""Which predicted box is which true box."""

from __future__ import annotations

import numpy as np

from actscope.core.boxes import Floats, Indices, pairwise_iou
from actscope.core.dataset import NO, UNKNOWN, YES, Targets
from actscope.metrics.precision import Flags

MIN_IOU = 0.5


def match_detections(
    boxes: Floats, scores: Floats, truths: Floats, ignored: Flags, min_iou: float = MIN_IOU
) -> Targets:
    """VOC's verdict on each detection of one class in one photo: YES, NO, or UNKNOWN if it does not count.

    By falling score, a detection claims the truth that it overlaps most, if by more than `min_iou`.
    A second claim is false, and a claim on an ignored truth does not count.
    """
    verdicts = np.full(len(boxes), NO, dtype=np.int8)
    if not len(truths) or not len(boxes):
        return verdicts
    overlaps = pairwise_iou(boxes, truths)
    nearest, overlap = overlaps.argmax(axis=1), overlaps.max(axis=1)
    order = np.lexsort((-overlap, -scores))
    claims = order[overlap[order] > min_iou]
    verdicts[claims[np.unique(nearest[claims], return_index=True)[1]]] = YES
    verdicts[claims[ignored[nearest[claims]]]] = UNKNOWN
    return verdicts


def match_people(truths: Floats, boxes: Floats, min_iou: float = MIN_IOU) -> Indices:
    """For each true person, the index of their predicted box, or -1. Closest pairs first, one to one."""
    matches = np.full(len(truths), -1, dtype=np.intp)
    overlaps = pairwise_iou(truths, boxes)
    pairs = np.argwhere(overlaps > min_iou)
    taken = set()
    for truth, box in pairs[np.argsort(-overlaps[overlaps > min_iou], kind="stable")]:
        if matches[truth] < 0 and box not in taken:
            matches[truth] = box
            taken.add(box)
    return matches
