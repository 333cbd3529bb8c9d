"""Farnebäck's flow (2003) as dense trajectories use it: one coarse-to-fine pass gives every level.

Rows are worked on as flat runs with unsigned indices, which is what lets the compiler vectorise them.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy import float32, uintp

from actscope.core.boxes import Floats, Pixels
from actscope.core.kernels import kernel

_SIGMA = 1.5
_FIT_RADIUS, _BLUR_RADIUS = 7, 5
_ROUNDS = 2
_EDGE_WEIGHTS = np.array([0.14, 0.14, 0.4472, 0.4472, 0.4472], np.float32)
_RING = 16  # rows of equations kept, at least as many as one blur spans


def _gaussian(radius: int) -> Floats:
    weights = np.exp(-(np.arange(-radius, radius + 1) ** 2) / (2 * _SIGMA**2))
    return weights / weights.sum()


_BLUR = _gaussian(_BLUR_RADIUS)[_BLUR_RADIUS:].astype(np.float32)
_FIT = _gaussian(_FIT_RADIUS)[_FIT_RADIUS:].astype(np.float32)
# The weights' second and fourth moments are all that the least-squares fit needs.
_M2, _M4 = (float(_gaussian(_FIT_RADIUS) @ np.arange(-_FIT_RADIUS, _FIT_RADIUS + 1) ** n) for n in (2, 4))


def expansions(grey: Pixels, sizes: Sequence[tuple[int, int]], first: int) -> list[Floats]:
    """From that level on, (rows, 5, columns): each pixel's quadratic's terms in x, y, xx, yy and xy."""
    image, levels = grey.astype(np.float32), []
    for level, size in enumerate(sizes[first:], first):
        sigma = (math.sqrt(2) ** level - 1) / 2
        side = max(3, round(5 * sigma) | 1)
        levels.append(
            _expand(np.asarray(cv2.resize(cv2.GaussianBlur(image, (side, side), sigma), size), np.float32))
        )
    return levels


def flows(
    before: Sequence[Floats], after: Sequence[Floats], sizes: Sequence[tuple[int, int]]
) -> list[Floats]:
    """For each level, (2, rows, columns) in its own pixels. Those without expansions are only enlarged."""
    levels: list[Floats] = []
    for depth, (columns, rows) in enumerate(sizes[::-1], 1):
        flow = np.zeros((2, rows, columns), np.float32)
        if levels:
            for source, target in zip(levels[-1] * np.float32(math.sqrt(2)), flow, strict=True):
                cv2.resize(source, (columns, rows), target)
        if depth <= len(before):
            for _ in range(_ROUNDS):
                _refine(before[-depth], after[-depth], flow)
            for plane in flow:
                plane[:] = cv2.medianBlur(plane, 5)
        levels.append(flow)
    return levels[::-1]


@kernel
def _replicate_ends(row: Floats, margin: int) -> None:
    for at in range(margin):
        row[at], row[len(row) - 1 - at] = row[margin], row[len(row) - 1 - margin]


@kernel
def _expand(image: Floats) -> Floats:
    rows, columns = image.shape
    padded = np.empty((rows + 2 * _FIT_RADIUS, columns), np.float32)
    for y in range(len(padded)):
        for x in range(columns):
            padded[y, x] = image[min(max(y - _FIT_RADIUS, 0), rows - 1), x]
    terms = np.empty((rows, 5, columns), np.float32)
    sums = np.empty((3, columns + 2 * _FIT_RADIUS), np.float32)  # down each column: weighted by 1, y and yy
    for y in range(rows):
        _moments_down(padded[y : y + 2 * _FIT_RADIUS + 1].ravel(), columns, sums[0], sums[1], sums[2])
        for row in sums:
            _replicate_ends(row, _FIT_RADIUS)
        _fit_across(sums[0], sums[1], sums[2], terms[y])
    return terms


@kernel
def _moments_down(rows: Floats, columns: int, plain: Floats, linear: Floats, square: Floats) -> None:
    for x in range(columns):
        zeroth, first, second = _FIT[0] * rows[uintp(_FIT_RADIUS * columns + x)], float32(0), float32(0)
        for k in range(1, _FIT_RADIUS + 1):
            above = rows[uintp((_FIT_RADIUS - k) * columns + x)]
            below = rows[uintp((_FIT_RADIUS + k) * columns + x)]
            zeroth += _FIT[k] * (below + above)
            first += _FIT[k] * float32(k) * (below - above)
            second += _FIT[k] * float32(k * k) * (below + above)
        at = uintp(x + _FIT_RADIUS)
        plain[at], linear[at], square[at] = zeroth, first, second


@kernel
def _fit_across(plain: Floats, linear: Floats, square: Floats, terms: Floats) -> None:
    """A loop for each source, since one loop for all is not vectorised."""
    in_x, in_y, in_xx, in_yy, in_xy = terms[0], terms[1], terms[2], terms[3], terms[4]
    for x in range(len(in_x)):
        mean, by_x, by_xx = _FIT[0] * plain[uintp(x + _FIT_RADIUS)], float32(0), float32(0)
        for k in range(1, _FIT_RADIUS + 1):
            left, right = plain[uintp(x + _FIT_RADIUS - k)], plain[uintp(x + _FIT_RADIUS + k)]
            mean += _FIT[k] * (right + left)
            by_x += _FIT[k] * float32(k) * (right - left)
            by_xx += _FIT[k] * float32(k * k) * (right + left)
        in_x[x], in_yy[x] = by_x / float32(_M2), float32(_M2) * mean
        in_xx[x] = (by_xx - float32(_M2) * mean) / float32(_M4 - _M2**2)
    for x in range(len(in_x)):
        by_y, by_xy = _FIT[0] * linear[uintp(x + _FIT_RADIUS)], float32(0)
        for k in range(1, _FIT_RADIUS + 1):
            left, right = linear[uintp(x + _FIT_RADIUS - k)], linear[uintp(x + _FIT_RADIUS + k)]
            by_y += _FIT[k] * (right + left)
            by_xy += _FIT[k] * float32(k) * (right - left)
        in_y[x], in_xy[x] = by_y / float32(_M2), by_xy / float32(_M2**2)
    for x in range(len(in_x)):
        by_yy = _FIT[0] * square[uintp(x + _FIT_RADIUS)]
        for k in range(1, _FIT_RADIUS + 1):
            by_yy += _FIT[k] * (square[uintp(x + _FIT_RADIUS - k)] + square[uintp(x + _FIT_RADIUS + k)])
        in_yy[x] = (by_yy - in_yy[x]) / float32(_M4 - _M2**2)


@kernel
def _refine(first: Floats, second: Floats, flow: Floats) -> None:
    """One round, in place: a row is replaced only after every equation that reads it has been formed."""
    rows, _, columns = first.shape
    width = columns + 2 * _BLUR_RADIUS
    across, down = _edge_weights(columns), _edge_weights(rows)
    sampled, blurred = np.empty((5, columns), np.float32), np.empty((5, columns), np.float32)
    equations, ring = np.empty((5, width), np.float32), np.empty((_RING, 5 * columns), np.float32)
    for y in range(rows + _BLUR_RADIUS):
        if y < rows:
            _sample(first[y], second, flow[0, y], flow[1, y], y, sampled)
            _form_equations(first[y], sampled, flow[0, y], flow[1, y], across, down[y], equations)
            for term in range(5):
                _replicate_ends(equations[term], _BLUR_RADIUS)
                _blur_across(equations[term], ring[y % _RING, term * columns : (term + 1) * columns])
        if y >= _BLUR_RADIUS:
            done = y - _BLUR_RADIUS
            _blur_down(ring, done, rows, blurred.ravel())
            _solve(blurred, flow[0, done], flow[1, done])


@kernel
def _edge_weights(count: int) -> Floats:
    weights = np.ones(count, np.float32)
    for at in range(min(count, len(_EDGE_WEIGHTS))):
        weights[at] *= _EDGE_WEIGHTS[at]
        weights[count - 1 - at] *= _EDGE_WEIGHTS[at]
    return weights


@kernel
def _sample(own: Floats, second: Floats, u: Floats, v: Floats, y: int, sampled: Floats) -> None:
    """The second frame's terms where one row's flow points; outside it, the row's own curvature."""
    rows, _, columns = second.shape
    flat = second.ravel()
    places, shares = np.empty(columns, np.int32), np.empty((2, columns), np.float32)
    for x in range(columns):
        to_x, to_y = float32(x) + u[x], float32(y) + v[x]
        inside = (to_x >= 0) & (to_y >= 0) & (to_x < float32(columns - 1)) & (to_y < float32(rows - 1))
        left, top = np.floor(to_x), np.floor(to_y)
        places[x] = np.int32(top) * 5 * columns + np.int32(left) if inside else -1
        shares[0, x], shares[1, x] = to_x - left, to_y - top
    for x in range(columns):
        if places[x] < 0:
            for term in range(5):
                sampled[term, x] = own[term, x] if term >= 2 else float32(0)
            continue
        right, lower = shares[0, x], shares[1, x]
        both = right * lower
        a, b, c = float32(1) - right - lower + both, right - both, lower - both
        for term in range(5):
            above, below = places[x] + term * columns, places[x] + (term + 5) * columns
            upper = a * flat[uintp(above)] + b * flat[uintp(above + 1)]
            sampled[term, x] = upper + c * flat[uintp(below)] + both * flat[uintp(below + 1)]


@kernel
def _form_equations(
    own: Floats, other: Floats, u: Floats, v: Floats, across: Floats, down: float, equations: Floats
) -> None:
    half = float32(0.5)
    for x in range(len(u)):
        weight = across[x] * float32(down) * half
        xx, yy = weight * (own[2, x] + other[2, x]), weight * (own[3, x] + other[3, x])
        xy = weight * half * (own[4, x] + other[4, x])
        h_x = weight * (own[0, x] - other[0, x]) + xx * u[x] + xy * v[x]
        h_y = weight * (own[1, x] - other[1, x]) + xy * u[x] + yy * v[x]
        at = uintp(x + _BLUR_RADIUS)
        equations[0, at], equations[1, at] = xx * xx + xy * xy, yy * yy + xy * xy
        equations[2, at] = xy * (xx + yy)
        equations[3, at], equations[4, at] = xx * h_x + xy * h_y, xy * h_x + yy * h_y


@kernel
def _blur_across(padded: Floats, result: Floats) -> None:
    for x in range(len(result)):
        total = _BLUR[0] * padded[uintp(x + _BLUR_RADIUS)]
        for k in range(1, _BLUR_RADIUS + 1):
            total += _BLUR[k] * (padded[uintp(x + _BLUR_RADIUS - k)] + padded[uintp(x + _BLUR_RADIUS + k)])
        result[x] = total


@kernel
def _blur_down(ring: Floats, y: int, rows: int, result: Floats) -> None:
    for x in range(len(result)):
        total = _BLUR[0] * ring[uintp(y % _RING), x]
        for k in range(1, _BLUR_RADIUS + 1):
            above, below = uintp(max(y - k, 0)) % uintp(_RING), uintp(min(y + k, rows - 1)) % uintp(_RING)
            total += _BLUR[k] * (ring[above, x] + ring[below, x])
        result[x] = total


@kernel
def _solve(sums: Floats, u: Floats, v: Floats) -> None:
    for x in range(len(u)):
        xx, yy, xy, h_x, h_y = sums[0, x], sums[1, x], sums[2, x], sums[3, x], sums[4, x]
        # The determinant cancels badly along edges, so it needs double precision.
        inverse = 1 / (np.float64(xx) * yy - np.float64(xy) * xy + 1e-3)
        u[x] = (np.float64(yy) * h_x - np.float64(xy) * h_y) * inverse
        v[x] = (np.float64(xx) * h_y - np.float64(xy) * h_x) * inverse
