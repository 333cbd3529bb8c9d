"""Log losses, with their gradients."""

from __future__ import annotations

import numpy as np
from scipy.special import expit, log_softmax

from actscope.core.boxes import Floats
from actscope.core.dataset import UNKNOWN, YES, Targets
from actscope.learning.heads import Link


def log_loss(link: Link, logits: Floats, goals: Floats, weights: Floats) -> tuple[float, Floats]:
    """The weighted sum, and its gradient in the (N, C) logits. `goals` are the true probabilities."""
    if link == "logistic":
        losses, probabilities = np.logaddexp(0, logits) - goals * logits, expit(logits)
    else:
        logs = log_softmax(logits, axis=1)
        losses, probabilities = -goals * logs, np.exp(logs)
    return float((weights * losses).sum(dtype=float)), weights * (probabilities - goals)


def goals_and_weights(link: Link, targets: Targets, *, balanced: bool) -> tuple[Floats, Floats]:
    """Unknown labels weigh nothing. `balanced` makes every class of a softmax weigh the same in all."""
    goals = (targets == YES).astype(np.float32)
    if link == "logistic":
        return goals, (targets != UNKNOWN).astype(np.float32)
    weights = goals @ (1 / goals.sum(axis=0).clip(1)) if balanced else np.ones(len(goals), np.float32)
    return goals, (weights / weights.mean())[:, None]
