"""From logits on held-out examples: the scale that makes them probabilities, and where classes apply."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from actscope.core.boxes import Floats
from actscope.learning.heads import Link
from actscope.learning.losses import log_loss

_SCALES = (0.02, 50.0)


class Calibration(NamedTuple):
    scale: float
    shifts: Floats  # (C,)
    loss: float


def calibrate(link: Link, logits: Floats, goals: Floats, weights: Floats) -> Calibration:
    """One temperature; for attributes also a shift each (Platt 1999)."""
    count, classes = logits.shape
    doubt = 1 / (count + 2)  # so that a few examples, all right, do not claim certainty
    goals = goals * (1 - doubt) + doubt / (2 if link == "logistic" else classes)
    shifted = float(link == "logistic")

    def objective(values: Floats) -> tuple[float, Floats]:
        scale, shifts = np.exp(values[0]), shifted * values[1:]
        loss, slope = log_loss(link, (scale * logits + shifts).astype(np.float32), goals, weights)
        return loss, np.append(scale * (slope * logits).sum(), shifted * slope.sum(axis=0))

    bounds = [tuple(np.log(_SCALES)), *[(None, None)] * classes]
    best = minimize(objective, np.zeros(1 + classes), jac=True, bounds=bounds, options={"ftol": 1e-5})
    return Calibration(float(np.exp(best.x[0])), shifted * best.x[1:], float(best.fun))


def cutoffs(link: Link, logits: Floats, goals: Floats, weights: Floats) -> Floats:
    """(C,) logits. An action needs to be no less convincing than nearly every labelled person's best was."""
    if link == "logistic":
        known = weights.T > 0
        return np.array([_best_cutoff(z[k], y[k]) for z, y, k in zip(logits.T, goals.T, known, strict=True)])
    best = logits.max(axis=1)
    return np.full(logits.shape[1], min(np.quantile(best, 0.01), best.mean() - 3 * best.std()) - 1)


def _best_cutoff(logits: Floats, goals: Floats) -> float:
    """For the mean of the F1 of "yes" and that of "no", so that neither a rare nor a usual answer is lost."""
    positives, negatives = goals.sum(), (1 - goals).sum()
    if min(positives, negatives) < 2:
        return 0.0
    order = np.argsort(-logits)
    found, said = np.cumsum(goals[order])[:-1], np.arange(1, len(goals))
    rejected = negatives - (said - found)
    place = (found / (said + positives) + rejected / (len(goals) - said + negatives)).argmax()
    return float(logits[order[place : place + 2]].mean())
