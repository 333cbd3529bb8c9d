"""The ROC curve of a detector, whose false-positive rate is the share of its own false detections."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import Floats
from actscope.metrics.precision import Flags

MAX_FALSE_RATE = 0.6


@dataclass(frozen=True, eq=False)
class Roc:
    """The curve's corners, from (0, 0) to a false rate of 1. Equal scores pass the threshold together."""

    false_rates: Floats
    true_rates: Floats

    @classmethod
    def of(cls, scores: Floats, correct: Flags, positives: int) -> Roc:
        levels, level = np.unique(-scores, return_inverse=True)
        true, false = (
            np.append(0, np.bincount(level, kind, len(levels)).cumsum()) for kind in (correct, ~correct)
        )
        return cls(np.append(false / max(false[-1], 1), 1), np.append(true, true[-1]) / positives)

    def true_rate_at(self, false_rates: Floats) -> Floats:
        """The top of the curve at each false rate below 1."""
        left = np.searchsorted(self.false_rates, false_rates + 1e-12) - 1
        slope = np.diff(self.true_rates)[left] / np.diff(self.false_rates)[left]
        return self.true_rates[left] + slope * (false_rates - self.false_rates[left])

    def area(self, max_false_rate: float = MAX_FALSE_RATE) -> float:
        """Not normalised: a perfect detector has `max_false_rate`."""
        kept, edge = self.false_rates <= max_false_rate, np.array([max_false_rate])
        heights = np.append(self.true_rates[kept], self.true_rate_at(edge))
        return float(np.trapezoid(heights, np.append(self.false_rates[kept], edge)))
