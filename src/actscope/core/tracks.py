"""Labels through time. Frames count from 0 in presentation order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from actscope.core.boxes import Floats, Indices

MAX_FRAMES = 5_000_000  # in one video: 46 hours at 30 frames a second
USUAL_RATE = 30.0  # for frame folders and missing videos, whose own is not known


@dataclass(frozen=True, eq=False)
class Track:
    """One person's boxes on rising `frames`. Between those frames the box moves in a straight line.

    `drawn` is False where a box is a labelling tool's interpolation. Tracks of one video that share
    `person` follow the same person.
    """

    person: int
    frames: Indices  # (N,)
    boxes: Floats  # (N, 4)
    drawn: NDArray[np.bool_]  # (N,)

    @property
    def start_frame(self) -> int:
        return int(self.frames[0])

    @property
    def stop_frame(self) -> int:
        """The first frame after the track."""
        return int(self.frames[-1]) + 1

    def boxes_at(self, frames: ArrayLike) -> Floats:
        """(...,) frames to (..., 4) boxes. Outside the track, the box at its nearer end."""
        wanted = np.asarray(frames, dtype=float)
        return np.stack([np.interp(wanted, self.frames, side) for side in self.boxes.T], axis=-1)

    def between(self, start_frame: int, stop_frame: int) -> Track:
        """The track from `start_frame` up to `stop_frame`, with a box on both end frames."""
        inside = slice(*np.searchsorted(self.frames, [start_frame, stop_frame]))
        frames = np.union1d(self.frames[inside], [start_frame, stop_frame - 1])
        drawn = np.isin(frames, self.frames[inside][self.drawn[inside]])
        return Track(self.person, frames, self.boxes_at(frames), drawn)


@dataclass(frozen=True, eq=False)
class FrameSet:
    """Some of a video's frames, as rising and separate [start, stop) spans."""

    spans: Indices  # (N, 2)

    @classmethod
    def of_spans(cls, spans: ArrayLike) -> FrameSet:
        """From spans in any order, which may overlap or be empty."""
        pairs = np.asarray(spans, dtype=np.intp).reshape(-1, 2)
        pairs = pairs[pairs[:, 0] < pairs[:, 1]]
        starts, stops = np.sort(pairs, axis=0).T
        breaks = np.flatnonzero(starts[1:] > stops[:-1])
        firsts, lasts = np.append(starts[:1], starts[breaks + 1]), np.append(stops[breaks], stops[-1:])
        return cls(np.stack([firsts, lasts], axis=1))

    def __len__(self) -> int:
        return int(self._before[-1])

    @cached_property
    def _before(self) -> Indices:
        return np.append(0, np.cumsum(self.spans[:, 1] - self.spans[:, 0]))

    def count_before(self, frames: ArrayLike) -> Indices:
        """How many of the set's frames come before each of `frames`."""
        begun = np.searchsorted(self.spans[:, 0], np.asarray(frames, dtype=np.intp))
        to_come = np.append(0, self.spans[:, 1])[begun] - np.maximum(frames, 0)
        return self._before[begun] - to_come.clip(0)

    def holds(self, frames: ArrayLike) -> NDArray[np.bool_]:
        return self.count_before(np.add(frames, 1)) > self.count_before(frames)

    def within(self, start_frame: int = 0, stop_frame: int = MAX_FRAMES) -> Indices:
        """The set's frames from `start_frame` up to `stop_frame`."""
        ranks = np.arange(*self.count_before([start_frame, stop_frame]))
        span = np.searchsorted(self._before, ranks, side="right") - 1
        return self.spans[span, 0] + ranks - self._before[span]


@dataclass(frozen=True, eq=False)
class Timing:
    """When a video's frames are shown. `seconds` has each one's start, or is None if the video is missing."""

    rate: float = USUAL_RATE
    seconds: Floats | None = None

    @property
    def frames(self) -> int | None:
        return None if self.seconds is None else len(self.seconds)

    def seconds_at(self, frame: int) -> float:
        """When a frame starts. Beyond the video's end, counting goes on at `rate`."""
        known = np.zeros(1) if self.seconds is None else self.seconds
        last = min(frame, len(known) - 1)
        return float(known[last]) + (frame - last) / self.rate

    def frame_at(self, seconds: ArrayLike) -> Indices:
        """The frame that starts nearest to each time. Beyond the video's ends, counting goes on at `rate`."""
        known = np.zeros(1) if self.seconds is None else self.seconds
        times = np.clip(seconds, -1e9, 1e9)
        beyond = (times - times.clip(known[0], known[-1])) * self.rate
        # A time halfway between two starts is in the middle of the earlier frame.
        return np.ceil(np.interp(times, known, np.arange(len(known))) + beyond - 0.501).astype(np.intp)


@dataclass(frozen=True, eq=False)
class Footage:
    """What is known of a labelled video besides its tracks.

    The labels speak for the `labelled` frames alone. With `everybody`, every person on those frames has
    a track; without it, a person who has none may be doing anything.

    Labels in seconds or in fractions of the picture need the video to become frames and pixels. If it is
    missing, `rate_assumed` says that they were counted at `USUAL_RATE`, and `in_fractions` that they stay so.
    """

    timing: Timing
    labelled: FrameSet
    everybody: bool = False
    rate_assumed: bool = False
    in_fractions: bool = False
