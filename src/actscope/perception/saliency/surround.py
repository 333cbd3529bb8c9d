"""Centre-surround saliency (Rahtu et al. 2010): how much likelier a value is in a window than around it."""

from __future__ import annotations

import math
from functools import cache

import cv2
import numpy as np
from numpy import float32, uintp
from numpy.typing import NDArray

from actscope.core.boxes import Floats, Indices, Pixels
from actscope.core.kernels import kernel

# Height, width and step, in the picture's longer side.
WINDOWS = ((0.25, 0.1, 0.01), (0.3, 0.3, 0.015), (0.5, 0.5, 0.03), (0.7, 0.4, 0.04))
_RING, _PRIOR = 0.1, 0.2
_LANES = 16  # histograms are padded to a multiple of this, to fill the CPU's vectors


def against_surround(bins: Pixels, count: int, smoothing: int) -> Floats:
    """For each pixel, the best score of its bin in any window over it. Windows are cut at the edges."""
    result, smoother = np.zeros(bins.shape, np.float32), _smoother(count, smoothing)
    longer, (rows, columns) = max(bins.shape), bins.shape
    for height_share, width_share, step_share in WINDOWS:
        step = math.ceil(step_share * longer)
        height, width = (max(step, round(share * longer)) for share in (height_share, width_share))
        ring = max(1, round(_RING * max(height, width)))
        counts = _histograms(bins, len(smoother), height, width, step, ring)
        smooth = (counts.reshape(-1, len(smoother)) @ smoother).reshape(counts.shape)
        scores = _scores(smooth, -(-rows // step), -(-columns // step))
        # Each score becomes the best of a block of windows. Four such blocks make up those over a pixel.
        block = np.ones((height // step, width // step), np.uint8)
        best = cv2.dilate(scores, block, anchor=(block.shape[1] - 1, block.shape[0] - 1))
        _look_up(
            np.asarray(best, np.float32),
            bins,
            _block_ends(rows, height, step),
            _block_ends(columns, width, step),
            result,
        )
    return result


@cache
def _smoother(count: int, sigma: int) -> Floats:
    """A histogram times this is its Gaussian blur, with the ends replicated."""
    offsets = np.arange(-2 * sigma, 2 * sigma + 1)
    matrix = np.zeros((-(-count // _LANES) * _LANES,) * 2, np.float32)
    targets = np.arange(count)[:, None]
    np.add.at(
        matrix, ((targets + offsets).clip(0, count - 1), targets), np.exp(-(offsets**2) / (2 * sigma**2))
    )
    return matrix


@kernel
def _block_ends(extent: int, size: int, step: int) -> Indices:
    ends = np.empty((extent, 2), np.intp)
    for at in range(extent):
        ends[at, 0], ends[at, 1] = max((at - size) // step + size // step, 0), at // step
    return ends


@kernel
def _histograms(bins: Pixels, lanes: int, height: int, width: int, step: int, ring: int) -> Floats:
    """(2, windows down, windows across, lanes): of each window, and of it with its ring."""
    rows, columns = bins.shape
    down, across = 1 + max(0, -((height - rows) // step)), 1 + max(0, -((width - columns) // step))
    counts = np.empty((2, down, across, lanes), np.float32)
    running = np.zeros((columns + 1, lanes), np.int32)
    for side, margin in enumerate((0, ring)):
        by_column, top, bottom = np.zeros((columns, lanes), np.int16), 0, 0
        for row in range(down):
            while bottom < min(row * step + height + margin, rows):
                _tally(bins[bottom], by_column, 1)
                bottom += 1
            while top < row * step - margin:
                _tally(bins[top], by_column, -1)
                top += 1
            _run_across(by_column.ravel(), running.ravel(), lanes)
            for column in range(across):
                left, right = max(column * step - margin, 0), min(column * step + width + margin, columns)
                for lane in range(lanes):
                    counts[side, row, column, lane] = running[uintp(right), lane] - running[uintp(left), lane]
    return counts


@kernel
def _tally(bins: Pixels, by_column: NDArray[np.int16], change: int) -> None:
    for x in range(len(bins)):
        by_column[x, bins[x]] += change


@kernel
def _run_across(by_column: NDArray[np.int16], running: NDArray[np.int32], lanes: int) -> None:
    for start in range(0, len(by_column), lanes):
        for lane in range(lanes):
            running[uintp(start + lanes + lane)] = (
                running[uintp(start + lane)] + by_column[uintp(start + lane)]
            )


@kernel
def _scores(smooth: Floats, down: int, across: int) -> Floats:
    """On a grid that goes on to the picture's far edges, with zeros where no window starts."""
    _, rows, columns, lanes = smooth.shape
    scores, tiny = np.zeros((down, across, lanes), np.float32), float32(1e-6)
    for row in range(rows):
        for column in range(columns):
            inner, outer, result = smooth[0, row, column], smooth[1, row, column], scores[row, column]
            inside = around = float32(0)
            for lane in range(lanes):
                inside += inner[lane]
                around += outer[lane] - inner[lane]
            own, other = float32(_PRIOR) / inside, float32(1 - _PRIOR) / (around + tiny)
            for lane in range(lanes):
                ring = outer[lane] - inner[lane]
                ring = ring if ring > 0 else float32(0)
                result[lane] = own * inner[lane] / (own * inner[lane] + other * ring + tiny * tiny)
    return scores


@kernel
def _look_up(best: Floats, bins: Pixels, row_ends: Indices, column_ends: Indices, result: Floats) -> None:
    lanes = best.shape[2]
    for y in range(len(bins)):
        upper, lower = best[row_ends[y, 0]].ravel(), best[row_ends[y, 1]].ravel()
        for x in range(bins.shape[1]):
            left = uintp(column_ends[x, 0] * lanes + bins[y, x])
            right = uintp(column_ends[x, 1] * lanes + bins[y, x])
            result[y, x] = max(result[y, x], max(upper[left], upper[right]), max(lower[left], lower[right]))
