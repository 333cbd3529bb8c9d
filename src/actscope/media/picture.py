"""A decoded picture, and the sizes it is worked on at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from actscope.core.boxes import Floats, Pixels

WORKING_SIDE = 1920  # no network gains from more pixels than this on the longer side


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright RGB pixels, perhaps reduced. Boxes always refer to the full `size` (width, height)."""

    pixels: Pixels
    size: tuple[int, int]

    @classmethod
    def of(cls, pixels: Pixels) -> Picture:
        return cls(pixels, (pixels.shape[1], pixels.shape[0]))

    @property
    def whole(self) -> Floats:
        return np.array([0.0, 0.0, *self.size])

    def crop(self, box: Floats, width: int, height: int) -> Pixels:
        """The part inside `box`, stretched to the given size."""
        rows, columns = self.pixels.shape[:2]
        x1, y1, x2, y2 = (box / np.tile(self.size, 2) * [columns, rows, columns, rows]).round().astype(int)
        x1, y1 = np.clip(x1, 0, columns - 1), np.clip(y1, 0, rows - 1)
        return resize(self.pixels[y1 : max(y2, y1 + 1), x1 : max(x2, x1 + 1)], width, height)

    def warped(self, box: Floats, side: int, fill: Sequence[int]) -> Pixels:
        """`box` stretched to a square, with `fill` wherever it leaves the picture."""
        scale = np.divide(self.pixels.shape[1::-1], self.size)
        step = (box[2:] - box[:2]) * scale / side
        source = np.column_stack([np.diag(step), box[:2] * scale + step / 2 - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(
            cv2.warpAffine(self.pixels, source, (side, side), flags=flags, borderValue=fill), np.uint8
        )

    def mirrored(self) -> Picture:
        return Picture(self.pixels[:, ::-1].copy(), self.size)


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Without the aliasing that plain interpolation gives when it shrinks."""
    shrinks = width <= pixels.shape[1] and height <= pixels.shape[0]
    if not shrinks:  # OpenCV averages areas only when neither axis grows
        smaller = min(width, pixels.shape[1]), min(height, pixels.shape[0])
        pixels = resize(pixels, *smaller)
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)


def fit(width: float, height: float, longest: float) -> tuple[int, int]:
    """The size shrunk, if need be, until its longer side is `longest`."""
    scale = min(1.0, longest / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))
