"""What a trained model reads from a window of glimpses."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from actscope.core.boxes import Floats, areas, sizes
from actscope.core.settings import Settings
from actscope.learning.context import PeopleFeatures
from actscope.perception.motion import MOTION_SIZE, mirrored
from actscope.temporal.windows import Window

REACH_SECONDS = 1.0
_NEAR_SECONDS = 0.5
_SIDEDNESS = 0.35  # the weight of what a mirror would change; most actions go either way
_AT_EDGE = 0.015  # of the picture's side

# Against the appearance's 1. Chosen on the training clips of J-HMDB's split 1 and of UCF101.
_WEIGHTS = {"change": 0.5, "motion": 1.0, "course": 0.7}


@dataclass(frozen=True)
class Cues:
    features: PeopleFeatures  # of one row
    extras: dict[str, Floats]
    of_box: Floats  # for correcting it
    of_prominence: Floats

    @classmethod
    def of(cls, window: Window, settings: Settings) -> Cues:
        near, centre = window.within(_NEAR_SECONDS), window.centre
        people, scenes = (
            np.concatenate([getattr(each.features, name) for each in near.glimpses], dtype=np.float32)
            for name in ("person", "scene")
        )
        extras, pieces = {}, _pieces(near)
        if settings.streams != "motion":
            extras["change"] = people[-1] - people[0]
        if settings.streams != "appearance":
            extras["motion"] = _motion(pieces)
            extras["course"] = np.concatenate([_course(near), _course(window), _placing(window)])
        look = people[near.place] / max(float(np.linalg.norm(people[near.place])), 1e-6)
        in_view = window.glimpses[-1].seconds - window.glimpses[0].seconds
        return cls(
            replace(
                centre.features, person=people.mean(0, keepdims=True), scene=scenes.mean(0, keepdims=True)
            ),
            {name: values.astype(np.float32) for name, values in extras.items()},
            np.concatenate([_placing(window), look], dtype=np.float32),
            np.log(
                [
                    *sizes(centre.box) / centre.size[1],
                    1.001 - centre.confidence,
                    0.5 + in_view,
                    0.02 + pieces.mean(),
                ]
            ),
        )

    @property
    def joined_extras(self) -> Floats:
        return np.concatenate(list(self.extras.values()))[None]


def extra_blocks(cues: list[Cues]) -> list[tuple[Floats, float]]:
    """Each kind of extra as (N, E), with its weight, in the order that they are joined."""
    return [(np.stack([each.extras[name] for each in cues]), _WEIGHTS[name]) for name in cues[0].extras]


def _pieces(window: Window) -> Floats:
    """The first glimpse's approach lies before the window, and counts only if there is nothing else."""
    pieces = np.concatenate(
        [each.motion for each in window.glimpses[1:] or window.glimpses], dtype=np.float32
    )
    return pieces if len(pieces) else np.zeros((1, MOTION_SIZE), np.float32)


def _motion(pieces: Floats) -> Floats:
    roots = np.sqrt(pieces)
    mean, spread = roots.mean(axis=0), roots.std(axis=0)
    return np.concatenate(
        [mean + mirrored(mean), spread + mirrored(spread), _SIDEDNESS * (mean - mirrored(mean))]
    )


def _course(window: Window) -> Floats:
    """How the box grows and moves from the window's start to its end."""
    first, last = window.glimpses[0].box, window.glimpses[-1].box
    growth = np.log(sizes(last) / sizes(first))
    left, top, right, bottom = (last - first) / np.sqrt(areas(window.centre.box))
    return np.tanh(3 * np.array([*growth, *np.abs(growth), top, bottom, abs(left + right) / 2]))


def _placing(window: Window) -> Floats:
    """The box's shape and height, and which edges of the picture cut it off."""
    box, size = window.centre.box, np.array(window.centre.size)
    width, height = sizes(box)
    gaps = np.concatenate([box[:2], size - box[2:]]) / np.tile(size, 2)
    return np.array([np.log(width / height), height / size[1], *0.5 * (gaps < _AT_EDGE)])
