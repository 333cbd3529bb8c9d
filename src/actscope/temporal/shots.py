"""Shot cuts: changes that motion does not explain and that stand out from the last few frames'."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import product
from statistics import mean

import cv2
import numpy as np

from actscope.core.boxes import Floats, Pixels
from actscope.media.picture import resize

_SIZE = (64, 48)
_GRID = np.stack(np.meshgrid(*map(np.arange, _SIZE)), axis=-1).astype(np.float32)
_MEMORY = 4  # frames
_CHANGE_UNTIL_KNOWN = 6.0  # grey levels, as all changes here
_MIN_FLOOR = 3.0
_FLOOR_PER_CONTRAST = 0.15
_SURPRISE = 1.5
_BLOCKS, _MOST = 4, 0.75  # a cut in more than this share of a grid of blocks spares nobody


@dataclass(frozen=True)
class Change:
    """What happened from one frame to the next, on a coarse grid."""

    before: Pixels
    after: Pixels
    unexplained: Floats
    recent: list[Floats]  # the same for the last few steps

    def is_cut(self) -> bool:
        return self._stands_out(np.s_[:, :])

    def breaks(self, box: Floats, size: tuple[int, int]) -> bool:
        """Whether the cut reaches `box`. It may be of a slide behind a speaker, or half a split screen."""
        x1, y1, x2, y2 = (box / np.tile(size, 2)).clip(0, 1) * np.tile(_SIZE, 2)
        part = np.s_[int(y1) : int(np.ceil(y2)), int(x1) : int(np.ceil(x2))]
        return not self.unexplained[part].size or self._stands_out(part) or self._is_everywhere()

    def _is_everywhere(self) -> bool:
        width, height = (side // _BLOCKS for side in _SIZE)
        corners = product(range(0, _SIZE[0], width), range(0, _SIZE[1], height))
        return mean(self._stands_out(np.s_[y : y + height, x : x + width]) for x, y in corners) > _MOST

    def _stands_out(self, part: tuple[slice, slice]) -> bool:
        contrast = float(np.mean([cv2.meanStdDev(pixels[part])[1] for pixels in (self.before, self.after)]))
        usual = max((float(step[part].mean()) for step in self.recent), default=_CHANGE_UNTIL_KNOWN)
        return (
            float(self.unexplained[part].mean())
            > max(_MIN_FLOOR, _FLOOR_PER_CONTRAST * contrast) + _SURPRISE * usual
        )


@dataclass
class CutDetector:
    recent: list[Floats] = field(default_factory=list)

    def cut_between(self, before: Pixels, after: Pixels, flow: Floats) -> Change | None:
        """Call it for each pair of neighbouring thumbnails in turn."""
        before, after = resize(before, *_SIZE), resize(after, *_SIZE)
        shifts = cv2.resize(flow, _SIZE, interpolation=cv2.INTER_AREA) * np.array(_SIZE, np.float32)
        x, y = np.moveaxis(_GRID + shifts, -1, 0)
        undone = cv2.remap(after, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        change = Change(before, after, cv2.absdiff(before, undone).astype(np.float32), self.recent)
        if change.is_cut():
            self.recent = []
            return change
        self.recent = [*self.recent, change.unexplained][-_MEMORY:]
        return None
