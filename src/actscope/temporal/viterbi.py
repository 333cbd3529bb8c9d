"""The compiled inner loops of linking."""

from __future__ import annotations

import numba
import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Floats, Indices


@numba.njit(cache=True, nogil=True)
def search(gains: Floats, edges: NDArray[np.float32], peak: float) -> tuple[Indices, float]:
    """The best path through (T, N) node gains and (T - 1, N, N) edges, none of which is above `peak`."""
    steps, count = gains.shape
    totals = np.empty((steps, count))
    totals[0] = gains[0]
    for step in range(steps - 1):
        before, best = totals[step], totals[step + 1]
        leader = before.argmax()
        floor = np.inf  # of the arrivals from the leader: a node that cannot beat it is passed over
        for target in range(count):
            best[target] = before[leader] + edges[step, leader, target]
            if gains[step + 1, target] > -np.inf:
                floor = min(floor, best[target])
        for source in range(count):
            if before[source] + peak > floor:
                total, row = before[source], edges[step, source]
                for target in range(count):
                    arrival = total + row[target]
                    best[target] = arrival if arrival > best[target] else best[target]
        best += gains[step + 1]
    nodes = np.empty(steps, np.intp)
    nodes[-1] = totals[-1].argmax()
    for step in range(steps - 2, -1, -1):
        # Only the winning path's sources are ever needed, so they are found on the way back.
        before, target = totals[step], nodes[step + 1]
        source = before.argmax()
        arrival = before[source] + edges[step, source, target]
        for other in range(count):
            if before[other] + peak > arrival and before[other] + edges[step, other, target] > arrival:
                source, arrival = other, before[other] + edges[step, other, target]
        nodes[step] = source
    return nodes, totals[-1, nodes[-1]]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def overlaps(sides: NDArray[np.float32], weight: float) -> NDArray[np.float32]:
    """(T, 4, N) boxes to (T - 1, N, N): `weight` times the IoU of each with each in the next frame."""
    zero, tiny, scale = np.float32(0), np.float32(1e-9), np.float32(weight)
    areas = (sides[:, 2] - sides[:, 0]) * (sides[:, 3] - sides[:, 1])
    result = np.empty((len(sides) - 1, sides.shape[2], sides.shape[2]), np.float32)
    for step in range(len(result)):
        x1, y1, x2, y2 = sides[step + 1, 0], sides[step + 1, 1], sides[step + 1, 2], sides[step + 1, 3]
        later = areas[step + 1]
        for source in range(len(x1)):
            left, top, right, bottom = sides[step, :, source]
            area, row = areas[step, source], result[step, source]
            for at in range(len(x1)):
                width = max(min(right, x2[at]) - max(left, x1[at]), zero)
                shared = width * max(min(bottom, y2[at]) - max(top, y1[at]), zero)
                row[at] = scale * shared / (area + later[at] - shared + tiny)
    return result
