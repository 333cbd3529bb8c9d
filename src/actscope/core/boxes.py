"""Box arithmetic. A box is `[x1, y1, x2, y2]` in continuous 0-based pixels, on an array's last axis."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Pixels: TypeAlias = NDArray[np.uint8]
Box: TypeAlias = tuple[float, float, float, float]

_TINY = 1e-9


def as_box(values: Floats) -> Box:
    x1, y1, x2, y2 = (float(value) for value in values)
    return x1, y1, x2, y2


def box_or_none(values: Floats) -> Box | None:
    return None if np.isnan(values).any() else as_box(values)


def sizes(boxes: Floats) -> Floats:
    """(..., 4) to (..., 2) widths and heights."""
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Floats) -> Floats:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def from_centres(centre: Floats, size: Floats) -> Floats:
    return np.concatenate([centre - size / 2, centre + size / 2], axis=-1)


def areas(boxes: Floats) -> Floats:
    return sizes(boxes).clip(0).prod(axis=-1)


def clip(boxes: Floats, width: float, height: float) -> Floats:
    return boxes.clip(0, [width, height, width, height])


def mirrored(boxes: Floats, width: float) -> Floats:
    return boxes[..., [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0)


def corrections(boxes: Floats, truths: Floats) -> Floats:
    """Fast R-CNN's regression targets: the shift in the box's own sides, and the log of the growth."""
    shifts = (centres(truths) - centres(boxes)) / sizes(boxes)
    return np.concatenate([shifts, np.log(sizes(truths) / sizes(boxes))], axis=-1)


def corrected(boxes: Floats, moves: Floats) -> Floats:
    """The inverse of `corrections`."""
    growth = np.exp(moves[..., 2:].clip(-4, 4))
    return from_centres(centres(boxes) + moves[..., :2] * sizes(boxes), growth * sizes(boxes))


def holds(boxes: Floats, points: Floats) -> NDArray[np.bool_]:
    """Whether (..., 2) points lie in the boxes, broadcast over the leading axes."""
    return np.asarray(((points >= boxes[..., :2]) & (points <= boxes[..., 2:])).all(axis=-1))


def intersection(a: Floats, b: Floats) -> Floats:
    """Shared area, broadcast over the leading axes."""
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return sides.clip(0).prod(axis=-1)


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union, broadcast over the leading axes."""
    shared = intersection(a, b)
    return shared / np.maximum(areas(a) + areas(b) - shared, _TINY)


def pairwise_iou(a: Floats, b: Floats) -> Floats:
    """(N, 4) and (M, 4) to (N, M)."""
    return iou(a[:, None], b[None])


def share_inside(boxes: Floats, containers: Floats) -> Floats:
    """(N, 4) and (M, 4) to (N, M): the share of each box's area that lies in each container."""
    return intersection(boxes[:, None], containers[None]) / np.maximum(areas(boxes), _TINY)[:, None]


def nms(boxes: Floats, scores: Floats, max_iou: float) -> Indices:
    """Greedy non-maximum suppression. Returns the survivors, best first."""
    waiting = np.argsort(-scores, kind="stable")
    kept = []
    while len(waiting):
        best, rest = waiting[0], waiting[1:]
        kept.append(best)
        waiting = rest[iou(boxes[best], boxes[rest]) <= max_iou]
    return np.array(kept, dtype=np.intp)
