"""Accuracy and confusion of one guess an instance."""

from __future__ import annotations

import numpy as np

from actscope.core.boxes import Floats, Indices
from actscope.metrics.precision import Flags, Weights


def top_guesses(scores: Floats) -> Indices:
    """(N, C) to (N,): each row's best class, or C where the row scores none."""
    return np.where(np.isneginf(scores).all(axis=1), scores.shape[1], scores.argmax(axis=1))


def accuracy(right: Flags, weights: Weights | None = None) -> float:
    weights = np.ones(len(right)) if weights is None else weights
    return float(weights[right].sum() / weights.sum()) if weights.any() else float("nan")


def confusion(truths: Indices, guesses: Indices, classes: int) -> Indices:
    """(classes, classes + 1) counts, a row for each true class. The last column counts "none of them"."""
    counts = np.bincount(truths * (classes + 1) + guesses, minlength=classes * (classes + 1))
    return counts.reshape(classes, classes + 1)


def mean_class_accuracy(truths: Indices, right: Flags) -> float:
    """Accuracy with every class that occurs counting alike."""
    totals = np.bincount(truths)
    return float((np.bincount(truths, weights=right)[totals > 0] / totals[totals > 0]).mean())
