"""A person as the classifier sees them: their own crop, one for each part, and the whole photo."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from actscope.core.boxes import Floats, clip
from actscope.core.settings import Settings
from actscope.core.snapshot import Arrays
from actscope.learning.poselets import PARTS
from actscope.media.picture import Picture
from actscope.methods.parts.detectors import PartDetector
from actscope.perception.backbone import Backbone
from actscope.perception.cache import digest
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.crops import crop_vectors
from actscope.perception.detector import Detections, Detector
from actscope.perception.feature_cache import FeatureCache
from actscope.perception.photos import Request
from actscope.perception.runtime import Runtime

THIRDS = ("top", "middle", "bottom")
_RECIPE = 1  # raise this when the same settings come to give other features
_PERSON_SIDE, _PART_SIDE = 6 / 7, 5 / 7  # of the trained grid's, unless crops are warped


@dataclass(frozen=True, eq=False)
class Bodies:
    boxes: Floats  # (N, 4)
    parts: Floats  # (N, parts, 4), NaN where absent
    things: Floats  # (K,): the detector's best score for each class, if rescoring needs it


@dataclass(frozen=True, eq=False)
class Streams(Bodies):
    vectors: Floats  # (N, streams, D): the person, the parts, and then the whole photo if it counts


@dataclass(frozen=True, eq=False)
class BodyDescriber:
    """A request's `content`, where it has one, is the key under which each step is cached."""

    settings: Settings
    backbone: Backbone
    detector_weights: Checkpoint
    part_detector: PartDetector | None
    runtime: Runtime

    @property
    def part_names(self) -> tuple[str, ...]:
        return PARTS if self.part_detector else () if self.settings.parts == "none" else THIRDS

    @cached_property
    def finding_key(self) -> str:
        parts = self.part_detector
        poselets = parts and (
            parts.backbone.key,
            parts.settings,
            *(each.tobytes() for each in vars(parts.poselets).values()),
        )
        options = self.part_names, self.settings.neighbours, self.settings.rescore
        return digest(_RECIPE, self.detector_weights.fingerprint, self.runtime, poselets, options)

    def sides(self) -> tuple[int, int]:
        """Of a person's crop and a part's, in patches."""
        shares = (1, 1) if self.settings.warp else (_PERSON_SIDE, _PART_SIDE)
        return round(shares[0] * self.backbone.trained_side), round(shares[1] * self.backbone.trained_side)

    def bodies(self, request: Request, picture: Picture) -> Bodies:
        def find() -> Arrays:
            looks = request.needs_people or self.settings.rescore
            found = self._detector([picture])[0] if looks else Detections.nothing()
            boxes = request.people(picture, found)
            things = found.thing_scores.max(axis=0, initial=0) if self.settings.rescore else np.empty(0)
            return vars(Bodies(boxes, self._parts(picture, boxes), things))

        boxes = None if request.boxes is None else request.boxes.tolist()
        return Bodies(
            **self._kept(request, (self.finding_key, boxes, request.snap, request.whole_if_nobody), find)
        )

    def __call__(self, request: Request, picture: Picture) -> Streams:
        found, (person_side, part_side) = self.bodies(request, picture), self.sides()
        if not (count := len(found.boxes)):
            return Streams(**vars(found), vectors=np.empty((0, 0, 0), np.float16))

        def crops(boxes: Floats, side: int) -> Floats:
            def run() -> Arrays:
                vectors = crop_vectors(
                    self.backbone, picture, boxes.reshape(-1, 4), side, warp=self.settings.warp
                )
                return {"vectors": vectors.astype(np.float16).reshape(*boxes.shape[:2], -1)}

            return self._kept(
                request, (_RECIPE, self.backbone.key, self.settings.warp, side, boxes.tolist()), run
            )["vectors"]

        streams = [crops(found.boxes[:, None], person_side)]
        if self.part_names:
            streams.append(crops(found.parts, part_side))
        if self.settings.scene:
            streams.append(crops(picture.whole[None, None], self.backbone.trained_side).repeat(count, axis=0))
        return Streams(**vars(found), vectors=np.concatenate(streams, axis=1))

    @cached_property
    def _detector(self) -> Detector:
        return Detector(self.detector_weights, self.runtime, shares_cores=True)

    @cached_property
    def _cache(self) -> FeatureCache:
        return FeatureCache()

    def _kept(self, request: Request, recipe: object, compute: Callable[[], Arrays]) -> Arrays:
        if not request.content:
            return compute()
        if (arrays := self._cache.get(key := digest(request.content, recipe))) is None:
            self._cache.put(key, arrays := compute())
        return arrays

    def _parts(self, picture: Picture, people: Floats) -> Floats:
        if self.part_detector:
            boxes, scores = self.part_detector.assign(picture, people, self.settings.neighbours)
            return np.where(
                (scores >= self.part_detector.poselets.floors)[..., None], clip(boxes, *picture.size), np.nan
            )
        thirds = np.repeat(people[:, None], len(self.part_names), axis=1).astype(float)
        edges = np.linspace(people[:, 1], people[:, 3], len(self.part_names) + 1, axis=1)
        thirds[..., 1], thirds[..., 3] = edges[:, :-1], edges[:, 1:]
        return thirds
