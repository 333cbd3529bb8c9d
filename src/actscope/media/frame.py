"""One frame of video, converted to RGB only at the sizes that are asked for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from actscope.core.boxes import Pixels
from actscope.media.picture import WORKING_SIDE, Picture, fit, resize

THUMBNAIL_SIDE = 384


@dataclass(frozen=True, eq=False)
class Frame:
    """`seconds` counts from the first frame. `size` is the upright width and height in stored pixels."""

    index: int
    seconds: float
    duration_seconds: float
    size: tuple[int, int]
    to_rgb: Callable[[int, int], Pixels]  # upright, at a given width and height
    pixel_aspect: float = 1.0

    @classmethod
    def of(cls, pixels: Pixels, index: int, seconds: float, duration_seconds: float) -> Frame:
        """A frame from upright 8-bit RGB, (height, width, 3)."""
        own = pixels.copy()  # capture libraries reuse their buffers
        size = own.shape[1], own.shape[0]
        return cls(index, seconds, duration_seconds, size, lambda width, height: resize(own, width, height))

    def picture(self, longest_side: int = WORKING_SIDE) -> Picture:
        """With square pixels, whatever shape they are stored in."""
        width, height = self.size
        return Picture(self.to_rgb(*fit(width * self.pixel_aspect, height, longest_side)), self.size)

    @cached_property
    def thumbnail(self) -> Pixels:
        return self.picture(THUMBNAIL_SIDE).pixels
