"""Optical flow between thumbnails."""

from __future__ import annotations

import cv2
import numpy as np

from actscope.core.boxes import Floats, Pixels
from actscope.media.picture import resize

_MIN_SIDE = 32  # the method needs room for its patches


class Flow:
    """Dense inverse search (Kroeger et al. 2016) at half a thumbnail's size, without refinement."""

    def __init__(self) -> None:
        self._search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._search.setFinestScale(0)

    def __call__(self, before: Pixels, after: Pixels) -> Floats:
        """(rows, columns, 2): where each point of `before` goes, in fractions of the width and height."""
        size = max(_MIN_SIDE, before.shape[1] // 2), max(_MIN_SIDE, before.shape[0] // 2)
        first, second = (
            resize(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8), *size)
            for pixels in (before, after)
        )
        flow = self._search.calc(first, second, None)  # type: ignore[call-overload]
        return cv2.multiply(flow, (1 / size[0], 1 / size[1], 0, 0))
