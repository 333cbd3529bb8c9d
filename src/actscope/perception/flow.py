"""Optical flow by dense inverse search (Kroeger et al. 2016).

A flow is (rows, columns, 2): where each point of the earlier picture goes, in fractions of its sides.
"""

from __future__ import annotations

import threading

import cv2
import numpy as np

from actscope.core.boxes import Floats, Pixels
from actscope.media.picture import resize

_MIN_SIDE = 32  # the method needs room for its patches
_GREY, _LEVELS_A_PIXEL = 128, 16


class _Searches(threading.local):
    """Each keeps buffers, so threads cannot share one."""

    def __init__(self) -> None:
        self.quick = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self.fine = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)


_searches = _Searches()


def quick_flow(before: Pixels, after: Pixels) -> Floats:
    """At half the pictures' size, without refinement."""
    return _flow(_searches.quick, before, after, 2)


def fine_flow(before: Pixels, after: Pixels) -> Floats:
    """At full size, refined on the energy of Brox et al. 2004."""
    return _flow(_searches.fine, before, after, 1)


def in_pixels(flow: Floats) -> Floats:
    return flow * np.array(flow.shape[1::-1], np.float32)


def as_planes(flow: Floats, width: int, height: int) -> Floats:
    """(2, height, width), in the pixels of a picture of that size."""
    parts = zip(cv2.split(flow), (width, height), strict=True)
    return np.stack([cv2.resize(part * side, (width, height)) for part, side in parts])


def flow_image(flow: Floats) -> Pixels:
    """Action Tubes' three channels: across, down and the length, in the flow's own pixels."""
    moved = in_pixels(flow)
    channels = np.dstack([moved, np.linalg.norm(moved, axis=2)])
    return (_GREY + _LEVELS_A_PIXEL * channels).round().clip(0, 255).astype(np.uint8)


def _flow(search: cv2.DISOpticalFlow, before: Pixels, after: Pixels, shrink: int) -> Floats:
    size = max(_MIN_SIDE, before.shape[1] // shrink), max(_MIN_SIDE, before.shape[0] // shrink)
    first, second = (
        resize(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8), *size)
        for pixels in (before, after)
    )
    search.setFinestScale(0)
    flow = search.calc(first, second, None)  # type: ignore[call-overload]
    return cv2.multiply(flow, (1 / size[0], 1 / size[1], 0, 0))
