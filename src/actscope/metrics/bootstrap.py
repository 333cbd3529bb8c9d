"""How far a score could move with another sample of photos."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from actscope.core.boxes import Indices

RESAMPLES = 500


def bootstrap_interval(
    statistic: Callable[[Indices], float], units: int, *, resamples: int = RESAMPLES, seed: int = 0
) -> tuple[float, float] | None:
    """The 95% percentile interval, or None with too little to resample.

    `statistic` is given how often each of the independent `units` was drawn, and may return NaN.
    """
    if units < 2:
        return None
    generator = np.random.default_rng(seed)
    draws = (np.bincount(generator.integers(units, size=units), minlength=units) for _ in range(resamples))
    values = np.array([statistic(counts) for counts in draws])
    if np.isnan(values).all():
        return None
    low, high = np.nanquantile(values, [0.025, 0.975])
    return float(low), float(high)
