"""A run of noisy verdicts as steady stretches."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from actscope.core.boxes import Floats
from actscope.temporal.viterbi import search

_WIDEST_MARGIN = 4.0  # in nats, so that one wild step cannot force a change and back


def steady_runs(logits: Floats, switch_cost: float) -> list[tuple[int, int, int]]:
    """The state, start and stop of each run on the best path through (T, states) logits."""
    steps, states = logits.shape
    gains = (logits - logits.max(axis=1, keepdims=True)).clip(-_WIDEST_MARGIN)
    edges = np.broadcast_to(switch_cost * (np.eye(states, dtype=np.float32) - 1), (steps, states, states))
    path = search(gains, edges, 0.0)[0]
    changes = [0, *(np.flatnonzero(np.diff(path)) + 1).tolist(), steps]
    return [(int(path[start]), start, stop) for start, stop in pairwise(changes)]
