"""Shot cuts: changes that motion does not explain and that stand out from the last few frames'."""

from __future__ import annotations

from dataclasses import dataclass, field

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


@dataclass
class CutDetector:
    recent: list[float] = field(default_factory=list)

    def is_cut(self, before: Pixels, after: Pixels, flow: Floats) -> bool:
        """Call it for each pair of neighbouring thumbnails in turn."""
        before, after = resize(before, *_SIZE), resize(after, *_SIZE)
        shifts = cv2.resize(flow, _SIZE, interpolation=cv2.INTER_AREA) * np.array(_SIZE, np.float32)
        x, y = np.moveaxis(_GRID + shifts, -1, 0)
        undone = cv2.remap(after, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        change = float(cv2.absdiff(before, undone).mean())
        contrast = np.mean([cv2.meanStdDev(pixels)[1] for pixels in (before, after)])
        floor = max(_MIN_FLOOR, _FLOOR_PER_CONTRAST * float(contrast))
        cut = change > floor + _SURPRISE * max(self.recent, default=_CHANGE_UNTIL_KNOWN)
        self.recent = [] if cut else [*self.recent, change][-_MEMORY:]
        return cut
