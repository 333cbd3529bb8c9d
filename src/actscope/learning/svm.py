"""One linear SVM a class, with hard negatives mined in a single pass, as in Action Tubes."""

from __future__ import annotations

import warnings
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from actscope.core.boxes import Floats

TRAINING_NORM = 20.0  # each stream's mean length, for which the constants below were chosen
_C, _POSITIVE_WEIGHT, _BIAS_FEATURE = 1e-3, 2.0, 10.0
_HARD, _EASY = -1.0001, -1.2
_REFIT_EVERY = 2000  # new negatives


class Miner:
    def __init__(self, positives: Floats) -> None:
        self._positives, self._negatives, self._added = positives, [positives[:0]], 0
        self.weights: Floats | None = None  # the bias comes last

    @property
    def direction(self) -> Floats:
        """What makes a negative hard. Before the first fit, it is likeness to the positives."""
        return self._positives.mean(axis=0) if self.weights is None else self.weights[:-1]

    def finished(self) -> Floats:
        """The weights and then the bias. Having met no negative, it applies everywhere."""
        self.refit()
        return np.append(np.zeros(self._positives.shape[1]), 1) if self.weights is None else self.weights

    def offer(self, negatives: Floats) -> None:
        hard = negatives if self.weights is None else negatives[self._scores(negatives) > _HARD]
        self._negatives.append(hard)
        self._added += len(hard)
        if self.weights is None or self._added >= _REFIT_EVERY:
            self.refit()

    def refit(self) -> None:
        if not self._added:
            return
        negatives = np.concatenate(self._negatives)
        svm = LinearSVC(
            loss="hinge",
            C=_C,
            intercept_scaling=_BIAS_FEATURE,
            class_weight={1: _POSITIVE_WEIGHT},
            random_state=0,
        )
        answers = np.repeat([1, 0], [len(self._positives), len(negatives)])
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # near enough by then
            svm.fit(np.concatenate([self._positives, negatives]), answers)
        self.weights = np.append(svm.coef_, svm.intercept_).astype(np.float32)
        self._negatives, self._added = [negatives[self._scores(negatives) >= _EASY]], 0

    def _scores(self, vectors: Floats) -> Floats:
        assert self.weights is not None
        return vectors @ self.weights[:-1] + self.weights[-1]


def mine_svms(
    positives: list[Floats], pictures: Iterable[tuple[Floats, NDArray[np.bool_]]]
) -> tuple[Floats, Floats]:
    """(C, D) weights and (C,) biases. A picture is (N, D) vectors and the (N, C) classes that each is not."""
    miners = [Miner(each) for each in positives]
    for vectors, negative in pictures:
        for miner, rows in zip(miners, negative.T, strict=True):
            miner.offer(vectors[rows])
    weights = np.array([miner.finished() for miner in miners])
    return weights[:, :-1], weights[:, -1]


def stream_scale(vectors: Floats) -> float:
    return TRAINING_NORM / max(float(np.linalg.norm(vectors.astype(np.float32), axis=1).mean()), 1e-6)
