"""Viterbi linking, from Action Tubes (Gkioxari and Malik 2015)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from actscope.core.boxes import Floats, Indices, pairwise_iou


class Path(NamedTuple):
    nodes: Indices  # one for each frame
    score: float


def edge_scores(before: Floats, after: Floats, affinity: Floats, weight: float = 1.0) -> Floats:
    """(N,) and (M,) box scores and their (N, M) affinity, which the paper takes to be IoU."""
    return before[:, None] + after[None] + weight * affinity


def best_path(edges: Sequence[Floats]) -> Path:
    """The path with the largest sum, where `edges[t][i, j]` joins node i of frame t to node j of the next."""
    totals = np.zeros(len(edges[0]))
    sources = []
    for edge in edges:
        arrivals = totals[:, None] + edge
        sources.append(arrivals.argmax(axis=0))
        totals = arrivals.max(axis=0)
    nodes = [totals.argmax()]
    for source in reversed(sources):
        nodes.append(source[nodes[-1]])
    return Path(np.array(nodes[::-1]), float(totals.max()))


def disjoint_paths(edges: Sequence[Floats], *, exit_score: float | None = None) -> Iterator[Path]:
    """Take the best path, remove its nodes, and repeat until none is left. An edge of -inf is forbidden.

    With `exit_score`, a path may stop early and earn that much for each remaining step. Its nodes from
    there on are -1.
    """
    counts = np.array([len(edges[0]), *(edge.shape[1] for edge in edges)])
    # The extra last row and column are the way out, which all paths share and none returns from.
    left = [np.pad(edge.astype(float), (0, 1), constant_values=-np.inf) for edge in edges]
    if exit_score is not None:
        for edge in left:
            edge[:, -1] = exit_score
        left[0][-1] = -np.inf
    while np.isfinite((path := best_path(left)).score):
        nodes = np.where(path.nodes < counts, path.nodes, -1)
        for edge, (source, target) in zip(left, pairwise(nodes), strict=True):
            if source >= 0:
                edge[source] = -np.inf
            if target >= 0:
                edge[:, target] = -np.inf
        yield Path(nodes, path.score)


def link_boxes(
    boxes: Sequence[Floats], scores: Sequence[Floats], overlap_weight: float = 1.0
) -> Iterator[Path]:
    """The published method for one action: tubes that span every frame, best first.

    As published, a tube's score is its T - 1 edges divided by T.
    """
    if len(boxes) == 1:
        yield from (Path(np.array([node]), float(scores[0][node])) for node in np.argsort(-scores[0]))
        return
    edges = [
        edge_scores(scores[frame], scores[frame + 1], pairwise_iou(before, after), overlap_weight)
        for frame, (before, after) in enumerate(pairwise(boxes))
    ]
    yield from (Path(path.nodes, path.score / len(boxes)) for path in disjoint_paths(edges))
