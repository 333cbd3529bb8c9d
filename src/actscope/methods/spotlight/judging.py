"""From a network's logits on boxes to objects: the class of each given box, or detections."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import Floats, as_box, clip, corrected, nms, pairwise_iou, share_inside, sizes
from actscope.core.results import Thing
from actscope.core.settings import Method, Settings
from actscope.learning.heads import decide
from actscope.methods.spotlight.features import BoxFeatures
from actscope.methods.spotlight.head import forward, head_inputs

MIN_SCORE, MAX_DETECTIONS = 0.05, 100


@dataclass(frozen=True, eq=False)
class Verdicts:
    size: Floats
    boxes: Floats  # (N, 4)
    logits: Floats  # (N, classes + 1)
    corrections: Floats  # (N, classes, 4)
    evidence: Floats | None = None  # (N, classes, 4)


def judge_frozen(
    weights: Mapping[str, Floats], features: BoxFeatures, method: Method, settings: Settings, *, given: bool
) -> Verdicts:
    """Evidence is the token apart from the box that adds most to a class, against the other classes."""
    rows = np.split(np.arange(len(features.boxes)), [len(features.given)])[not given]
    boxes, classes = features.boxes[rows], len(weights["bias"]) - 1
    if not len(rows):
        return Verdicts(features.size, boxes, np.empty((0, classes + 1)), np.empty((0, classes, 4)))
    inputs = head_inputs(features, rows, weights, settings)
    logits, shares = forward(weights, inputs, method, np)
    corrections = inputs.regions @ weights["regression"][:-1] + weights["regression"][-1]
    evidence = None
    if shares is not None:
        tokens = features.token_boxes[1:]
        adds = shares[:, 1:] @ (weights["by_context"] - weights["by_context"].mean(axis=1, keepdims=True))
        itself = (pairwise_iou(boxes, tokens) > 0.5) | (share_inside(tokens, boxes).T > 0.9)
        evidence = tokens[(adds[..., :classes] - 1e6 * itself[..., None]).argmax(axis=1)]
    return Verdicts(features.size, boxes, logits, np.repeat(corrections[:, None], classes, axis=1), evidence)


def classified(media: str | None, classes: Sequence[str], verdicts: Verdicts) -> Iterator[Thing]:
    """A given box is taken to hold one of the classes."""
    scores = decide("softmax", verdicts.logits[:, :-1].astype(float), np.zeros(len(classes)))[0]
    for row, column in enumerate(scores.argmax(axis=1)):
        yield _thing(media, classes, verdicts, scores, row, column, verdicts.boxes[row])


def detected(
    media: str | None, classes: Sequence[str], verdicts: Verdicts, max_overlap: float
) -> Iterator[Thing]:
    """Best first. A box may be reported for several classes."""
    scores, found = decide("open", verdicts.logits.astype(float), np.zeros(len(classes)))[0], []
    for column in np.flatnonzero((scores >= MIN_SCORE).any(axis=0)).tolist():
        boxes = clip(corrected(verdicts.boxes, verdicts.corrections[:, column]), *verdicts.size)
        rows = np.flatnonzero((scores[:, column] >= MIN_SCORE) & (sizes(boxes) > 0).all(axis=1))
        found += [
            (row, column, boxes[row]) for row in rows[nms(boxes[rows], scores[rows, column], max_overlap)]
        ]
    for row, column, box in sorted(found, key=lambda each: -scores[each[0], each[1]])[:MAX_DETECTIONS]:
        yield _thing(media, classes, verdicts, scores, row, column, box)


def _thing(
    media: str | None,
    classes: Sequence[str],
    verdicts: Verdicts,
    scores: Floats,
    row: int,
    column: int,
    box: Floats,
) -> Thing:
    evidence = None if verdicts.evidence is None else as_box(verdicts.evidence[row, column])
    named = dict(zip(classes, scores[row].tolist(), strict=True))
    return Thing(media, as_box(box), classes[column], named[classes[column]], named, evidence)
