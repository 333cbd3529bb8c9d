"""Linking 1,000 frames of 100 boxes, beside a vectorised NumPy Viterbi."""

from itertools import islice

import numpy as np

from actscope.temporal.linking import link_boxes
from benchmarks.speed import seconds

FRAMES, BOXES = 1000, 100


def numpy_paths(boxes, scores):
    """Edges are computed once, with each target's sources in a row, and used boxes are masked."""
    x1, y1, x2, y2 = boxes.transpose(2, 0, 1).astype(np.float32)
    areas, edges = (x2 - x1) * (y2 - y1), []
    for at in range(len(boxes) - 1):
        width = (np.minimum(x2[at], x2[at + 1, :, None]) - np.maximum(x1[at], x1[at + 1, :, None])).clip(0)
        height = (np.minimum(y2[at], y2[at + 1, :, None]) - np.maximum(y1[at], y1[at + 1, :, None])).clip(0)
        shared = width * height
        edges.append(
            scores[at] + scores[at + 1, :, None] + shared / (areas[at] + areas[at + 1, :, None] - shared)
        )
    used, rows = np.zeros(scores.shape), np.arange(scores.shape[1])
    for _ in rows:
        totals, sources = used[0], []
        for edge, mask in zip(edges, used[1:], strict=True):
            arrivals = edge + totals
            sources.append(arrivals.argmax(axis=1))
            totals = arrivals[rows, sources[-1]] + mask
        nodes = [totals.argmax()]
        for source in reversed(sources):
            nodes.append(source[nodes[-1]])
        used[np.arange(len(used)), nodes[::-1]] = -np.inf
        yield nodes[::-1], totals.max() / len(boxes)


def main():
    random = np.random.default_rng(0)
    corners = random.uniform(0, 200, (FRAMES, BOXES, 2))
    boxes = np.concatenate([corners, corners + random.uniform(20, 120, corners.shape)], axis=2)
    scores = random.normal(size=(FRAMES, BOXES))
    ours, theirs = (list(islice(link(boxes, scores), 10)) for link in (link_boxes, numpy_paths))
    assert np.allclose([score for _, score in ours], [score for _, score in theirs])
    for count in (1, 10, BOXES):
        ours, theirs = (
            min(seconds(lambda: list(islice(link(boxes, scores), count))) for _ in range(5))  # noqa: B023
            for link in (link_boxes, numpy_paths)
        )
        print(f"{count} tubes: {1000 * ours:.1f} ms against {1000 * theirs:.0f}, {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
