"""Average precision as PASCAL VOC defines it."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Floats

ApForm: TypeAlias = Literal["voc2007", "voc2010"]
Flags: TypeAlias = NDArray[np.bool_]
Weights: TypeAlias = NDArray[Any]

FORM_NAMES: dict[ApForm, str] = {"voc2007": "VOC 2007 AP (11 points)", "voc2010": "VOC 2010 AP (all points)"}


class Ranking:
    """One class's predictions by falling score, sorted once so that a bootstrap can reweigh them cheaply.

    Equal scores pass the threshold together, so the order of the input never matters.
    """

    def __init__(self, scores: Floats, correct: Flags) -> None:
        self._order = np.argsort(-scores, kind="stable")
        ranked = -scores[self._order]
        self._hits = np.flatnonzero(correct[self._order])
        # Only thresholds that admit a hit can raise recall or hold the best precision.
        self._admitted = np.unique(np.searchsorted(ranked, ranked[self._hits], side="right"))
        self._hits_admitted = np.searchsorted(self._hits, self._admitted)

    def average_precision(
        self, positives: float, form: ApForm = "voc2010", weights: Weights | None = None
    ) -> float:
        """`positives` counts the truths, found or not; `weights`, how often each prediction counts."""
        if positives == 0:
            return float("nan")
        if form == "voc2007":
            return float(self.curve(positives, 10, weights).mean())
        true, best = self._envelope(weights)
        return float(np.diff(true, prepend=0) @ best / positives)

    def curve(self, positives: float, steps: int, weights: Weights | None = None) -> Floats:
        """The best precision at each recall from 0 to 1, or beyond it."""
        true, best = self._envelope(weights)
        # In whole numbers, or a recall of exactly 0.3 would fall short of 3 * 0.1.
        return np.append(best, 0)[np.searchsorted(steps * true, np.arange(steps + 1) * positives)]

    def _envelope(self, weights: Weights | None) -> tuple[Floats, Floats]:
        ranked = np.ones(len(self._order)) if weights is None else weights[self._order]
        true = np.cumsum(ranked[self._hits])[self._hits_admitted - 1]
        precision = true / np.maximum(np.cumsum(ranked)[self._admitted - 1], 1)
        return true, np.maximum.accumulate(precision[::-1])[::-1]


def average_precision(
    scores: Floats, correct: Flags, *, positives: int | None = None, form: ApForm = "voc2010"
) -> float:
    """AP of (N,) scores; NaN with no positives. Give `positives` when some truths have no prediction."""
    total = int(correct.sum()) if positives is None else positives
    return Ranking(scores, correct).average_precision(total, form)
