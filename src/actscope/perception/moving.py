"""What moves in a frame: Action Tubes' motion-saliency filter, and moving regions as candidates."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Floats, areas
from actscope.core.settings import MotionFilter
from actscope.perception.flow import in_pixels
from actscope.perception.motion import camera_motion, without_camera

_MIN_MEAN = 0.3
_MIN_SHARE_OF_MASK = 0.3
_MIN_PIXELS, _SHARE_OF_PEAK = 0.3, 0.25  # a frame's motion must pass both to be part of a region
_MIN_REGION = 0.004  # of the picture's area
_MAX_REGIONS = 8


def salient(boxes: Floats, flow: Floats, size: tuple[int, int], form: MotionFilter) -> NDArray[np.bool_]:
    """Which boxes pass; all of them, if none would. `mean` is the thesis's form, `mask` that of its code."""
    speed = np.linalg.norm(in_pixels(flow), axis=2)
    cells = (boxes / np.tile(size, 2) * np.tile(speed.shape[::-1], 2)).round().astype(int)
    if form == "none" or not speed.any():
        return np.ones(len(boxes), bool)
    if form == "mean":
        passed = _sums(speed / speed.max(), cells) >= _MIN_MEAN * areas(cells).clip(1)
    else:
        capped = np.minimum(speed / 8, 127 / 128)
        saliency = cv2.blur(capped, (5, 5)) * capped / capped.max()
        mask = saliency >= min(0.2, 0.7 * saliency.max())
        passed = _sums(mask, cells) >= _MIN_SHARE_OF_MASK * mask.sum()
    return passed | ~passed.any()


def moving_regions(flow: Floats, size: tuple[int, int]) -> Floats:
    """Boxes around what moves against the background, largest first."""
    rows, columns = flow.shape[:2]
    points = (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1) + 0.5) / (columns, rows)
    [camera] = camera_motion([flow], np.empty((1, 0, 4)))
    speed = np.linalg.norm(in_pixels(without_camera(flow, points, camera)), axis=2)
    mask = (speed > max(_MIN_PIXELS, _SHARE_OF_PEAK * float(np.quantile(speed, 0.995)))).astype(np.uint8)
    joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((1 + rows // 24 * 2,) * 2, np.uint8))
    parts = cv2.connectedComponentsWithStats(joined)[2][1:].astype(float)
    parts = parts[np.argsort(-parts[:, 4])][:_MAX_REGIONS]
    parts = parts[parts[:, 4] >= _MIN_REGION * rows * columns]
    return np.hstack([parts[:, :2], parts[:, :2] + parts[:, 2:4]]) * np.tile(
        np.divide(size, (columns, rows)), 2
    )


def _sums(values: NDArray[np.generic], cells: NDArray[np.intp]) -> Floats:
    table = cv2.integral(values.astype(np.float64))
    x1, y1, x2, y2 = cells.clip(0, np.tile(values.shape[::-1], 2)).T
    return table[y2, x2] - table[y1, x2] - table[y2, x1] + table[y1, x1]
