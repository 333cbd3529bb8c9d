"""People's boxes that the user gives, in place of the detector's."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from actscope.core.boxes import Floats, clip, sizes
from actscope.core.dataset import Dataset
from actscope.core.errors import ActscopeError, MediaError
from actscope.formats.box_lookup import BoxLookup
from actscope.media.photo import photo_size
from actscope.perception.photos import Photo, picture_of

GivenBoxes: TypeAlias = str | os.PathLike[str] | Dataset | BoxLookup | ArrayLike


def box_source(boxes: GivenBoxes) -> Callable[[Photo], Floats]:
    """Labels give each photo its own boxes. An (N, 4) array gives every photo the same."""
    if isinstance(boxes, str | os.PathLike | Dataset | BoxLookup):
        lookup = boxes if isinstance(boxes, BoxLookup) else BoxLookup(boxes)

        def of_file(photo: Photo) -> Floats:
            if not isinstance(photo, Path):
                raise ActscopeError(
                    "Boxes from labels need photos by path. For a picture, give an (N, 4) array."
                )
            return lookup.boxes_of(photo)

        return of_file
    fixed = _as_boxes(boxes)

    def within(photo: Photo) -> Floats:
        size = photo_size(photo) if isinstance(photo, Path) else picture_of(photo).size
        clipped = clip(fixed, *size)
        if len(outside := np.flatnonzero((sizes(clipped) <= 0).any(axis=1))):
            cause = f"box {fixed[outside[0]].tolist()} lies outside the {size[0]}x{size[1]} picture"
            raise MediaError(photo, cause) if isinstance(photo, Path) else ActscopeError(f"The {cause}.")
        return clipped

    return within


def _as_boxes(given: Any) -> Floats:
    try:
        boxes = np.atleast_2d(np.array(given, float)) if np.size(given) else np.empty((0, 4))
    except (TypeError, ValueError):
        boxes = np.empty(0)
    if boxes.shape[1:] != (4,) or not np.isfinite(boxes).all() or (sizes(boxes) <= 0).any():
        raise ActscopeError("Boxes must be rows of [x1, y1, x2, y2] in pixels, with x2 > x1 and y2 > y1.")
    return boxes
