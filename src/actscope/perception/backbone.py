"""Text-aligned vectors for many regions from one pass over a picture."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import Floats, sizes
from actscope.core.errors import ModelError
from actscope.media.picture import Picture
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.runtime import Runtime

_MAX_STRETCH = 2.0  # of a grid's side against a square grid's


@dataclass(frozen=True)
class View:
    """The part of a picture that the backbone sees in one pass, as a grid of patches."""

    picture: Picture
    window: Floats
    columns: int
    rows: int

    @classmethod
    def unstretched(cls, picture: Picture, window: Floats, side: int) -> View:
        """About `side` squared patches, in the window's own shape."""
        width, height = sizes(window)
        stretch = np.clip(np.sqrt(width / height), 1 / _MAX_STRETCH, _MAX_STRETCH)
        return cls(picture, window, round(side * stretch), round(side / stretch))

    def coverage(self, boxes: Floats) -> Floats:
        """(N, patches): the share of each patch that each box covers."""

        def along(axis: int, count: int) -> Floats:
            edges = np.linspace(self.window[axis], self.window[axis + 2], count + 1)
            shared = np.minimum(boxes[:, axis + 2, None], edges[1:]) - np.maximum(
                boxes[:, axis, None], edges[:-1]
            )
            return shared.clip(0) / (edges[1] - edges[0])

        covered = along(1, self.rows)[:, :, None] * along(0, self.columns)[:, None]
        return covered.reshape(len(boxes), self.rows * self.columns).astype(np.float32)


class Backbone:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        config = checkpoint.read_json("config.json")
        if config.get("model_type") != "siglip":
            kind = config.get("model_type")
            raise ModelError(
                f"{checkpoint.folder}: a {kind!r} model, where a fixed-resolution SigLIP 2 is needed"
            )
        self._patch = checkpoint.patch_size
        self.trained_side = (
            config.get("vision_config", {}).get("image_size", 224) // self._patch
        )  # in patches
        self._network = runtime.open("image", checkpoint)

    def __call__(self, views: Sequence[tuple[View, Floats]]) -> list[Floats]:
        """For each view and its (R, patches) weights, the (R, D) unit vectors pooled under them."""
        return self._network(
            [
                [view.picture.crop(view.window, view.columns * self._patch, view.rows * self._patch), weights]
                for view, weights in views
            ]
        )
