"""A backbone pass for each box."""

from __future__ import annotations

import numpy as np

from actscope.core.boxes import Floats, centres, clip, from_centres, sizes
from actscope.media.picture import Picture
from actscope.perception.backbone import Backbone, View
from actscope.perception.runtime import Inputs

_CONTEXT = 227 / 195  # a box with R-CNN's 16 pixels around it


def crop_passes(
    backbone: Backbone, picture: Picture, boxes: Floats, side: int, *, warp: bool
) -> list[Inputs]:
    """About `side` squared patches each. A box of NaN gives the mean image.

    With `warp` they are square, and the mean outside the picture. Otherwise they keep their shape.
    """
    mean, passes = [round(255 * value) for value in backbone.checkpoint.normalisation[0]], list[Inputs]()
    for window in from_centres(centres(boxes), _CONTEXT * sizes(boxes)):
        view = View(picture, window, side, side)
        if np.isnan(window).any():
            pixels = np.full((side * backbone.patch, side * backbone.patch, 3), mean, np.uint8)
        elif warp:
            pixels = picture.warped(window, side * backbone.patch, mean)
        else:
            view = View.unstretched(picture, clip(window, *picture.size), side)
            pixels = backbone.pixels(view)
        whole = (
            np.ones((1, view.rows * view.columns)) if backbone.kind == "image" else np.array([[0, 0, 1, 1]])
        )
        passes.append([pixels, whole.astype(np.float32)])
    return passes


def crop_vectors(backbone: Backbone, picture: Picture, boxes: Floats, side: int, *, warp: bool) -> Floats:
    """(N, D), for at least one box."""
    return np.concatenate(backbone.network(crop_passes(backbone, picture, boxes, side, warp=warp)))
