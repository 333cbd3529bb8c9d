"""Selective Search (Uijlings et al. 2013)."""

from __future__ import annotations

import cv2
import numpy as np

from actscope.core.boxes import Floats, sizes
from actscope.media.picture import Picture, fit

_WORKING_SIDE = 500
_MIN_SIDE = 16  # at that size: one cell of VGG16's feature map


def selective_search(picture: Picture) -> Floats:
    """The "fast" strategy's boxes, sorted, since OpenCV ranks them at random."""
    size = fit(picture.pixels.shape[1], picture.pixels.shape[0], _WORKING_SIDE)
    if min(size) < _MIN_SIDE:
        return np.empty((0, 4))
    search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
    search.setBaseImage(cv2.cvtColor(picture.crop(picture.whole, *size), cv2.COLOR_RGB2BGR))
    search.switchToSelectiveSearchFast()
    boxes = np.unique(np.reshape(search.process(), (-1, 4)), axis=0).astype(float)
    boxes[:, 2:] += boxes[:, :2]
    return boxes[(sizes(boxes) >= _MIN_SIDE).all(axis=1)] * np.tile(np.divide(picture.size, size), 2)
