"""What labels teach besides the classes: how their maker draws boxes, and whom they label."""

from __future__ import annotations

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from actscope.core.boxes import Floats

_RIDGE = 3.0
_SMALL_ERROR = 0.04  # in box sides; larger ones count as in a median, since some boxes are simply wrong
_MIN_BYSTANDERS = 20


def fit_corrections(cues: Floats, corrections: Floats) -> Floats:
    """(D + 1, 4) weights, the bias last, from (N, D) cues to the (N, 4) moves of a box's edges."""
    if not len(cues):
        return np.zeros((cues.shape[1] + 1, 4))
    weights = np.ones(len(cues))
    for _ in range(4):
        model = Ridge(_RIDGE).fit(cues, corrections, weights)
        weights = _SMALL_ERROR / np.linalg.norm(model.predict(cues) - corrections, axis=1).clip(_SMALL_ERROR)
    return np.vstack([model.coef_.T, model.intercept_])


def fit_prominence(labelled: Floats, bystanders: Floats) -> Floats:
    """(D + 2,): logistic weights, their bias, and the score from which somebody counts in full.

    Bystanders may be doing anything. As in Elkan and Noto 2008, the chance of being labelled is therefore
    divided by its mean among the labelled, so that leaving people out at random changes nothing.
    """
    if len(bystanders) < _MIN_BYSTANDERS:
        return np.append(np.zeros(labelled.shape[1] + 1), 0.5)
    answers = np.repeat([1, 0], [len(labelled), len(bystanders)])
    model = LogisticRegression(max_iter=500).fit(np.concatenate([labelled, bystanders]), answers)
    return np.array([*model.coef_[0], *model.intercept_, model.predict_proba(labelled)[:, 1].mean()])
