"""R*CNN's score: a term for the person, plus the best of the regions around them for each class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import Floats


@dataclass(frozen=True)
class PeopleFeatures:
    person: Floats  # (N, D)
    scene: Floats  # (N, D)
    context: Floats  # (N, R, D)
    regions: Floats  # (N, R, 4), NaN where a person has fewer than R


@dataclass(frozen=True)
class Verdicts:
    probabilities: Floats  # (N, classes + 1); the last is "none of these"
    evidence: Floats  # (N, classes, 4), NaN for a person without regions


@dataclass(frozen=True)
class ContextHead:
    """Weights are (classes + 1, D), with "none of these" last."""

    classes: tuple[str, ...]
    person_weights: Floats
    scene_weights: Floats
    context_weights: Floats
    bias: Floats

    def __call__(self, features: PeopleFeatures) -> Verdicts:
        is_region = ~np.isnan(features.regions[..., :1])
        by_region = np.where(is_region, features.context @ self.context_weights.T, -np.inf)
        best = by_region.argmax(axis=1)
        logits = (
            features.person @ self.person_weights.T
            + features.scene @ self.scene_weights.T
            + np.where(is_region.any(axis=1), by_region.max(axis=1), 0)
            + self.bias
        )
        odds = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
        evidence = np.take_along_axis(features.regions, best[:, :-1, None], axis=1)
        return Verdicts(odds / odds.sum(axis=1, keepdims=True), evidence)
