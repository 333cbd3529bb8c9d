"""What tracking needs of each pair of frames. Pairs do not depend on each other, so they share the cores."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Floats, Pixels
from actscope.core.threads import map_ahead
from actscope.core.tracking_options import TrackingOptions
from actscope.perception.cores import worker_count
from actscope.perception.trajectories import farneback
from actscope.perception.trajectories.camera import steadied
from actscope.perception.trajectories.points import textured_cells

_FAST_LEVEL, _FAST_MIN_SIDE = 2, 80  # fast flow stops at half size, unless that is very small


@dataclass(frozen=True, eq=False)
class _Prepared:
    pixels: Pixels
    greys: list[Pixels]
    expansions: list[Floats]


@dataclass(frozen=True, eq=False)
class Step:
    """The earlier frame and the flow to the later. Lists go by level; a flow is (2, rows, columns)."""

    pixels: Pixels
    greys: list[Pixels]
    textured: list[NDArray[np.bool_]]
    flows: list[Floats]
    own_flows: list[Floats]  # less the camera's, if that is asked for


def level_sizes(width: int, height: int, options: TrackingOptions) -> list[tuple[int, int]]:
    """Each smaller by the root of 2, while a patch fits."""
    scales = (math.sqrt(2) ** level for level in range(options.scales))
    return [
        (round(width / scale), round(height / scale))
        for scale in scales
        if min(width, height) / scale >= options.patch - 1e-6
    ]


def steps_through(pictures: Iterable[Pixels], options: TrackingOptions) -> Generator[Step]:
    """From RGB pictures of one size."""
    workers = worker_count()
    prepared = map_ahead(partial(_prepare, options=options), pictures, workers=workers, ahead=workers)
    with closing(prepared):
        yield from map_ahead(
            lambda pair: _step(*pair, options), pairwise(prepared), workers=workers, ahead=2 * workers
        )


def _prepare(pixels: Pixels, options: TrackingOptions) -> _Prepared:
    greys: list[Pixels] = []
    for size in level_sizes(pixels.shape[1], pixels.shape[0], options):
        grey = cv2.resize(greys[-1], size) if greys else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        greys.append(np.asarray(grey, np.uint8))
    return _Prepared(pixels, greys, _expanded(greys[0], options) if greys else [])


def _expanded(grey: Pixels, options: TrackingOptions) -> list[Floats]:
    sizes = level_sizes(grey.shape[1], grey.shape[0], options)
    coarse = [level for level, size in enumerate(sizes[: _FAST_LEVEL + 1]) if min(size) >= _FAST_MIN_SIDE]
    return farneback.expansions(grey, sizes, max(coarse, default=0) if options.flow == "fast" else 0)


def _step(before: _Prepared, after: _Prepared, options: TrackingOptions) -> Step:
    sizes = [(grey.shape[1], grey.shape[0]) for grey in before.greys]
    own = flows = farneback.flows(before.expansions, after.expansions, sizes)
    if (
        sizes
        and options.stabilise
        and (steady := steadied(before.greys[0], after.greys[0], flows[0])) is not None
    ):
        own = farneback.flows(before.expansions, _expanded(steady, options), sizes)
    textured = [textured_cells(grey, options.stride) for grey in before.greys]
    return Step(before.pixels, before.greys, textured, flows, own)
