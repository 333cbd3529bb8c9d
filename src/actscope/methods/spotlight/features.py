"""What a frozen backbone and detector say of a photo's boxes, and of what lies around them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from actscope.core.boxes import Floats, nms
from actscope.core.errors import MediaError
from actscope.core.settings import Settings
from actscope.media.picture import Picture
from actscope.perception.backbone import Backbone, View
from actscope.perception.cache import digest
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.crops import crop_vectors
from actscope.perception.detector import Detector
from actscope.perception.photos import Request, each_photo, through_cache
from actscope.perception.proposals import selective_search
from actscope.perception.runtime import Runtime

_RECIPE = 1  # raise this when the same settings come to give other features
_GRID, _DETECTED_TOKENS = 3, 10
_SAME_PROPOSAL = 0.9  # IoU
_SMALLEST_SHARE = 1e-3  # of a patch, so that a sliver still attends to where it is


@dataclass(frozen=True, eq=False)
class Proposed:
    size: Floats  # (2,)
    given: Floats  # (G, 4)
    proposals: Floats  # (P, 4)
    detections: Floats  # (Q, 4), surest first
    detection_scores: Floats  # (Q, the detector's classes)

    @property
    def boxes(self) -> Floats:
        return np.vstack([self.given, self.proposals])


@dataclass(frozen=True, eq=False)
class BoxFeatures(Proposed):
    """Tokens are what the spotlight falls on: the whole photo, a grid over it, and the surest detections."""

    regions: Floats  # (G + P, D)
    tokens: Floats  # (T, D)
    token_boxes: Floats  # (T, 4)


@dataclass(frozen=True)
class Proposer:
    settings: Settings
    detector_weights: Checkpoint | None
    runtime: Runtime

    @cached_property
    def detector(self) -> Detector:
        assert self.detector_weights
        return Detector(self.detector_weights, self.runtime, actor=None, shares_cores=True)

    @cached_property
    def key(self) -> str:
        weights = self.detector_weights and self.detector_weights.fingerprint
        return digest(_RECIPE, weights, self.runtime, self.settings.proposals, self.settings.max_proposals)

    def __call__(self, request: Request, picture: Picture) -> Proposed:
        boxes, scores = (
            self.detector.everything(picture) if self.detector_weights else (np.empty((0, 4)),) * 2
        )
        surest = nms(boxes, scores.max(axis=1), _SAME_PROPOSAL)
        proposals, most = boxes[surest], self.settings.max_proposals
        if self.settings.proposals == "selective-search":  # these are not ranked
            proposals = np.random.default_rng(0).permutation(selective_search(picture))
        given = np.empty((0, 4)) if request.boxes is None else request.boxes
        return Proposed(
            np.array(picture.size, float),
            given,
            proposals[:most],
            boxes[surest],
            scores[surest].astype(np.float16),
        )


@dataclass(frozen=True)
class BoxDescriber:
    proposer: Proposer
    backbone: Backbone

    @cached_property
    def key(self) -> str:
        settings = self.proposer.settings
        return digest(self.proposer.key, self.backbone.key, settings.image_side, settings.warp)

    def each(self, requests: Iterable[Request | MediaError]) -> Iterator[BoxFeatures | MediaError]:
        return each_photo(self._describe, requests)

    def cached(self, requests: Sequence[Request]) -> Iterator[tuple[int, BoxFeatures | MediaError]]:
        """With each request's place, in any order."""
        found = through_cache(
            self.key, requests, lambda missing: each_photo(lambda *both: vars(self._describe(*both)), missing)
        )
        return (
            (place, each if isinstance(each, MediaError) else BoxFeatures(**each)) for place, each in found
        )

    def _describe(self, request: Request, picture: Picture) -> BoxFeatures:
        settings, backbone, found = self.proposer.settings, self.backbone, self.proposer(request, picture)
        view = View.at_side(picture, settings.image_side, backbone.patch)
        grid = View(picture, picture.whole, _GRID, _GRID).patch_boxes() * np.tile(picture.size, 2)
        distinct = nms(found.detections, found.detection_scores.max(axis=1), 0.5)[:_DETECTED_TOKENS]
        token_boxes = np.vstack([picture.whole, grid, found.detections[distinct]])
        pooled = token_boxes if settings.warp else np.vstack([token_boxes, found.boxes])
        located = backbone.locate(view, pooled, picture.whole, np.empty((0, 4)))
        if backbone.kind == "image":
            located /= located.max(axis=1, keepdims=True).clip(_SMALLEST_SHARE)
        [vectors] = backbone.network([[backbone.pixels(view), located]])
        tokens, regions = np.split(vectors.astype(np.float16), [len(token_boxes)])
        if settings.warp and len(found.boxes):
            regions = crop_vectors(backbone, picture, found.boxes, backbone.trained_side, warp=True).astype(
                np.float16
            )
        return BoxFeatures(**vars(found), regions=regions, tokens=tokens, token_boxes=token_boxes)
