"""What a person's clothes look like: enough to tell two people apart when their paths cross."""

from __future__ import annotations

import cv2
import numpy as np

from actscope.core.boxes import Floats, from_centres, sizes
from actscope.media.picture import Picture

_WIDTH, _HEIGHT = 12, 32
_BODY_WIDTH = 0.6  # of the box; its edges are mostly background
# Soft bins in Lab, wide in lightness because shade changes that most.
_LIGHTNESS = np.linspace(20, 235, 4), 45.0
_CHROMA = 128 + np.array([-36.0, -14, 0, 14, 36]), 8.0
_CENTRE_WEIGHT = np.tile(np.hanning(_WIDTH + 2)[1:-1], _HEIGHT // 2)

LOOK_SIZE = 2 * len(_LIGHTNESS[0]) * len(_CHROMA[0]) ** 2


def looks(picture: Picture, boxes: Floats) -> Floats:
    """(N, LOOK_SIZE) unit vectors. The dot product of two is the overlap of their colour histograms."""
    bodies = from_centres((boxes[:, :2] + boxes[:, 2:]) / 2, sizes(boxes) * [_BODY_WIDTH, 0.9])
    return np.array([_look(picture, body) for body in bodies], np.float32).reshape(-1, LOOK_SIZE)


def _look(picture: Picture, body: Floats) -> Floats:
    lab = cv2.cvtColor(picture.crop(body, _WIDTH, _HEIGHT), cv2.COLOR_RGB2Lab)
    halves = lab.reshape(2, -1, 3).astype(np.float32)  # upper and lower
    light, a, b = (
        _soft_bins(halves[..., axis], *bins) for axis, bins in enumerate([_LIGHTNESS, _CHROMA, _CHROMA])
    )
    chroma = (a[..., None] * b[..., None, :]).reshape(2, len(_CENTRE_WEIGHT), -1)
    histogram = ((light * _CENTRE_WEIGHT[:, None]).swapaxes(1, 2) @ chroma).ravel()
    return np.sqrt(histogram / histogram.sum())


def _soft_bins(values: Floats, centres: Floats, spread: float) -> Floats:
    weights = np.exp(-0.5 * np.square((values.clip(centres[0], centres[-1])[..., None] - centres) / spread))
    return weights / weights.sum(axis=-1, keepdims=True)
