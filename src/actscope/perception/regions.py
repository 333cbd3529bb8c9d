"""Where to look for each person: a window around them, and the regions that may serve as evidence."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import (
    Floats,
    areas,
    centres,
    clip,
    from_centres,
    intersection,
    iou,
    share_inside,
    sizes,
)
from actscope.core.settings import Settings
from actscope.learning.context import within_bounds
from actscope.media.picture import Picture
from actscope.perception.detector import Detections

# Squares over and beside the body, for what the detector has no class for: offsets in steps.
_BODY_GRID = np.stack(np.meshgrid([-1, 0, 1], [-1.2, -0.4, 0.4, 1.2]), axis=-1).reshape(-1, 2)
_BODY_SIDE = 0.45  # of the person's longer side
_DENSE_GRID = {0.3: 5, 0.5: 3, 0.75: 2}  # a share of the window's sides, and how many fit along each
_MAX_THINGS = 12
_MAX_THING_AREA = 2.5  # of the person's window: anything larger is scenery
_REACH = 0.15  # of the person's mean side
_TOUCH_BONUS, _DISTANCE_COST = 0.375, 0.75  # against a thing's confidence; chosen on V-COCO

USUAL_REGIONS = len(_BODY_GRID) + _MAX_THINGS


@dataclass(frozen=True)
class Scene:
    picture: Picture
    people: Floats  # (N, 4): those to judge
    found: Detections

    def others(self, person: Floats) -> Floats:
        everybody = np.vstack([self.people, self.found.people[: self.found.count_above()]])
        return everybody[iou(everybody, person) < 0.5]


@dataclass(frozen=True)
class Candidates:
    """One person's secondary regions."""

    boxes: Floats  # (R, 4)
    priors: Floats  # (R,), at most 0
    thing_scores: Floats  # (R, the detector's classes); zero for a region that it did not propose

    @classmethod
    def plain(cls, boxes: Floats) -> Candidates:
        return cls(boxes, np.zeros(len(boxes)), np.zeros((len(boxes), 0)))

    def take(self, chosen: np.typing.ArrayLike) -> Candidates:
        rows = np.asarray(chosen)
        return Candidates(self.boxes[rows], self.priors[rows], self.thing_scores[rows])


def window_around(person: Floats, picture: Picture) -> Floats:
    """Nearly square, so that it takes in what a standing person holds or rides."""
    size = sizes(person)
    return clip(from_centres(centres(person), np.maximum(1.3 * size, 1.1 * size.max())), *picture.size)


def candidates(scene: Scene, person: Floats, settings: Settings) -> Candidates:
    window, things = window_around(person, scene.picture), scene.found.things
    if settings.proposals == "grid":
        return Candidates.plain(_dense_grid(window))
    if settings.proposals == "detector":
        return _things_and_squares(scene, person, window)
    seen = bool(settings.image_side) | _in_view(things, window)
    return Candidates.plain(things[seen & within_bounds(things, person, settings.bounds)])


def _things_and_squares(scene: Scene, person: Floats, window: Floats) -> Candidates:
    """Regions that lie mostly on somebody else are left to that person."""
    things, squares = scene.found.things, _body_squares(person, window)
    near = _in_view(things, window) | (_distances(things, person) < _REACH)
    chosen = np.flatnonzero(near & (areas(things) < _MAX_THING_AREA * areas(window)))[:_MAX_THINGS]
    boxes = np.vstack([things[chosen], squares])
    scores = np.pad(scene.found.thing_scores[chosen], ((0, len(squares)), (0, 0)))

    touching = intersection(boxes, person) / np.minimum(areas(boxes), areas(person))
    priors = scores.max(axis=1) + _TOUCH_BONUS * touching * scores.any(axis=1)
    priors -= _DISTANCE_COST * _distances(boxes, person)
    on_others = share_inside(boxes, scene.others(person)).max(axis=1, initial=0)
    own = (on_others < 0.5) | (share_inside(boxes, person[None])[:, 0] >= on_others - 0.01)
    return Candidates(boxes, priors - priors[own].max(initial=0), scores).take(own)


def _body_squares(person: Floats, window: Floats) -> Floats:
    width, height = sizes(person)
    side = _BODY_SIDE * max(width, height)
    steps = max(_BODY_SIDE * width, 0.6 * side), height / 3
    squares = from_centres(centres(person) + _BODY_GRID * steps, np.full(_BODY_GRID.shape, side))
    squares = squares.clip(np.tile(window[:2], 2), np.tile(window[2:], 2))
    return squares[areas(squares) > side**2 / 4]


def _dense_grid(window: Floats) -> Floats:
    cells = [
        (x, y, x + share, y + share)
        for share, count in _DENSE_GRID.items()
        for x in np.linspace(0, 1 - share, count)
        for y in np.linspace(0, 1 - share, count)
    ]
    return np.tile(window[:2], 2) + np.array(cells) * np.tile(sizes(window), 2)


def _in_view(boxes: Floats, window: Floats) -> np.typing.NDArray[np.bool_]:
    return intersection(boxes, window) >= 0.5 * np.minimum(areas(boxes), areas(window))


def _distances(boxes: Floats, person: Floats) -> Floats:
    """From edge to edge, in the person's mean side."""
    gaps = np.maximum(boxes[:, :2] - person[2:], person[:2] - boxes[:, 2:]).clip(0)
    return np.linalg.norm(gaps, axis=1) / np.sqrt(areas(person))
