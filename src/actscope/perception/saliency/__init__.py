"""The three saliencies of Ballas et al. 2013, as maps of one frame."""

from __future__ import annotations

import cv2
import numpy as np

from actscope.core.boxes import Floats, Pixels
from actscope.perception.saliency.corners import cornerness
from actscope.perception.saliency.surround import against_surround

_LIGHT_BINS, _LIGHT_SMOOTHING = 60, 5
_MOTION_BINS, _MOTION_SMOOTHING = 16, 1  # a bin is one pixel a frame
_LIGHT_BIN = (np.arange(256) * _LIGHT_BINS // 256).astype(np.uint8)


def patch_means(saliency: Floats, side: int) -> Floats:
    """A map's mean in each patch of a square grid, row by row."""
    return np.asarray(cv2.resize(saliency, (side, side), interpolation=cv2.INTER_AREA), np.float32).ravel()


def saliency_maps(pixels: Pixels, flow: Floats) -> Floats:
    """(3, rows, columns) from RGB and its (2, rows, columns) flow: cornerness, light and motion.

    Cornerness is not scaled to a video's peak, which would change no rank.
    """
    light = np.asarray(
        cv2.LUT(cv2.extractChannel(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab), 0), _LIGHT_BIN), np.uint8
    )
    speed = np.minimum(cv2.magnitude(flow[0], flow[1]), _MOTION_BINS - 1).astype(np.uint8)
    return np.stack(
        [
            cornerness(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32) / 255),
            against_surround(light, _LIGHT_BINS, _LIGHT_SMOOTHING),
            against_surround(speed, _MOTION_BINS, _MOTION_SMOOTHING),
        ]
    )
