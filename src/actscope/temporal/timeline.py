"""One person's boxes and class scores through time, cut into tubes where the action changes."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from actscope.core.boxes import Floats, as_box
from actscope.core.results import Tube
from actscope.temporal.linking import best_path

MAX_TUBE_SECONDS = 600.0  # a longer action goes on in another tube, so that memory stays bounded
_FLOOR = 0.02  # on a probability, so that one wild key frame cannot force a change of label


@dataclass(frozen=True)
class Labelling:
    """`switch_cost` is the evidence that a change of label needs, in nats summed over key frames."""

    media: str | None
    classes: tuple[str, ...]
    switch_cost: float
    lag: int | None  # key frames


@dataclass(frozen=True)
class Sighting:
    """A person's scores on a key frame. The class after the named ones is "none of these"."""

    frame: int
    probabilities: Floats  # (classes + 1,)
    evidence: Floats  # (classes, 4), NaN where there is none


@dataclass
class Timeline:
    """Labels come from a fixed-lag Viterbi pass over the sightings, with a cost for each change."""

    person: int
    first_frame: int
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

    def close(self, labelling: Labelling) -> list[Tube]:
        tubes = self._settle(len(self.pending), labelling)
        return [*tubes, self._cut(self.first_frame + sum(map(len, self.rows)), labelling)]

    def _settle(self, count: int, labelling: Labelling) -> list[Tube]:
        if not count:
            return []
        states = len(labelling.classes) + 1
        change = -labelling.switch_cost * (1 - np.eye(states))
        gains = [np.log(sighting.probabilities + _FLOOR) for sighting in self.pending]
        entry = change[[self.state]] if self.settled else np.zeros((1, states))
        path = best_path([entry + gains[0], *(change + gain for gain in gains[1:])])
        tubes = []
        for state in path.nodes[1 : count + 1]:
            sighting = self.pending.pop(0)
            too_long = self.rows[-1][-1, 5] - self.rows[0][0, 4] > MAX_TUBE_SECONDS
            if self.settled and (state != self.state or too_long):
                tubes.append(self._cut((self.settled[-1].frame + sighting.frame) // 2 + 1, labelling))
            self.state = int(state)
            self.settled.append(sighting)
        return tubes

    def _cut(self, stop_frame: int, labelling: Labelling) -> Tube:
        """Take the settled sightings and the frames before `stop_frame` off as a tube."""
        start_frame, sightings = self.first_frame, self.settled
        rows, rest = np.split(np.concatenate(self.rows), [stop_frame - start_frame])
        self.first_frame, self.rows, self.settled = stop_frame, [rest.copy()], []

        probabilities = np.stack([sighting.probabilities[:-1] for sighting in sightings])
        means = probabilities.mean(axis=0)
        named = self.state < len(labelling.classes)
        shown = self.state if named else int(means.argmax())
        clearest = sightings[probabilities[:, shown].argmax()]
        has_evidence = named and not np.isnan(clearest.evidence[shown]).any()
        frames = [sighting.frame for sighting in sightings]
        return Tube(
            media=labelling.media,
            person=self.person,
            label=labelling.classes[shown] if named else None,
            score=float(means[shown]),
            scores=dict(zip(labelling.classes, means.tolist(), strict=True)),
            start_frame=start_frame,
            start_seconds=float(rows[0, 4]),
            end_seconds=float(rows[-1, 5]),
            boxes=rows[:, :4].copy(),
            frame_scores=np.interp(np.arange(start_frame, stop_frame), frames, probabilities[:, shown]),
            evidence=as_box(clearest.evidence[shown]) if has_evidence else None,
            evidence_frame=clearest.frame if has_evidence else None,
        )
