"""Labelled photos of objects, and what each proposal in them should be called."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import Floats, Indices, corrections, pairwise_iou, share_inside
from actscope.methods.spotlight.features import Proposed
from actscope.perception.photos import Request

SKIPPED = -1
_POSITIVE_IOU, _IN_CROWD = 0.5, 0.7
_FEW_PROPOSED = 0.6

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Example:
    request: Request  # with the true boxes
    labels: Indices
    ignored: Floats  # (M, 4): crowds and difficult objects


@dataclass(frozen=True, eq=False)
class Answers:
    """For the true boxes and then the proposals. The background is the class after the named ones."""

    labels: Indices
    truths: Indices  # the nearest
    overlaps: Floats  # with it
    corrections: Floats  # (N, 4), towards it

    @classmethod
    def of(cls, example: Example, found: Proposed, classes: int) -> Answers:
        boxes = found.boxes
        overlaps = np.pad(pairwise_iou(boxes, found.given), ((0, 0), (0, 1)), constant_values=1e-9)
        nearest, best = overlaps.argmax(axis=1), overlaps.max(axis=1)
        nearest[: len(found.given)] = np.arange(len(found.given))  # two truths may share a box
        skipped = (share_inside(boxes, example.ignored) > _IN_CROWD).any(axis=1)
        positive, labels = best > _POSITIVE_IOU, np.where(skipped, SKIPPED, classes)
        labels[positive] = example.labels[nearest[positive]]
        moves = np.zeros((len(boxes), 4), np.float32)
        moves[positive] = corrections(boxes[positive], found.given[nearest[positive]])
        return cls(labels, nearest, best, moves)


def warn_if_unproposed(found: Iterable[Proposed]) -> None:
    covered: Sequence[Floats] = [
        pairwise_iou(each.given, each.proposals).max(axis=1, initial=0) for each in found
    ]
    if (share := np.mean(np.concatenate(covered) > _POSITIVE_IOU)) < _FEW_PROPOSED:
        log.warning(
            "Only %.0f%% of the labelled objects have a proposal, and the rest cannot be detected. "
            "Try other --proposals, or more --max-proposals.",
            100 * share,
        )
