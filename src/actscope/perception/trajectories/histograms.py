"""HOG, HOF and MBH around points of one frame.

No integral image is kept. One sweep down the frame keeps a histogram for each column, visits only pixels
that some patch covers, and reads off each patch's cells as it passes their edges.
"""

from __future__ import annotations

import math

import numpy as np
from numpy import float32, uintp
from numpy.typing import NDArray

from actscope.core.boxes import Floats, Indices, Pixels
from actscope.core.kernels import kernel

_TURNS, _FIELDS = 8, 4
_STILL_FLOW, _FLOOR = 0.4, 0.05
# A field's lanes are its eight directions, then the first again so that a pair of bins never wraps.
_LANES = 10
_STILL_LANE = _LANES + 9
_WIDTH = _FIELDS * _LANES
_ARCTANGENT = np.array([0.9997878412794807, -0.3258083974640975, 0.1555786518463281, -0.04432655554792128])
_ARCTANGENT = (_ARCTANGENT * _TURNS / (2 * math.pi)).astype(np.float32)  # odd powers, to within 0.01 degrees


@kernel
def patch_histograms(grey: Pixels, flow: Floats, points: Floats, patch: int, cells: int) -> Floats:
    """(N, 2) points to (N, 33 * cells * cells): each of the four descriptors by x, y and bin, normalised."""
    rows, columns = grey.shape
    side, count = patch // cells, len(points)
    lefts, tops = _corners(points[:, 0], patch, columns), _corners(points[:, 1], patch, rows)
    order, firsts = _by_row(tops, rows)
    starts, stops = _spans(lefts, tops, side * cells, rows, columns)
    by_column, running = np.zeros((columns, _WIDTH), np.float32), np.zeros((columns + 1, _WIDTH), np.float32)
    vectors, shares = np.empty((_FIELDS, 2, columns), np.float32), np.empty((2, _FIELDS, columns), np.float32)
    lanes = np.empty((_FIELDS, columns), np.int32)
    sums = np.empty((count, cells, cells + 1, _WIDTH), np.float32)  # above each of a patch's cell edges
    for y in range(rows + 1):
        summed = False
        for edge in range(min(cells, y // side) + 1):
            for point in order[firsts[y - edge * side] : firsts[y - edge * side + 1]]:
                if not summed:
                    before, after = max(y - 1, 0), min(y, rows - 1)
                    start, stop = min(starts[before], starts[after]), max(stops[before], stops[after])
                    _run_across(by_column[start:stop], running[start : stop + 1])
                    summed = True
                for cell in range(cells):
                    left = lefts[point] + cell * side
                    _subtract(running[left + side], running[left], sums[point, cell, edge])
        if y < rows and starts[y] < stops[y]:
            _fill_vectors(grey, flow, y, vectors)
            for field in range(_FIELDS):
                _bin(vectors[field], field, lanes[field], shares[0, field], shares[1, field])
            _accumulate(lanes, shares, starts[y], stops[y], by_column)
    return _normalised(sums)


@kernel
def _corners(centres: Floats, patch: int, extent: int) -> Indices:
    corners = np.empty(len(centres), np.intp)
    for at, centre in enumerate(centres):
        corners[at] = min(max(int(np.rint(centre)) - patch // 2, 0), extent - patch)
    return corners


@kernel
def _by_row(tops: Indices, rows: int) -> tuple[Indices, Indices]:
    """The points in the order of their tops, and where each row's begin."""
    firsts, order = np.zeros(rows + 3, np.intp), np.empty(len(tops), np.intp)
    for top in tops:
        firsts[top + 2] += 1
    for row in range(rows + 1):
        firsts[row + 2] += firsts[row + 1]
    for point, top in enumerate(tops):
        order[firsts[top + 1]] = point
        firsts[top + 1] += 1
    return order, firsts


@kernel
def _spans(lefts: Indices, tops: Indices, side: int, rows: int, columns: int) -> tuple[Indices, Indices]:
    """For each row, the columns from the first patch on it to the last."""
    starts, stops = np.full(rows, columns, np.intp), np.zeros(rows, np.intp)
    for point in range(len(tops)):
        left, top = lefts[point], tops[point]
        for y in range(side):
            row = uintp(top + y)
            starts[row], stops[row] = min(starts[row], left), max(stops[row], left + side)
    return starts, stops


@kernel
def _run_across(by_column: Floats, running: Floats) -> None:
    source, target = by_column.ravel(), running.ravel()
    target[:_WIDTH] = 0
    for at in range(len(source)):
        target[uintp(at + _WIDTH)] = target[at] + source[at]


@kernel
def _subtract(these: Floats, those: Floats, result: Floats) -> None:
    for lane in range(len(result)):
        result[lane] = these[lane] - those[lane]


@kernel
def _fill_vectors(grey: Pixels, flow: Floats, y: int, vectors: Floats) -> None:
    _gradient(grey, y, vectors[0, 0], vectors[0, 1])
    for axis in range(2):
        for x in range(grey.shape[1]):
            vectors[1, axis, x] = flow[axis, y, x]
        _gradient(flow[axis], y, vectors[2 + axis, 0], vectors[2 + axis, 1])


@kernel
def _gradient(image: Floats | Pixels, y: int, across: Floats, down: Floats) -> None:
    """Central differences, with edges mirrored."""
    rows, columns = image.shape
    above, own, below = image[abs(y - 1)], image[y], image[y + 1 if y + 1 < rows else y - 1]
    across[0] = across[-1] = 0
    for x in range(columns - 2):
        across[uintp(x + 1)] = float32(own[uintp(x + 2)]) - float32(own[x])
    for x in range(columns):
        down[x] = float32(below[x]) - float32(above[x])


@kernel
def _bin(vectors: Floats, field: int, lanes: NDArray[np.int32], lower: Floats, upper: Floats) -> None:
    """Each vector's length, split between two neighbouring lanes."""
    still = float32(_STILL_FLOW if field == 1 else -1)
    for at in range(len(lanes)):
        x, y = vectors[0, at], vectors[1, at]
        length, steep = np.sqrt(x * x + y * y), abs(y) > abs(x)
        slope = (abs(x) if steep else abs(y)) / ((abs(y) if steep else abs(x)) + float32(1e-20))
        square = slope * slope
        turn = slope * (
            _ARCTANGENT[0] + square * (_ARCTANGENT[1] + square * (_ARCTANGENT[2] + square * _ARCTANGENT[3]))
        )
        turn = float32(_TURNS / 4) - turn if steep else turn
        turn = float32(_TURNS / 2) - turn if x < 0 else turn
        turn = float32(_TURNS) - turn if y < 0 else turn
        whole = np.floor(turn) if turn < float32(_TURNS - 1) else float32(_TURNS - 1)
        moves = length > still
        lanes[at] = np.int32(float32(field * _LANES) + whole if moves else float32(_STILL_LANE - 1))
        upper[at] = length * (turn - whole) if moves else float32(1)
        lower[at] = length - length * (turn - whole) if moves else float32(0)


@kernel
def _accumulate(lanes: NDArray[np.int32], shares: Floats, start: int, stop: int, by_column: Floats) -> None:
    for x in range(uintp(start), uintp(stop)):
        for field in range(_FIELDS):
            lane = uintp(lanes[field, x])
            by_column[x, lane] += shares[0, field, x]
            by_column[x, lane + uintp(1)] += shares[1, field, x]


@kernel
def _normalised(sums: Floats) -> Floats:
    count, cells = sums.shape[:2]
    result = np.empty((count, (_FIELDS * _TURNS + 1) * cells * cells), np.float32)
    cell = np.empty(_WIDTH, np.float32)
    for point in range(count):
        values = result[point]
        for x in range(cells):
            for y in range(cells):
                _subtract(sums[point, x, y + 1], sums[point, x, y], cell)
                for field in range(_FIELDS):
                    bins = _TURNS + (field == 1)
                    at = (field * _TURNS + (field > 1)) * cells * cells + (x * cells + y) * bins
                    for turn in range(_TURNS):
                        values[uintp(at + turn)] = cell[uintp(field * _LANES + turn)]
                    values[uintp(at)] += cell[uintp(field * _LANES + _TURNS)]
                    if field == 1:
                        values[uintp(at + _TURNS)] = cell[_STILL_LANE]
        for field in range(_FIELDS):
            at = (field * _TURNS + (field > 1)) * cells * cells
            _root_of_shares(values[at : at + (_TURNS + (field == 1)) * cells * cells])
    return result


@kernel
def _root_of_shares(values: Floats) -> None:
    total = float32(0)
    for at in range(len(values)):
        values[at] = (values[at] if values[at] > 0 else float32(0)) + float32(_FLOOR)
        total += values[at]
    for at in range(len(values)):
        values[at] = np.sqrt(values[at] / total)
