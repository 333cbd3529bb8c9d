"""Max pooling of sparse codes in cells: of saliency rank (Ballas et al. 2013), or of space and time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Floats, Indices
from actscope.core.kernels import kernel


def rank_cells(saliency: Floats, levels: int) -> Indices:
    """(levels, M): each item's cell at each level. Level l has 2**l, and the most salient comes first."""
    ranks = np.empty(len(saliency), np.intp)
    ranks[np.argsort(-saliency, kind="stable")] = np.arange(len(saliency))
    counts = 2 ** np.arange(levels)[:, None]
    return counts - 1 + ((ranks + 1) * counts - 1) // max(1, len(saliency))


def grid_cells(places: Floats, sides: Sequence[int]) -> Indices:
    """(grids, M) from (M, 3) fractions of width, height and time. Cells go by x, then y, then time."""
    firsts = np.cumsum([0, *np.power(sides, 3)])
    return np.array(
        [
            first + (places * side).astype(np.intp).clip(0, side - 1) @ (side**2, side, 1)
            for first, side in zip(firsts, sides, strict=False)
        ]
    )


def max_pool(words: NDArray[np.integer], shares: Floats, cells: Indices, shape: tuple[int, int]) -> Floats:
    """(cells, words) peaks of (M, k) codes. Each row of `cells` puts every code in one cell."""
    peaks = np.zeros(shape, np.float32)
    _raise_peaks(words.astype(np.uint16, copy=False), shares.astype(np.float32, copy=False), cells, peaks)
    return peaks


def unit_rows(values: Floats) -> Floats:
    """Empty cells stay zero."""
    return values / np.linalg.norm(values, axis=-1, keepdims=True).clip(1e-20)


@kernel
def _raise_peaks(words: NDArray[np.uint16], shares: Floats, cells: Indices, peaks: Floats) -> None:
    for partition in cells:
        for item, cell in enumerate(partition):
            for place in range(words.shape[1]):
                peaks[cell, words[item, place]] = max(peaks[cell, words[item, place]], shares[item, place])
