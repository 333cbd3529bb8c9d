"""Follows people from key frame to key frame within one shot, whatever they do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from actscope.core.boxes import Floats, clip
from actscope.perception.watching import Glimpse, Watcher
from actscope.temporal.carrying import Span, bend_to
from actscope.temporal.keyframes import KeyFrame, ShotEnd
from actscope.temporal.looks import LOOK_SIZE, looks
from actscope.temporal.matching import Departures, next_steps, person_edges
from actscope.temporal.shots import Change

_BRIDGED_SECONDS = 1.2  # a tube runs on through a shorter absence
_REMEMBERED_SECONDS = 3.0  # a person keeps their number through a shorter absence
_LOOK_MEMORY = 0.6
_SURE_ENOUGH_TO_FOLLOW = 0.97  # stricter than for a photo: every key frame is another chance to err


@dataclass(frozen=True)
class Stretch:
    """The next frames of a person's time in view. They end on a glimpse, or without one, that time ends."""

    person: int
    first_frame: int
    rows: Floats  # (frames, 6): box, start and end seconds
    glimpse: Glimpse | None


@dataclass(frozen=True)
class Waiting:
    key: KeyFrame
    looks: Floats
    edges: Floats | None  # from the detections of the key frame before


@dataclass
class Followed:
    person: int
    seen: Floats
    seen_seconds: float
    carried: Floats  # where flow has taken `seen` by the last settled key frame
    look: Floats
    next_frame: int | None = None  # the first that no stretch has held; None while out of view
    unconfirmed: list[Floats] = field(default_factory=list)  # rows carried since `seen`
    parting: Floats = field(default_factory=lambda: np.empty((0, 6)))  # to end on, if not found again


@dataclass
class Tracker:
    """Who is who is settled `lag` key frames late; None waits for the end of the shot."""

    lag: int | None
    window: list[Waiting] = field(default_factory=list)
    latest: Waiting | None = None
    tracks: list[Followed] = field(default_factory=list)
    people: int = 0

    def take(self, event: KeyFrame | ShotEnd, watcher: Watcher) -> list[Stretch]:
        if isinstance(event, ShotEnd):
            return self._end_shot(event.tail, watcher)
        found, edges = event.found, None
        appearance = looks(event.moment.picture, found.people)
        if before := self.latest:
            people, confidences = before.key.found.people, before.key.found.confidences
            elapsed = np.full(len(people), np.ptp(event.span.seconds))
            departures = Departures(people, event.span.carry(people)[-1], before.looks, confidences, elapsed)
            edges = person_edges(departures, found.people, appearance, found.confidences)
        self.latest = Waiting(event, appearance, edges)
        self.window.append(self.latest)
        return [] if self.lag is None or len(self.window) <= self.lag else self._settle_oldest(watcher)

    def _settle_oldest(self, watcher: Watcher) -> list[Stretch]:
        oldest = self.window.pop(0)
        key, span, now = oldest.key, oldest.key.span, oldest.key.span.times[-1][0]
        stretches = self._drop_cut_off(key.cut, span.size) if key.cut else []
        trails = span.carry(_stack([track.carried for track in self.tracks], 4))
        steps = self._match(oldest, trails[-1])

        present = {}
        for place, track in enumerate(self.tracks):
            if place in steps:
                present[steps[place]] = (
                    track,
                    _arrival(track, span, trails[:, place], key.found.people[steps[place]]),
                )
            else:
                _coast(track, span, trails[:, place])
                if now - track.seen_seconds > _BRIDGED_SECONDS / 2:
                    stretches += _leave(track)
        self.tracks = [
            track
            for place, track in enumerate(self.tracks)
            if place in steps or now - track.seen_seconds < _REMEMBERED_SECONDS
        ]
        for node in range(key.found.count_above(_SURE_ENOUGH_TO_FOLLOW)):
            if node not in present:
                self.people += 1
                box = key.found.people[node]
                self.tracks.append(Followed(self.people, box, now, box, oldest.looks[node]))
                present[node] = self.tracks[-1], _entrance(span, box)

        glimpses = key.glimpses(watcher, np.array(list(present), np.intp))
        for (node, (track, rows)), glimpse in zip(present.items(), glimpses, strict=True):
            track.seen = track.carried = key.found.people[node]
            track.seen_seconds, track.next_frame, track.unconfirmed = now, span.last_frame + 1, []
            look = _LOOK_MEMORY * track.look + (1 - _LOOK_MEMORY) * oldest.looks[node]
            track.look = look / np.linalg.norm(look)
            stretches.append(Stretch(track.person, track.next_frame - len(rows), rows, glimpse))
        return stretches

    def _end_shot(self, tail: Span, watcher: Watcher) -> list[Stretch]:
        stretches = []
        while self.window:
            stretches += self._settle_oldest(watcher)
        for track in self.tracks:
            if not track.unconfirmed:
                track.parting = _rows(tail.while_visible(track.seen), tail.times)[1:]
            stretches += _leave(track)
        self.tracks, self.latest = [], None
        return stretches

    def _drop_cut_off(self, cut: Change, size: tuple[int, int]) -> list[Stretch]:
        cut_off = [cut.breaks(track.carried, size) for track in self.tracks]
        stretches = [stretch for track in compress(self.tracks, cut_off) for stretch in _leave(track)]
        self.tracks = [track for track, gone in zip(self.tracks, cut_off, strict=True) if not gone]
        return stretches

    def _match(self, oldest: Waiting, carried: Floats) -> dict[int, int]:
        found, now = oldest.key.found, oldest.key.span.times[-1][0]
        before = Departures(
            seen=_stack([track.seen for track in self.tracks], 4),
            carried=carried,
            looks=_stack([track.look for track in self.tracks], LOOK_SIZE),
            confidences=np.ones(len(self.tracks)),
            elapsed_seconds=now - np.array([track.seen_seconds for track in self.tracks]),
        )
        first = person_edges(before, found.people, oldest.looks, found.confidences)
        return next_steps([first, *(later.edges for later in self.window if later.edges is not None)])


def _arrival(track: Followed, span: Span, trail: Floats, box: Floats) -> Floats:
    if track.next_frame is None:
        return _entrance(span, box)
    last_seen = np.array([[*track.seen, track.seen_seconds, 0]])
    rows = np.concatenate([last_seen, *track.unconfirmed, _rows(trail, span.times)[1:]])
    rows[:, :4] = clip(bend_to(rows[:, :4], rows[:, 4], box), *span.size)
    track.parting = rows[:0]
    return rows[1:]


def _entrance(span: Span, box: Floats) -> Floats:
    """From where the person came into view, which is after the key frame that did not show them."""
    boxes = span.while_visible(box, backwards=True)[: max(1, len(span.flows))][::-1]
    return _rows(boxes, span.times[-len(boxes) :])


def _coast(track: Followed, span: Span, trail: Floats) -> None:
    if track.next_frame is not None:
        if not track.unconfirmed:
            track.parting = _rows(span.while_visible(track.seen), span.times)[1 : len(trail) - 1]
        track.unconfirmed.append(_rows(trail, span.times)[1:])
    track.carried = trail[-1]


def _leave(track: Followed) -> list[Stretch]:
    if track.next_frame is None:
        return []
    last = Stretch(track.person, track.next_frame, track.parting, None)
    track.next_frame, track.unconfirmed, track.parting = None, [], track.parting[:0]
    return [last]


def _rows(boxes: Floats, times: Sequence[tuple[float, float]]) -> Floats:
    return np.hstack([boxes, times[: len(boxes)]])


def _stack(rows: list[Floats], width: int) -> Floats:
    return np.array(rows).reshape(len(rows), width)
