"""Which box is which, between two sets of boxes and from frame to frame."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from actscope.core.boxes import Floats, Indices, pairwise_iou


def closest_pairs(overlaps: Floats, min_overlap: float) -> Indices:
    """For each row of (N, M) overlaps its column, or -1. Closest pairs first, one to one."""
    matches = np.full(len(overlaps), -1, dtype=np.intp)
    close = overlaps > min_overlap
    taken = set()
    for row, column in np.argwhere(close)[np.argsort(-overlaps[close], kind="stable")]:
        if matches[row] < 0 and column not in taken:
            matches[row] = column
            taken.add(column)
    return matches


def chain_boxes(steps: Indices, boxes: Floats, min_iou: float) -> Indices:
    """A chain's number for each of (N, 4) boxes. A box continues its closest pair of the step before."""
    chains = np.arange(len(boxes))
    order = np.argsort(steps, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(steps[order])) + 1)
    for earlier, later in pairwise(groups):
        if steps[later[0]] == steps[earlier[0]] + 1:
            pairs = closest_pairs(pairwise_iou(boxes[later], boxes[earlier]), min_iou)
            chains[later[pairs >= 0]] = chains[earlier[pairs[pairs >= 0]]]
    return chains
