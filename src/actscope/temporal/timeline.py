"""One person's boxes and class scores through time, cut into tubes where the action changes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from actscope.core.boxes import Floats, as_box, clip, sizes
from actscope.core.results import Tube
from actscope.temporal.linking import best_path

MAX_TUBE_SECONDS = 600.0  # a longer action goes on in another tube, so that memory stays bounded
_FLOOR = 0.02  # on a probability, so that one wild key frame cannot force a change of label


@dataclass(frozen=True)
class Labelling:
    """`switch_cost` is the evidence that a change of label needs, in nats summed over key frames.

    Besides each tube, one is given for every other class that scores above `runners_up` on it.
    """

    media: str | None
    classes: tuple[str, ...]
    switch_cost: float
    lag: int | None  # key frames
    usual_seconds: tuple[float, ...]  # a shorter tube's score is cut in proportion
    runners_up: float = 1.0


@dataclass(frozen=True)
class Sighting:
    """A model's verdict on a person on a key frame."""

    frame: int
    size: tuple[int, int]
    scores: Floats  # (classes,)
    none: Floats  # (classes,): what each must beat to apply
    evidence: Floats  # (classes, 4), NaN where there is none
    weight: float = 1.0  # how much the person resembles those who were labelled
    correction: Floats = field(default_factory=lambda: np.zeros(4))  # to each edge, in the box's sides


@dataclass
class Timeline:
    """Labels come from a fixed-lag Viterbi pass over the sightings, with a cost for each change.

    Where a person does one thing at a time, one timeline has a state for each class and one for none.
    Otherwise each class has a timeline, which gives its tubes, and one more gives those without a label.
    """

    person: int
    first_frame: int
    about: int | Literal["all", "none"] = "all"
    rows: list[Floats] = field(default_factory=list)  # chunks of (frames, 6): box, start and end seconds
    settled: list[Sighting] = field(default_factory=list)  # all have `state`
    pending: list[Sighting] = field(default_factory=list)
    state: int = 0

    def extend(self, rows: Floats) -> None:
        if len(rows):
            self.rows.append(rows)

    def observe(self, sighting: Sighting, labelling: Labelling) -> list[Tube]:
        """Add a sighting on a frame that is already here. Returns the tubes that are now final."""
        self.pending.append(sighting)
        if labelling.lag is None or len(self.pending) <= labelling.lag:
            return []
        return self._settle(1, labelling)

    def present_class(self, labelling: Labelling) -> int | None:
        """The one that the latest sighting would have if nothing more came."""
        if not self.pending or self.about == "none":
            return None
        state = self._likeliest_states(labelling)[-1]
        if self.about == "all":
            return state if state < len(labelling.classes) else None
        return None if state else self.about

    def close(self, labelling: Labelling) -> list[Tube]:
        tubes = self._settle(len(self.pending), labelling)
        return tubes + self._cut(self.first_frame + sum(map(len, self.rows)), labelling)

    def _gains(self, sighting: Sighting) -> Floats:
        """By state. The last is "none"."""
        scores, none = sighting.scores, sighting.none
        if self.about != "all":
            column = [int((scores - none).argmax()) if self.about == "none" else self.about]
            scores, none = scores[column], none[column]
        return np.log(np.append(scores, none[0]) + _FLOOR)

    def _likeliest_states(self, labelling: Labelling) -> list[int]:
        """Of the pending sightings."""
        gains = [self._gains(sighting) for sighting in self.pending]
        change = -labelling.switch_cost * (1 - np.eye(len(gains[0])))
        entry = change[[self.state]] if self.settled else np.zeros((1, len(change)))
        return best_path([entry + gains[0], *(change + gain for gain in gains[1:])]).nodes[1:].tolist()

    def _settle(self, count: int, labelling: Labelling) -> list[Tube]:
        if not count:
            return []
        tubes = []
        for state in self._likeliest_states(labelling)[:count]:
            sighting = self.pending.pop(0)
            too_long = self.rows[-1][-1, 5] - self.rows[0][0, 4] > MAX_TUBE_SECONDS
            if self.settled and (state != self.state or too_long):
                tubes += self._cut(self._turning_point(sighting, state), labelling)
            self.state = state
            self.settled.append(sighting)
        return tubes

    def _turning_point(self, sighting: Sighting, state: int) -> int:
        """The first frame of the new state: where its lead over the old one would pass zero."""
        last = self.settled[-1]
        behind, ahead = (
            max(0.1, sign * float(np.diff(self._gains(each)[[self.state, state]])[0]))
            for sign, each in ((-1, last), (1, sighting))
        )
        return last.frame + 1 + int((sighting.frame - last.frame) * behind / (behind + ahead))

    def _cut(self, stop_frame: int, labelling: Labelling) -> list[Tube]:
        """Take the settled sightings and the frames before `stop_frame` off."""
        start_frame, sightings = self.first_frame, self.settled
        rows, rest = np.split(np.concatenate(self.rows), [stop_frame - start_frame])
        self.first_frame, self.rows, self.settled = stop_frame, [rest.copy()], []
        if self.about == "all":
            column = self.state if self.state < len(labelling.classes) else None
        elif bool(self.state) == (self.about == "none"):
            column = None if self.about == "none" else self.about
        else:
            return []
        piece = _Piece(self.person, start_frame, rows, sightings, labelling)
        others = np.flatnonzero(
            (piece.means > labelling.runners_up) & (self.about in ("all", "none"))
        ).tolist()
        return [piece.tube(column), *(piece.tube(other) for other in others if other != column)]


class _Piece:
    def __init__(
        self, person: int, start_frame: int, rows: Floats, sightings: list[Sighting], labelling: Labelling
    ) -> None:
        self._person, self._start_frame, self._sightings, self._labelling = (
            person,
            start_frame,
            sightings,
            labelling,
        )
        self._seconds = float(rows[0, 4]), float(rows[-1, 5])
        whole = np.minimum(1, np.ptp(self._seconds) / np.array(labelling.usual_seconds))
        weight = np.mean([each.weight for each in sightings]) * whole
        self._scores = weight * np.stack([each.scores for each in sightings])
        self.means = self._scores.mean(axis=0)
        self._frames = start_frame + np.arange(len(rows)), [each.frame for each in sightings]
        edges = np.array([each.correction for each in sightings]).T
        corrections = np.column_stack([np.interp(*self._frames, edge) for edge in edges])
        self._boxes = clip(rows[:, :4] + corrections * np.tile(sizes(rows[:, :4]), 2), *sightings[0].size)

    def tube(self, column: int | None) -> Tube:
        classes, shown = self._labelling.classes, int(self.means.argmax()) if column is None else column
        clearest = self._sightings[self._scores[:, shown].argmax()]
        has_evidence = column is not None and not np.isnan(clearest.evidence[shown]).any()
        return Tube(
            media=self._labelling.media,
            person=self._person,
            label=None if column is None else classes[column],
            score=float(self.means[shown]),
            scores=dict(zip(classes, self.means.tolist(), strict=True)),
            start_frame=self._start_frame,
            start_seconds=self._seconds[0],
            end_seconds=self._seconds[1],
            boxes=self._boxes,
            frame_scores=np.interp(*self._frames, self._scores[:, shown]),
            evidence=as_box(clearest.evidence[shown]) if has_evidence else None,
            evidence_frame=clearest.frame if has_evidence else None,
        )
