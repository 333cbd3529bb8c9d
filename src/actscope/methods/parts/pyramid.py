"""Feature pyramids, and the square windows that slide over them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from actscope.core.boxes import Floats, Indices, sizes
from actscope.core.settings import Settings
from actscope.media.picture import Picture
from actscope.perception.backbone import Backbone, View
from actscope.perception.regions import window_around

_IMAGE_LEVELS = math.sqrt(0.5) ** np.arange(7)
_PART_SIDES = 1.1 * 2 ** (-np.arange(11) / 3)  # against the longer side of a person's window


@dataclass(frozen=True, eq=False)
class Map:
    window: Floats
    features: Floats  # (rows, columns, D)


def feature_maps(backbone: Backbone, picture: Picture, people: Floats, settings: Settings) -> list[Map]:
    """As published, the whole picture at seven sizes. By default, one map around each person."""
    if settings.pyramid == "people":
        views = [
            View.unstretched(picture, window_around(each, picture), backbone.trained_side) for each in people
        ]
    else:
        shape = np.divide(picture.size, max(picture.size)) * settings.image_side / backbone.patch
        grids = (shape * _IMAGE_LEVELS[:, None]).round().clip(2).astype(int).tolist()
        views = [View(picture, picture.whole, *grid) for grid in grids]
    return [
        Map(view.window, each.astype(np.float16))
        for view, each in zip(views, backbone.maps(views), strict=True)
    ]


class Pyramid:
    """Windows of `side` cells, on levels that are padded so that a part may be cut by the edge.

    A person's one map is resampled to give its levels, each with two more channels that tell its scale.
    """

    def __init__(self, maps: list[Map], side: int, *, resampled: bool) -> None:
        self._side, margin = side, side // 3
        self._levels, boxes = list[Floats](), [np.empty((0, 4))]
        for level in (each for one in maps for each in (_resampled(one, side) if resampled else [one])):
            grid = np.array(level.features.shape[1::-1])
            after = np.maximum(margin, side - grid - margin)
            self._levels.append(np.pad(level.features, ((margin, after[1]), (margin, after[0]), (0, 0))))
            corners = (
                np.indices([count - side + 1 for count in self._levels[-1].shape[:2]])
                .reshape(2, -1)
                .T[:, ::-1]
                - margin
            )
            boxes.append(
                np.tile(level.window[:2], 2)
                + np.hstack([corners, corners + side]) * np.tile(sizes(level.window) / grid, 2)
            )
        self.boxes, self._firsts = np.concatenate(boxes), np.cumsum([len(each) for each in boxes])

    def vectors(self, windows: Indices) -> Floats:
        """(N, side * side * channels), row by row."""
        found = np.empty((len(windows), self._side**2 * self._levels[0].shape[2]), np.float32)
        for vector, window, level in zip(
            found, windows, np.searchsorted(self._firsts, windows, "right") - 1, strict=True
        ):
            row, column = divmod(window - self._firsts[level], self._levels[level].shape[1] - self._side + 1)
            vector[:] = self._levels[level][row : row + self._side, column : column + self._side].ravel()
        return found

    def scores(self, templates: Floats) -> Floats:
        """(windows, T) products with (T, side * side * channels) templates, a row of cells at a time."""
        side, found = self._side, [np.empty((0, len(templates)), np.float32)]
        by_row = (
            templates.reshape(len(templates), side, -1).transpose(2, 1, 0).reshape(-1, side * len(templates))
        )
        for level in self._levels:
            runs = sliding_window_view(level, side, axis=1).swapaxes(2, 3)
            products = (runs.reshape(-1, len(by_row)) @ by_row).reshape(*runs.shape[:2], side, -1)
            rows = len(level) - side + 1
            found.append(
                np.sum([products[at : at + rows, :, at] for at in range(side)], axis=0).reshape(
                    -1, len(templates)
                )
            )
        return np.concatenate(found)


def _resampled(one: Map, side: int) -> Iterator[Map]:
    extent = sizes(one.window)
    for share in _PART_SIDES:
        columns, rows = (side * extent / (share * extent.max())).round().clip(1).astype(int).tolist()
        scale = math.log2(share / np.median(_PART_SIDES))
        features = np.asarray(cv2.resize(one.features, (columns, rows)), np.float32)
        told = np.broadcast_to(np.array([scale, scale**2 - 1], np.float32), (rows, columns, 2))
        yield Map(one.window, np.dstack([features, told]))
