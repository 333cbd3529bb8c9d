"""Harris-Laplace as a dense map: each pixel's corner response, at the scale where its Laplacian peaks."""

from __future__ import annotations

import math

import cv2
import numpy as np
from numpy import float32, uintp

from actscope.core.boxes import Floats
from actscope.core.kernels import kernel

_SCALES = 1.4 ** np.arange(6)
_FINE = 3  # the wider scales are worked out at half size, for an eighth of the cost
_DERIVATIVE_SCALE, _HARRIS_K = 0.7, 0.04
_HALVING_BLUR = 0.25  # the spread of a 2x2 mean, in the halved picture's pixels


def cornerness(grey: Floats) -> Floats:
    rows, columns = grey.shape
    half = cv2.resize(grey, (max(1, columns // 2), max(1, rows // 2)), interpolation=cv2.INTER_AREA)
    coarse = np.zeros((2, *half.shape), np.float32)  # the strongest Laplacian so far, and its response
    for scale in _SCALES[_FINE:]:
        _try_scale(np.asarray(half, np.float32), scale / 2, _HALVING_BLUR, coarse)
    best = np.stack([cv2.resize(plane, (columns, rows)) for plane in coarse]).astype(np.float32, copy=False)
    for scale in _SCALES[:_FINE]:
        _try_scale(grey, scale, 0, best)
    return best[1]


def _try_scale(grey: Floats, scale: float, blur_so_far: float, best: Floats) -> None:
    narrow = _DERIVATIVE_SCALE * scale
    smooth = _blurred(grey, math.sqrt(narrow**2 - blur_so_far**2))
    xx, yy, xy = (_blurred(each, scale) for each in _gradient_products(smooth, narrow))
    laplacian = cv2.Laplacian(_blurred(smooth, math.sqrt(scale**2 - narrow**2)), -1, scale=scale**2)
    _keep_stronger(
        np.asarray(laplacian, np.float32).ravel(),
        xx.ravel(),
        yy.ravel(),
        xy.ravel(),
        best[0].ravel(),
        best[1].ravel(),
    )


def _blurred(plane: Floats, sigma: float) -> Floats:
    side = 2 * round(2.5 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(plane, (side, side), sigma))


@kernel
def _gradient_products(image: Floats, scale: float) -> Floats:
    rows, columns = image.shape
    products, weight = np.zeros((3, rows, columns), np.float32), float32(scale / 2)
    for y in range(1, rows - 1):
        above, own, below = image[y - 1], image[y], image[y + 1]
        xx, yy, xy = products[0, y], products[1, y], products[2, y]
        for x in range(columns - 2):
            at = uintp(x + 1)
            across, down = weight * (own[uintp(x + 2)] - own[x]), weight * (below[at] - above[at])
            xx[at], yy[at], xy[at] = across * across, down * down, across * down
    return products


@kernel
def _keep_stronger(
    laplacian: Floats, xx: Floats, yy: Floats, xy: Floats, peaks: Floats, kept: Floats
) -> None:
    for at in range(len(laplacian)):
        response = xx[at] * yy[at] - xy[at] * xy[at] - float32(_HARRIS_K) * (xx[at] + yy[at]) ** 2
        stronger = abs(laplacian[at]) > peaks[at]
        kept[at] = (response if response > 0 else float32(0)) if stronger else kept[at]
        peaks[at] = abs(laplacian[at]) if stronger else peaks[at]
