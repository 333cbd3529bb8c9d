"""From frames to key frames and the ends of shots."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from actscope.core.boxes import Indices, Pixels
from actscope.core.errors import ActscopeError
from actscope.media.frame import Frame
from actscope.media.picture import Picture
from actscope.perception.detector import Detections
from actscope.perception.flow import quick_flow
from actscope.perception.watching import Approach, Glimpse, Moment, Watcher
from actscope.temporal.carrying import Span
from actscope.temporal.shots import Change, CutDetector

_MAX_SPAN_FRAMES = 120  # bounds memory at any frame rate


@dataclass(frozen=True)
class KeyFrame:
    span: Span  # the frames from the key frame before up to this one
    moment: Moment
    found: Detections
    cut: Change | None  # one that came just before this frame and spared somebody

    def glimpses(self, watcher: Watcher, nodes: Indices) -> list[Glimpse]:
        """Of those among `found`."""
        if not len(nodes):
            return []
        span, boxes = self.span, self.found.people[nodes]
        approach = Approach(span.flows, span.carry(boxes, backwards=True)[:0:-1], span.seconds)
        features, motion = watcher.describe(self.moment, boxes, self.found, approach)
        when = span.last_frame, span.times[-1][0], span.size
        return [
            Glimpse(*when, float(self.found.confidences[node]), features.row(row), motion[row])
            for row, node in enumerate(nodes)
        ]


@dataclass(frozen=True)
class ShotEnd:
    tail: Span  # the frames from the last key frame on


@dataclass
class KeyState:
    seconds: float
    cuts: CutDetector = field(default_factory=CutDetector)
    span: Span | None = None  # since the last key frame; None between shots
    found: Detections | None = None  # on the last key frame of this shot
    cut: Change | None = None  # just before the last frame
    picture: Picture | None = None  # the last frame's, only in a saved state


class KeyFrames:
    """One every `seconds`, and at both ends of each shot. A frame is chosen when the next one comes."""

    def __init__(self, watcher: Watcher, state: KeyState) -> None:
        self._watcher, self._state = watcher, state
        self._last: Frame | None = None
        self.count = 0

    @property
    def state(self) -> KeyState:
        return replace(self._state, picture=self._last_picture() if self._state.span else None)

    def push(self, frame: Frame) -> list[KeyFrame | ShotEnd]:
        state = self._state
        events: list[KeyFrame | ShotEnd] = []
        times = frame.seconds, frame.seconds + frame.duration_seconds
        if state.span:
            _require_successor(state.span, frame)
            state.span.end_at(frame.seconds)
            flow = quick_flow(state.span.thumbnails[-1], frame.thumbnail)
            cut = state.cuts.cut_between(state.span.thumbnails[-1], frame.thumbnail, flow)
            if self._is_due(state.seconds - 1e-3):
                events.append(self._analyse(None if cut else frame.thumbnail))
            if cut and self._spares_nobody(cut):
                events += self.flush()
            else:
                if cut and state.span.flows:  # a key frame on each side of it
                    events.append(self._analyse(None))
                state.span.append(times, frame.thumbnail, flow)
                state.cut = cut
        if not state.span:
            state.span = Span(frame.size, frame.index, [times], [frame.thumbnail])
        self._last, state.picture = frame, None
        return events

    def flush(self) -> list[KeyFrame | ShotEnd]:
        state = self._state
        if not state.span:
            return []
        keys = [self._analyse(None)] if self._is_due(state.seconds / 2) else []
        tail, state.span, state.found = state.span, None, None
        return [*keys, ShotEnd(tail)]

    def _is_due(self, seconds: float) -> bool:
        span = self._state.span
        assert span
        if self._state.found is None or self._state.cut:
            return True
        return bool(span.flows) and (
            float(np.ptp(span.seconds)) >= seconds or len(span.flows) >= _MAX_SPAN_FRAMES
        )

    def _spares_nobody(self, cut: Change) -> bool:
        span, found = self._state.span, self._state.found
        assert span and found
        return all(cut.breaks(box, span.size) for box in span.carry(found.people[: found.count_above()])[-1])

    def _analyse(self, following: Pixels | None) -> KeyFrame:
        """Make the last frame a key frame."""
        state, span = self._state, self._state.span
        assert span
        last = span.thumbnails[-1]
        pair = (span.thumbnails[-2:][0], last) if following is None else (last, following)
        moment = Moment(self._last_picture(), pair)
        found = self._watcher.find(moment, closely=bool(state.found and state.found.needs_close_look))
        key = KeyFrame(span, moment, found, state.cut)
        state.span, state.found, state.cut = span.successor(), found, None
        self.count += 1
        return key

    def _last_picture(self) -> Picture:
        picture = self._last.picture() if self._last else self._state.picture
        assert picture
        return picture


def _require_successor(span: Span, frame: Frame) -> None:
    if frame.index != span.last_frame + 1 or frame.seconds <= span.times[-1][0] or frame.size != span.size:
        raise ActscopeError(
            f"Frame {frame.index} ({frame.size}, at {frame.seconds:g} s) cannot follow "
            f"frame {span.last_frame} ({span.size}, at {span.times[-1][0]:g} s). "
            "Push frames in order, or flush() before a jump."
        )
