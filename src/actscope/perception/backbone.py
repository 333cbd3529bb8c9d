"""Vectors for many regions from one pass over a picture."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from actscope.core.boxes import Floats, Pixels, sizes
from actscope.learning.words import name_directions
from actscope.media.picture import Picture
from actscope.perception.cache import digest
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.runtime import Network, Runtime
from actscope.perception.text import phrase_weights

_MAX_STRETCH = 2.0  # of a grid's side against a square grid's
_MAX_ASPECT = 1000 / 600  # Fast R-CNN's limit on the longer side
_OTHERS_WEIGHT = 0.01  # the attention left to patches on other people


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

    @classmethod
    def at_side(cls, picture: Picture, shorter_side: int, patch: int) -> View:
        """The whole picture, with its shorter side at that many pixels unless the other gets too long."""
        shape = np.array(picture.pixels.shape[1::-1])
        scale = shorter_side * min(1 / shape.min(), _MAX_ASPECT / shape.max())
        columns, rows = (shape * scale / patch).round().clip(2).astype(int).tolist()
        return cls(picture, picture.whole, columns, rows)

    def patch_boxes(self) -> Floats:
        """Row by row, in fractions of the window."""
        corners = np.indices((self.rows, self.columns)).reshape(2, -1).T[:, ::-1]
        return (np.hstack([corners, corners + 1]) / np.tile([self.columns, self.rows], 2)).astype(np.float32)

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
    """SigLIP pools by attention, weighted patch by patch. Other models pool under a box."""

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime, *, shares_cores: bool = False) -> None:
        """`shares_cores` says that other work runs beside it."""
        self.checkpoint, self._runtime, self._shares_cores = checkpoint, runtime, shares_cores
        self.kind = "image" if checkpoint.reads_text else "regions"
        self.patch = checkpoint.patch_size
        vision = checkpoint.read_json("config.json").get("vision_config", {})
        self.trained_side = vision.get("image_size", 224) // self.patch  # in patches

    @cached_property
    def network(self) -> Network:
        """Takes `pixels` and what `locate` gives for R regions, and returns (R, D)."""
        return self._runtime.open(self.kind, self.checkpoint, shares_cores=self._shares_cores)

    @cached_property
    def key(self) -> str:
        """Changes when its vectors would."""
        return digest(self.checkpoint.fingerprint, self._runtime)

    def embed(self, phrases: Sequence[str]) -> Floats:
        return phrase_weights(phrases, self.checkpoint, self._runtime)

    def name_directions(self, classes: Sequence[str]) -> Floats | None:
        return name_directions(classes, self.embed) if self.checkpoint.reads_text else None

    def pool_patches(self, views: Sequence[View], masks: Sequence[Floats]) -> list[Floats]:
        """For each view, (R, patches) masks to (R, D)."""
        if self.kind == "image":
            return self.network(
                [
                    [self.pixels(view), mask.astype(np.float32)]
                    for view, mask in zip(views, masks, strict=True)
                ]
            )
        tokens = self.network([[self.pixels(view), view.patch_boxes()] for view in views])
        return [
            mask @ each / mask.sum(axis=1, keepdims=True).clip(1e-9)
            for mask, each in zip(masks, tokens, strict=True)
        ]

    def maps(self, views: Sequence[View]) -> list[Floats]:
        """For each view, (rows, columns, D) on the network's own grid."""
        if self.kind != "image":
            return self._mapper([[self.pixels(view)] for view in views])
        tokens = self.pool_patches(views, [np.eye(view.rows * view.columns) for view in views])
        return [each.reshape(view.rows, view.columns, -1) for view, each in zip(views, tokens, strict=True)]

    @cached_property
    def _mapper(self) -> Network:
        return self._runtime.open("map", self.checkpoint)

    def pixels(self, view: View) -> Pixels:
        return view.picture.crop(view.window, view.columns * self.patch, view.rows * self.patch)

    def locate(self, view: View, boxes: Floats, person: Floats, others: Floats) -> Floats:
        """Attention shuts `others` out, so that their actions are not credited to `person`."""
        if self.kind == "regions":
            fractions = (boxes - np.tile(view.window[:2], 2)) / np.tile(sizes(view.window), 2)
            return fractions.clip(0, 1).astype(np.float32)
        theirs = view.coverage(others).max(axis=0, initial=0) - view.coverage(person[None])[0]
        return view.coverage(boxes) * _OTHERS_WEIGHT ** theirs.clip(0)
