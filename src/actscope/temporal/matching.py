"""Which detection continues which person: the paper's linking, with looks beside overlap and a way out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import Floats, areas, centres, from_centres, pairwise_iou, sizes
from actscope.temporal.linking import disjoint_paths, edge_scores

_AFFINITY_WEIGHT = 4.0  # far above the paper's 1: that two people are both certain says nothing of who is who
_LOOK_WEIGHT = 2.0
_MIN_LIKENESS = 0.6
_NEUTRAL_LIKENESS = 0.8
_MIN_AFFINITY = 0.1
_MAX_GROWTH = 5.0  # in area
_REACH_PER_SECOND = 1.5  # how far a box is widened to meet its next one, in its own mean side


@dataclass(frozen=True)
class Departures:
    """People as last seen, and where they may be by the next key frame."""

    seen: Floats  # (N, 4)
    carried: Floats  # (N, 4)
    looks: Floats
    confidences: Floats
    elapsed_seconds: Floats


def person_edges(before: Departures, boxes: Floats, looks: Floats, confidences: Floats) -> Floats:
    """(N, M) edge scores, -inf where two boxes cannot be one person."""
    reach = _REACH_PER_SECOND * np.minimum(before.elapsed_seconds, 1.0) * np.sqrt(areas(before.seen))
    overlap = np.zeros((len(reach), len(boxes)))
    for row, margin in enumerate(reach):
        # Flow can lose a person to whatever passes in front, so where they were seen counts too.
        guesses = np.stack([before.carried[row], before.seen[row]])
        both = pairwise_iou(_widen(guesses, margin), _widen(boxes, margin))
        overlap[row] = np.maximum(both[0], 0.8 * both[1])
    likeness = before.looks @ looks.T
    affinity = overlap + _LOOK_WEIGHT * (likeness - _NEUTRAL_LIKENESS)
    growth = areas(boxes)[None] / areas(before.seen)[:, None]
    possible = (overlap > 0.05) & (likeness > _MIN_LIKENESS) & (affinity > _MIN_AFFINITY)
    possible &= (growth < _MAX_GROWTH) & (growth > 1 / _MAX_GROWTH)
    return np.where(
        possible, edge_scores(before.confidences, confidences, affinity, _AFFINITY_WEIGHT), -np.inf
    )


def next_steps(edges: Sequence[Floats]) -> dict[int, int]:
    """Each person's detection in the first key frame, chosen in view of the key frames after it."""
    paths = disjoint_paths(edges, exit_score=0.0)
    return {int(path.nodes[0]): int(path.nodes[1]) for path in paths if path.nodes[1] >= 0}


def _widen(boxes: Floats, margin: float) -> Floats:
    return from_centres(centres(boxes), sizes(boxes) + np.array([margin, margin / 2]))
