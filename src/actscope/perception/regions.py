"""Where to look for each person: a window around them, and the regions that may serve as evidence."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import Floats, areas, centres, clip, from_centres, intersection, share_inside, sizes
from actscope.media.picture import Picture
from actscope.perception.detector import Detections

# Squares over and beside the body, for what the detector has no class for: offsets in steps.
_GRID = np.stack(np.meshgrid([-1, 0, 1], [-1.2, -0.4, 0.4, 1.2]), axis=-1).reshape(-1, 2)
_GRID_SIDE = 0.45  # of the person's longer side
_MAX_THINGS = 12
_MAX_THING_AREA = 4.0  # of the person's window: anything larger is scenery

MAX_REGIONS = len(_GRID) + _MAX_THINGS


@dataclass(frozen=True)
class Scene:
    picture: Picture
    people: Floats  # (N, 4): those to judge
    found: Detections


def window_around(person: Floats, picture: Picture) -> Floats:
    """Nearly square, so that it takes in what a standing person holds or rides."""
    size = sizes(person)
    return clip(from_centres(centres(person), np.maximum(1.3 * size, 1.1 * size.max())), *picture.size)


def context_regions(person: Floats, others: Floats, window: Floats, things: Floats) -> Floats:
    """(MAX_REGIONS, 4), padded with NaN: detected things and grid squares that are near this person.

    Regions that lie mostly on somebody else are left to that person.
    """
    width, height = sizes(person)
    side = _GRID_SIDE * max(width, height)
    steps = max(_GRID_SIDE * width, 0.6 * side), height / 3
    squares = from_centres(centres(person) + _GRID * steps, np.full(_GRID.shape, side))
    squares = squares.clip(np.tile(window[:2], 2), np.tile(window[2:], 2))
    squares = squares[areas(squares) > side**2 / 4]

    in_view = intersection(things, window) >= 0.5 * np.minimum(areas(things), areas(window))
    things = things[in_view & (areas(things) < _MAX_THING_AREA * areas(window))][:_MAX_THINGS]

    regions = np.concatenate([things, squares])
    on_others = share_inside(regions, others).max(axis=1, initial=0)
    regions = regions[(on_others < 0.5) | (share_inside(regions, person[None])[:, 0] >= on_others - 0.01)]
    return np.concatenate([regions, np.full((MAX_REGIONS - len(regions), 4), np.nan)])
