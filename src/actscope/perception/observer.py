"""A detector, a backbone and a head, working together on pictures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actscope.learning.heads import ContextHead, Verdicts
from actscope.media.picture import Picture
from actscope.perception.backbone import Backbone
from actscope.perception.detector import Detections, Detector
from actscope.perception.people import describe_people
from actscope.perception.regions import Scene


@dataclass(frozen=True)
class ContextObserver:
    detector: Detector
    backbone: Backbone
    head: ContextHead

    @property
    def classes(self) -> tuple[str, ...]:
        return self.head.classes

    def detect(self, pictures: Sequence[Picture], *, closely: bool = False) -> list[Detections]:
        return self.detector(pictures, closely=closely)

    def judge(self, scenes: Sequence[Scene]) -> list[Verdicts]:
        features = iter(describe_people(self.backbone, [scene for scene in scenes if len(scene.people)]))
        nobody = Verdicts(np.empty((0, len(self.classes) + 1)), np.empty((0, len(self.classes), 4)))
        return [self.head(next(features)) if len(scene.people) else nobody for scene in scenes]
