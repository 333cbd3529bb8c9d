"""The camera's own motion between two frames, as in improved trajectories (Wang and Schmid 2013)."""

from __future__ import annotations

import cv2
import numpy as np

from actscope.core.boxes import Floats, Pixels

_CORNERS, _CORNER_QUALITY, _CORNER_SPACING = 1000, 0.001, 3
_MIN_MATCHES, _MIN_INLIERS = 50, 25
_RIM = 5


def steadied(before: Pixels, after: Pixels, flow: Floats) -> Pixels | None:
    """`after` as the earlier camera would have seen it, or None if the motion cannot be told."""
    corners = cv2.goodFeaturesToTrack(before, _CORNERS, _CORNER_QUALITY, _CORNER_SPACING)
    if corners is None or len(corners) <= _MIN_MATCHES:
        return None
    points = corners.reshape(-1, 2)
    columns, rows = points.astype(np.intp).T
    homography, inliers = cv2.findHomography(points, points + flow[:, rows, columns].T, cv2.RANSAC, 1.0)
    if homography is None or inliers.sum() <= _MIN_INLIERS:
        return None
    size, backwards = before.shape[::-1], cv2.WARP_INVERSE_MAP
    warped = cv2.warpPerspective(after, homography, size, flags=cv2.INTER_LINEAR | backwards)
    inner = np.zeros_like(after)
    inner[_RIM:-_RIM, _RIM:-_RIM] = 1
    seen = cv2.warpPerspective(inner, homography, size, flags=cv2.INTER_NEAREST | backwards)
    return np.where(seen, warped, before)
