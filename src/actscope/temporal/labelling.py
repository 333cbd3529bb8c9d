"""From the stretches of followed people to tubes: where the model's head comes in."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from actscope.core.boxes import Box, as_box
from actscope.core.results import Tube
from actscope.temporal.timeline import Labelling, Sighting, Timeline
from actscope.temporal.tracking import Stretch
from actscope.temporal.windows import Window, Windows

_LAG_SECONDS = 3.0
_MIN_STEP_SECONDS = 1 / 30


@dataclass(frozen=True)
class Manner:
    """How a model's verdicts become tubes. `switch_cost` is in nats times seconds."""

    classes: tuple[str, ...]
    exclusive: bool = True
    reach_seconds: float = 0.0
    switch_cost: float = 3.0
    usual_seconds: tuple[float, ...] = (0.5,)  # for all classes or for each


class Judge(Protocol):
    @property
    def manner(self) -> Manner: ...

    def __call__(self, window: Window) -> Sighting: ...


class Doing(NamedTuple):
    person: int
    label: str
    score: float
    box: Box


@dataclass
class Labeller:
    labelling: Labelling
    in_view: dict[int, tuple[Windows, list[Timeline]]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        manner: Manner,
        media: str | None,
        key_seconds: float,
        *,
        waits: bool = False,
        runners_up: float = 1.0,
    ) -> Labeller:
        """One that `waits` settles nothing until the person leaves."""
        step = max(key_seconds, _MIN_STEP_SECONDS)
        lag = None if waits else math.ceil(_LAG_SECONDS / step)
        return cls(
            Labelling(media, manner.classes, manner.switch_cost / step, lag, manner.usual_seconds, runners_up)
        )

    def doings(self) -> list[Doing]:
        return [
            Doing(
                person,
                self.labelling.classes[column],
                float(each.pending[-1].scores[column]),
                as_box(each.rows[-1][-1, :4]),
            )
            for person, (_, timelines) in self.in_view.items()
            for each in timelines
            if (column := each.present_class(self.labelling)) is not None
        ]

    def take(self, stretch: Stretch, judge: Judge) -> list[Tube]:
        if stretch.person not in self.in_view:
            manner = judge.manner
            topics: list[int | Literal["all", "none"]] = (
                ["all"] if manner.exclusive else [*range(len(manner.classes)), "none"]
            )
            timelines = [Timeline(stretch.person, stretch.first_frame, about) for about in topics]
            self.in_view[stretch.person] = Windows(manner.reach_seconds), timelines
        windows, timelines = self.in_view[stretch.person]
        sightings, tubes = [judge(window) for window in windows.add(stretch.glimpse)], []
        for timeline in timelines:
            timeline.extend(stretch.rows)
            for sighting in sightings:
                tubes += timeline.observe(sighting, self.labelling)
            if stretch.glimpse is None:
                tubes += timeline.close(self.labelling)
        if stretch.glimpse is None:
            del self.in_view[stretch.person]
        return tubes
