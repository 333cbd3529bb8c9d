"""Follows people from key frame to key frame within one shot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Protocol

import numpy as np

from actscope.core.boxes import Floats, clip
from actscope.core.results import Tube
from actscope.learning.heads import Verdicts
from actscope.media.picture import Picture
from actscope.perception.detector import Detections
from actscope.perception.regions import Scene
from actscope.temporal.carrying import Span, bend_to
from actscope.temporal.looks import LOOK_SIZE
from actscope.temporal.matching import Departures, next_steps, person_edges
from actscope.temporal.shots import Change
from actscope.temporal.timeline import Labelling, Sighting, Timeline

_BRIDGED_SECONDS = 1.2  # a tube runs on through a shorter absence
_REMEMBERED_SECONDS = 3.0  # a person keeps their number through a shorter absence
_LOOK_MEMORY = 0.6
_SURE_ENOUGH_TO_FOLLOW = 0.97  # stricter than for a photo: every key frame is another chance to err


class Observer(Protocol):
    """What the video loop needs of a model."""

    @property
    def classes(self) -> tuple[str, ...]: ...

    def detect(self, pictures: Sequence[Picture], *, closely: bool = False) -> list[Detections]: ...

    def judge(self, scenes: Sequence[Scene]) -> list[Verdicts]: ...


@dataclass(frozen=True)
class KeyFrame:
    span: Span  # the frames from the key frame before up to this one
    picture: Picture
    found: Detections
    looks: Floats
    edges: Floats | None  # from the detections of the key frame before
    cut: Change | None  # one that came just before this frame and spared somebody


@dataclass
class Track:
    person: int
    seen: Floats
    seen_seconds: float
    carried: Floats  # where flow has taken `seen` by the last settled key frame
    look: Floats
    timeline: Timeline | None = None
    unconfirmed: list[Floats] = field(default_factory=list)  # timeline rows carried since `seen`
    parting: Floats | None = None  # the rows to end on instead, if the person is not found again


@dataclass
class Tracker:
    """Key frames wait in `window` until enough later ones have come to settle who is who."""

    window: list[KeyFrame] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)
    people: int = 0

    def settle_oldest(self, observer: Observer, labelling: Labelling) -> list[Tube]:
        key = self.window.pop(0)
        span, now = key.span, key.span.times[-1][0]
        tubes = self._drop_cut_off(key.cut, span.size, labelling) if key.cut else []
        trails = span.carry(_stack([track.carried for track in self.tracks], 4))
        steps = self._match(key, trails[-1])

        present = {}
        for place, track in enumerate(self.tracks):
            if place in steps:
                present[steps[place]] = track
                _arrive(track, span, trails[:, place], key.found.people[steps[place]])
            else:
                _coast(track, span, trails[:, place])
                if now - track.seen_seconds > _BRIDGED_SECONDS / 2:
                    tubes += _end_timeline(track, labelling)
        self.tracks = [
            track
            for place, track in enumerate(self.tracks)
            if place in steps or now - track.seen_seconds < _REMEMBERED_SECONDS
        ]
        for node in range(key.found.count_above(_SURE_ENOUGH_TO_FOLLOW)):
            if node not in present:
                self.people += 1
                box = key.found.people[node]
                present[node] = track = Track(self.people, box, now, box, key.looks[node])
                self.tracks.append(track)
                _begin_timeline(track, span, box)

        nodes = list(present)
        [verdicts] = observer.judge([Scene(key.picture, key.found.people[nodes], key.found)])
        with_none = np.column_stack([verdicts.probabilities, verdicts.none])
        for node, probabilities, evidence in zip(nodes, with_none, verdicts.evidence, strict=True):
            track = present[node]
            track.seen = track.carried = key.found.people[node]
            track.seen_seconds = now
            look = _LOOK_MEMORY * track.look + (1 - _LOOK_MEMORY) * key.looks[node]
            track.look = look / np.linalg.norm(look)
            assert track.timeline is not None
            tubes += track.timeline.observe(Sighting(span.last_frame, probabilities, evidence), labelling)
        return tubes

    def end_shot(self, tail: Span, observer: Observer, labelling: Labelling) -> list[Tube]:
        """`tail` holds the frames from the last key frame to the end of the shot."""
        tubes = []
        while self.window:
            tubes += self.settle_oldest(observer, labelling)
        for track in self.tracks:
            if track.timeline and not track.unconfirmed:
                track.timeline.extend(_rows(tail.while_visible(track.seen), tail.times)[1:])
            tubes += _end_timeline(track, labelling)
        self.tracks = []
        return tubes

    def _drop_cut_off(self, cut: Change, size: tuple[int, int], labelling: Labelling) -> list[Tube]:
        cut_off = [cut.breaks(track.carried, size) for track in self.tracks]
        tubes = [tube for track in compress(self.tracks, cut_off) for tube in _end_timeline(track, labelling)]
        self.tracks = [track for track, gone in zip(self.tracks, cut_off, strict=True) if not gone]
        return tubes

    def _match(self, key: KeyFrame, carried: Floats) -> dict[int, int]:
        before = Departures(
            seen=_stack([track.seen for track in self.tracks], 4),
            carried=carried,
            looks=_stack([track.look for track in self.tracks], LOOK_SIZE),
            confidences=np.ones(len(self.tracks)),
            elapsed_seconds=key.span.times[-1][0] - np.array([track.seen_seconds for track in self.tracks]),
        )
        first = person_edges(before, key.found.people, key.looks, key.found.confidences)
        return next_steps([first, *(later.edges for later in self.window if later.edges is not None)])


def _arrive(track: Track, span: Span, trail: Floats, box: Floats) -> None:
    if track.timeline is None:
        _begin_timeline(track, span, box)
        return
    since_seen = [
        np.array([[*track.seen, track.seen_seconds, 0]]),
        *track.unconfirmed,
        _rows(trail, span.times)[1:],
    ]
    rows = np.concatenate(since_seen)
    rows[:, :4] = clip(bend_to(rows[:, :4], rows[:, 4], box), *span.size)
    track.timeline.extend(rows[1:])
    track.unconfirmed = []


def _coast(track: Track, span: Span, trail: Floats) -> None:
    if track.timeline:
        if not track.unconfirmed:
            track.parting = _rows(span.while_visible(track.seen), span.times)[1 : len(trail) - 1]
        track.unconfirmed.append(_rows(trail, span.times)[1:])
    track.carried = trail[-1]


def _begin_timeline(track: Track, span: Span, box: Floats) -> None:
    """From where the person came into view, which is after the key frame that did not show them."""
    boxes = span.while_visible(box, backwards=True)[: max(1, len(span.flows))][::-1]
    track.timeline = Timeline(track.person, span.last_frame + 1 - len(boxes))
    track.timeline.extend(_rows(boxes, span.times[-len(boxes) :]))
    track.unconfirmed = []


def _end_timeline(track: Track, labelling: Labelling) -> list[Tube]:
    if track.timeline is None:
        return []
    if track.unconfirmed and track.parting is not None:
        track.timeline.extend(track.parting)
    tubes = track.timeline.close(labelling)
    track.timeline, track.unconfirmed = None, []
    return tubes


def _rows(boxes: Floats, times: Sequence[tuple[float, float]]) -> Floats:
    return np.hstack([boxes, times[: len(boxes)]])


def _stack(rows: list[Floats], width: int) -> Floats:
    return np.array(rows).reshape(len(rows), width)
