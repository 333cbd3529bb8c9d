"""R*CNN's choice of secondary regions: which may compete, and which win for each class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Floats, Indices, iou
from actscope.core.settings import Settings


@dataclass(frozen=True)
class PeopleFeatures:
    boxes: Floats  # (N, 4)
    person: Floats  # (N, D)
    scene: Floats  # (N, D)
    context: Floats  # (N, R, D)
    regions: Floats  # (N, R, 4), NaN where a person has fewer than R
    priors: Floats  # (N, R), at most 0: how likely each region is to matter, whatever the class

    @classmethod
    def plain(cls, boxes: Floats, person: Floats | None = None) -> PeopleFeatures:
        """With no scene and no regions."""
        person = np.zeros((len(boxes), 1), np.float32) if person is None else person
        nothing, no_region = np.zeros_like(person), np.full((len(boxes), 1, 4), np.nan, np.float32)
        return cls(boxes, person, nothing, nothing[:, None], no_region, np.zeros((len(boxes), 1), np.float32))

    def row(self, place: int) -> PeopleFeatures:
        return PeopleFeatures(*(values[place : place + 1].copy() for values in vars(self).values()))

    def halved(self) -> PeopleFeatures:
        """With vectors in half precision, as they are cached."""
        return replace(
            self, **{name: getattr(self, name).astype(np.float16) for name in ("person", "scene", "context")}
        )

    @classmethod
    def join(cls, parts: Sequence[PeopleFeatures]) -> PeopleFeatures:
        most = max(part.regions.shape[1] for part in parts)

        def widened(part: PeopleFeatures, name: str) -> Floats:
            values = getattr(part, name)
            if name not in ("context", "regions", "priors") or values.shape[1] == most:
                return values
            padding = [(0, 0), (0, most - values.shape[1]), (0, 0)][: values.ndim]
            return np.pad(values, padding, constant_values=np.nan if name == "regions" else 0)

        return cls(*(np.concatenate([widened(part, field.name) for part in parts]) for field in fields(cls)))


def within_bounds(regions: Floats, box: Floats, bounds: tuple[float, float]) -> NDArray[np.bool_]:
    overlap = iou(regions, box)
    return (overlap >= bounds[0]) & (overlap <= bounds[1])


def eligible_regions(boxes: Floats, regions: Floats, settings: Settings) -> NDArray[np.bool_]:
    """(N, R): the paper's R(r), or what its baselines leave of it."""
    eligible = within_bounds(regions, boxes[:, None], settings.bounds) & (settings.context != "none")
    if settings.context == "random":
        for box, row in zip(boxes, eligible, strict=True):
            # Seeded by the box, so that a person's answer does not depend on who else is scored.
            random = np.random.default_rng([settings.seed, *np.abs(box).round().astype(int).tolist()])
            row[random.permutation(np.flatnonzero(row))[1:]] = False
    return eligible


def choose_regions(scores: Floats, regions: Floats, settings: Settings) -> tuple[Indices, Floats]:
    """From (C, N, R) scores, -inf where not eligible: the (secondary_regions, C, N) winners, and their sum.

    Each further winner must also be within bounds of those before it. Where none is left it is -1.
    """
    winners, total = [], np.zeros(scores.shape[:2], scores.dtype)
    for left in reversed(range(settings.secondary_regions)):
        best = scores.argmax(axis=2)[..., None]
        value = np.take_along_axis(scores, best, axis=2)[..., 0]
        winners.append(np.where(np.isfinite(value), best[..., 0], -1))
        total += np.where(np.isfinite(value), value, 0)
        if left:
            fits = within_bounds(regions, regions[np.arange(len(regions))[:, None], best], settings.bounds)
            scores = np.where(fits & (np.arange(scores.shape[2]) != best), scores, -np.inf)
    return np.stack(winners), total
