"""Carries boxes across the frames between two key frames, on optical flow."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from actscope.core.boxes import Floats, Pixels, areas, centres, clip, sizes
from actscope.media.picture import Picture
from actscope.temporal.looks import looks

# Where flow is read, as offsets from a box's centre in box sizes: on the body, clear of the background.
_PROBES = np.stack(np.meshgrid(np.linspace(-0.2, 0.2, 3), np.linspace(-0.35, 0.2, 5)), axis=-1).reshape(-1, 2)
_MIN_SHARE_IN_VIEW = 0.5
_MIN_LIKENESS = 0.85


@dataclass
class Span:
    """Consecutive frames of one shot. The first is shared with the span before, if there is one."""

    size: tuple[int, int]
    first_frame: int
    times: list[tuple[float, float]]  # when each frame appears and leaves, in seconds
    thumbnails: list[Pixels]
    flows: list[Floats] = field(default_factory=list)  # from each frame to the next

    @property
    def last_frame(self) -> int:
        return self.first_frame + len(self.flows)

    @property
    def seconds(self) -> Floats:
        return np.array(self.times)[:, 0]

    def end_at(self, seconds: float) -> None:
        """A frame stays on screen until the next, whatever duration it declared."""
        self.times[-1] = self.times[-1][0], seconds

    def append(self, times: tuple[float, float], thumbnail: Pixels, flow: Floats) -> None:
        self.times.append(times)
        self.thumbnails.append(thumbnail)
        self.flows.append(flow)

    def successor(self) -> Span:
        return Span(self.size, self.last_frame, self.times[-1:], self.thumbnails[-1:])

    def carry(self, boxes: Floats, *, backwards: bool = False) -> Floats:
        """(N, 4) boxes in the first frame, or the last, to (frames, N, 4) in the order travelled."""
        trail = [boxes]
        for flow in self.flows[::-1] if backwards else self.flows:
            cells = np.array(flow.shape[1::-1])
            points = centres(trail[-1])[:, None] + _PROBES * sizes(trail[-1])[:, None]
            x, y = np.moveaxis((points / self.size * cells).astype(int).clip(0, cells - 1), -1, 0)
            shift = np.tile(np.median(flow[y, x], axis=1) * self.size, 2)
            trail.append(trail[-1] - shift if backwards else trail[-1] + shift)
        return np.stack(trail)

    def while_visible(self, box: Floats, *, backwards: bool = False) -> Floats:
        """(frames, 4): `box` carried, in the order travelled, while the person seems to be in it."""
        trail = self.carry(box[None], backwards=backwards)[:, 0]
        in_view = clip(trail, *self.size)
        thumbnails = self.thumbnails[::-1] if backwards else self.thumbnails
        known = looks(Picture(thumbnails[0], self.size), in_view[:1])[0]
        for step in range(1, len(trail)):
            look = looks(Picture(thumbnails[step], self.size), in_view[step : step + 1])[0]
            if areas(in_view[step]) < _MIN_SHARE_IN_VIEW * areas(box) or look @ known < _MIN_LIKENESS:
                return in_view[:step]
        return in_view


def bend_to(trail: Floats, seconds: Floats, target: Floats) -> Floats:
    """A carried (frames, 4) trail, its drift spread over time so that it ends on the detected `target`."""
    progress = (seconds - seconds[0]) / (seconds[-1] - seconds[0])
    return trail + progress[:, None] * (target - trail[-1])
