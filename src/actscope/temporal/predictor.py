"""The one video loop: push frames in, get finished tubes out."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import IO

import numpy as np

from actscope.core.defaults import KEY_SECONDS
from actscope.core.errors import ActscopeError
from actscope.core.results import Tube
from actscope.core.snapshot import load_snapshot, save_snapshot
from actscope.media.frame import Frame
from actscope.media.picture import Picture
from actscope.perception.detector import Detections
from actscope.perception.flow import Flow
from actscope.temporal.carrying import Span
from actscope.temporal.looks import looks
from actscope.temporal.matching import Departures, person_edges
from actscope.temporal.shots import Change, CutDetector
from actscope.temporal.timeline import Labelling, Sighting, Timeline
from actscope.temporal.tracking import KeyFrame, Observer, Track, Tracker

_SWITCH_COST = 3.0  # nats x seconds
_LABEL_LAG_SECONDS = 3.0
_MAX_SPAN_FRAMES = 120  # bounds memory at any frame rate


@dataclass
class _State:
    labelling: Labelling
    key_seconds: float
    lag: int | None
    cuts: CutDetector = field(default_factory=CutDetector)
    tracker: Tracker = field(default_factory=Tracker)
    span: Span | None = None  # since the last key frame; None between shots
    last_key: KeyFrame | None = None
    last_picture: Picture | None = None  # set only in a saved state


class TubePredictor:
    """Analyses a key frame every `key_seconds` and at both ends of each shot, and carries boxes between.

    Who is who is settled `lag` key frames late; None waits for the end of the shot.
    """

    def __init__(
        self,
        observer: Observer,
        *,
        media: str | None = None,
        key_seconds: float = KEY_SECONDS,
        lag: int | None = 2,
    ) -> None:
        check_key_seconds(key_seconds)
        step = max(key_seconds, 1 / 30)
        label_lag = None if lag is None else math.ceil(_LABEL_LAG_SECONDS / step)
        self._state = _State(
            Labelling(media, observer.classes, _SWITCH_COST / step, label_lag), key_seconds, lag
        )
        self._observer, self._flow = observer, Flow()
        self._last_frame: Frame | None = None
        self.key_frames = 0  # how many this object has analysed

    def push(self, frame: Frame) -> list[Tube]:
        """Take the next frame. Returns the tubes that it made final."""
        state, tubes, cut = self._state, [], None
        times = frame.seconds, frame.seconds + frame.duration_seconds
        if state.span:
            _require_successor(state.span, frame)
            state.span.end_at(frame.seconds)
            flow = self._flow(state.span.thumbnails[-1], frame.thumbnail)
            if cut := state.cuts.cut_between(state.span.thumbnails[-1], frame.thumbnail, flow):
                tubes = self._prepare_for(cut, state.span)
            if state.span:
                state.span.append(times, frame.thumbnail, flow)
        self._last_frame, state.last_picture = frame, None
        if state.span is None:
            return tubes + self._analyse(Span(frame.size, frame.index, [times], [frame.thumbnail]))
        due = frame.seconds - state.span.times[0][0] >= state.key_seconds - 1e-3
        if due or cut or len(state.span.flows) >= _MAX_SPAN_FRAMES:
            tubes += self._analyse(state.span, cut)
        return tubes

    def flush(self) -> list[Tube]:
        """End the shot, as a cut would. Returns all the tubes still open."""
        state, tubes = self._state, []
        if state.span and state.span.times[-1][0] - state.span.times[0][0] > state.key_seconds / 2:
            tubes = self._analyse(state.span)
        if state.span:
            tubes += state.tracker.end_shot(state.span, self._observer, state.labelling)
        state.span = state.last_key = None
        return tubes

    def save(self, file: IO[bytes]) -> None:
        """Write all that `restore` needs to go on from the next frame, with this version and model."""
        save_snapshot(
            replace(self._state, last_picture=self._last_picture() if self._state.span else None), file
        )

    def restore(self, file: IO[bytes]) -> None:
        parts = [
            _State,
            Labelling,
            CutDetector,
            Tracker,
            Span,
            KeyFrame,
            Picture,
            Detections,
            Track,
            Timeline,
        ]
        state = load_snapshot(file, [*parts, Sighting, Change])
        if state.labelling.classes != self._observer.classes:
            raise ActscopeError(
                f"That state was saved with other classes: {', '.join(state.labelling.classes)}"
            )
        self._state, self._last_frame = state, None

    def _last_picture(self) -> Picture:
        picture = self._last_frame.picture() if self._last_frame else self._state.last_picture
        assert picture is not None
        return picture

    def _prepare_for(self, cut: Change, span: Span) -> list[Tube]:
        """End the shot, unless the cut leaves somebody alone: then put a key frame on each side of it."""
        assert self._state.last_key is not None
        people = span.carry(self._state.last_key.found.people)[-1]
        if all(cut.breaks(box, span.size) for box in people):
            return self.flush()
        return self._analyse(span) if span.flows else []

    def _analyse(self, span: Span, cut: Change | None = None) -> list[Tube]:
        """Make the span's last frame a key frame."""
        state, before, picture = self._state, self._state.last_key, self._last_picture()
        [found] = self._observer.detect(
            [picture], closely=before is not None and before.found.needs_close_look
        )
        self.key_frames += 1
        appearance, edges = looks(picture, found.people), None
        if before:
            people = before.found.people
            elapsed = np.full(len(people), np.ptp(span.seconds))
            departures = Departures(
                people, span.carry(people)[-1], before.looks, before.found.confidences, elapsed
            )
            edges = person_edges(departures, found.people, appearance, found.confidences)
        state.last_key, state.span = KeyFrame(span, picture, found, appearance, edges, cut), span.successor()
        state.tracker.window.append(state.last_key)
        if state.lag is None or len(state.tracker.window) <= state.lag:
            return []
        return state.tracker.settle_oldest(self._observer, state.labelling)


def check_key_seconds(seconds: float) -> None:
    if not 0 <= seconds <= 10:
        raise ActscopeError(f"Key frames cannot be {seconds} s apart. Choose from 0 (every frame) to 10.")


def _require_successor(span: Span, frame: Frame) -> None:
    if frame.index != span.last_frame + 1 or frame.seconds <= span.times[-1][0] or frame.size != span.size:
        raise ActscopeError(
            f"Frame {frame.index} ({frame.size}, at {frame.seconds:g} s) cannot follow "
            f"frame {span.last_frame} ({span.size}, at {span.times[-1][0]:g} s). "
            "Push frames in order, or flush() before a jump."
        )
