"""Sampling points, moving them along the flow, and judging their paths."""

from __future__ import annotations

import math

import numpy as np
from numpy import float32, uintp
from numpy.typing import NDArray

from actscope.core.boxes import Floats, Indices, Pixels
from actscope.core.kernels import kernel

_QUALITY = 0.001
_MIN_SPREAD, _MAX_SPREAD = math.sqrt(3), 50.0
_JUMP_PIXELS, _JUMP_SHARE = 20.0, 0.7
_MIN_OWN_STEP = 1.0


@kernel
def textured_cells(grey: Pixels, stride: int) -> NDArray[np.bool_]:
    """Whether the structure tensor's smaller eigenvalue is large enough at each whole cell's centre."""
    rows, columns = grey.shape
    products = np.empty((3, 3, columns + 2), np.float32)  # of three rows, in turn
    strengths, peaks = np.empty(columns, np.float32), np.zeros(columns, np.float32)
    sums, centres = np.empty((3, columns + 2), np.float32), np.empty((rows // stride, columns // stride))
    _gradient_products(grey, 0, sums, products[0])
    for y in range(rows):
        if y + 1 < rows:
            _gradient_products(grey, y + 1, sums, products[(y + 1) % 3])
        above, below = products[abs(y - 1) % 3], products[(y + 1 if y + 1 < rows else y - 1) % 3]
        for term in range(3):
            for x in range(columns + 2):
                sums[term, x] = above[term, x] + products[y % 3, term, x] + below[term, x]
        _smaller_eigenvalues(sums[0], sums[1], sums[2], strengths, peaks)
        if y % stride == stride // 2 and y // stride < len(centres):
            for cell in range(centres.shape[1]):
                centres[y // stride, cell] = strengths[cell * stride + stride // 2]
    return centres > _QUALITY * peaks.max()


@kernel
def _gradient_products(grey: Pixels, y: int, scratch: Floats, products: Floats) -> None:
    """Sobel's, with edges mirrored and one column more on each side."""
    rows, columns = grey.shape
    above, own, below = grey[abs(y - 1)], grey[y], grey[y + 1 if y + 1 < rows else y - 1]
    smooth, change = scratch[0], scratch[1]
    for x in range(columns):
        smooth[uintp(x + 1)] = float32(above[x]) + float32(2) * float32(own[x]) + float32(below[x])
        change[uintp(x + 1)] = float32(below[x]) - float32(above[x])
    _mirror_ends(smooth)
    _mirror_ends(change)
    for x in range(columns):
        at, right = uintp(x + 1), uintp(x + 2)
        across, down = smooth[right] - smooth[x], change[x] + float32(2) * change[at] + change[right]
        products[0, at], products[1, at], products[2, at] = across * across, down * down, across * down
    for term in range(3):
        _mirror_ends(products[term])


@kernel
def _mirror_ends(row: Floats) -> None:
    row[0], row[-1] = row[2], row[-3]


@kernel
def _smaller_eigenvalues(xx: Floats, yy: Floats, xy: Floats, result: Floats, peaks: Floats) -> None:
    for x in range(len(result)):
        at, right = uintp(x + 1), uintp(x + 2)
        a, c = xx[x] + xx[at] + xx[right], yy[x] + yy[at] + yy[right]
        b = float32(2) * (xy[x] + xy[at] + xy[right])
        result[x] = value = a + c - np.sqrt((a - c) * (a - c) + b * b)
        peaks[x] = value if value > peaks[x] else peaks[x]


class Points:
    """One level's live points. Those that start on one frame are a cohort, and share a row of each array."""

    def __init__(self, cells: int, length: int, stride: int) -> None:
        self._length, self._stride = length, stride
        self._paths = np.empty((length, length + 1, cells, 2), np.float32)
        self._own_steps = np.empty((length, length, cells, 2), np.float32)
        self._alive = np.empty((length, cells), np.intp)
        self._counts = np.zeros(length, np.intp)

    def sample(self, frame: int, textured: NDArray[np.bool_]) -> None:
        _sample(self._paths, self._alive, self._counts, frame, textured, self._stride)

    def advance(self, frame: int, flow: Floats, own_flow: Floats) -> None:
        _advance(self._paths, self._own_steps, self._alive, self._counts, frame, flow, own_flow)

    def finish(self, frame: int, scale: float, *, stabilised: bool) -> tuple[Floats, Floats]:
        """The cohort that ends on `frame`, less the still and erratic: (N, L + 1, 2) and (N, L, 2) steps."""
        cohort = frame % self._length
        alive, self._counts[cohort] = self._alive[cohort, : self._counts[cohort]], 0
        return _plausible(self._paths[cohort], self._own_steps[cohort], alive, scale, stabilised)


@kernel
def _sample(
    paths: Floats, alive: Indices, counts: Indices, frame: int, textured: NDArray[np.bool_], stride: int
) -> None:
    free, length = textured.copy(), len(counts)
    rows, columns = free.shape
    for cohort in range(length):
        here = paths[cohort, (frame - cohort) % length]
        for point in alive[cohort, : counts[cohort]]:
            x = np.uint32(here[uintp(point), 0]) // np.uint32(stride)
            y = np.uint32(here[uintp(point), 1]) // np.uint32(stride)
            if y < rows and x < columns:
                free[y, x] = False
    cohort, count = frame % length, 0
    for row in range(rows):
        for column in range(columns):
            if free[row, column]:
                paths[cohort, 0, count, 0] = column * stride + stride // 2
                paths[cohort, 0, count, 1] = row * stride + stride // 2
                alive[cohort, count] = count
                count += 1
    counts[cohort] = count


@kernel
def _advance(
    paths: Floats, steps: Floats, alive: Indices, counts: Indices, frame: int, flow: Floats, own: Floats
) -> None:
    _, rows, columns = flow.shape
    for cohort in range(len(counts)):
        age, kept = (frame - cohort) % len(counts), 0
        here, there, moved = paths[cohort, age], paths[cohort, age + 1], steps[cohort, age]
        for place in range(counts[cohort]):
            point = uintp(alive[cohort, place])
            x, y = here[point, 0], here[point, 1]
            column, row = uintp(min(int(np.rint(x)), columns - 1)), uintp(min(int(np.rint(y)), rows - 1))
            x, y = x + flow[0, row, column], y + flow[1, row, column]
            if 0 < x < columns and 0 < y < rows:
                there[point, 0], there[point, 1] = x, y
                moved[point, 0], moved[point, 1] = own[0, row, column], own[1, row, column]
                alive[cohort, kept] = point
                kept += 1
        counts[cohort] = kept


@kernel
def _plausible(
    paths: Floats, steps: Floats, alive: Indices, scale: float, stabilised: bool
) -> tuple[Floats, Floats]:
    kept, count, points = np.empty(len(alive), np.intp), 0, len(paths)
    for point in alive:
        spread = 0.0
        for axis in range(2):
            total = squares = 0.0
            for age in range(points):
                value = np.float64(paths[age, point, axis])
                total, squares = total + value, squares + value * value
            spread = max(spread, squares / points - (total / points) ** 2)
        if not _MIN_SPREAD <= scale * math.sqrt(spread) <= _MAX_SPREAD:
            continue
        length = longest = longest_own = 0.0
        for age in range(points - 1):
            across = paths[age + 1, point, 0] - paths[age, point, 0]
            down = paths[age + 1, point, 1] - paths[age, point, 1]
            step = scale * math.sqrt(across * across + down * down)
            length, longest = length + step, max(longest, step)
            longest_own = max(longest_own, steps[age, point, 0] ** 2 + steps[age, point, 1] ** 2)
        jumps = longest > _JUMP_PIXELS and longest > _JUMP_SHARE * length
        if not jumps and not (stabilised and scale * math.sqrt(longest_own) <= _MIN_OWN_STEP):
            kept[count] = point
            count += 1
    return _gathered(paths, kept[:count]), _gathered(steps, kept[:count])


@kernel
def _gathered(by_age: Floats, points: Indices) -> Floats:
    result = np.empty((len(points), len(by_age), 2), np.float32)
    for place, point in enumerate(points):
        for age in range(len(by_age)):
            result[place, age, 0], result[place, age, 1] = by_age[age, point, 0], by_age[age, point, 1]
    return result
