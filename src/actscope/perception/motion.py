"""How a person moves: histograms of the flow in their box, once the camera's own motion is taken out."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from actscope.core.boxes import Floats, areas, centres, sizes

_CAMERA_POINTS = np.stack(np.meshgrid((np.arange(16) + 0.5) / 16, (np.arange(12) + 0.5) / 12), axis=-1)
_CAMERA_TERMS = np.pad(_CAMERA_POINTS.reshape(-1, 2), ((0, 0), (0, 1)), constant_values=1)
_CAMERA_NOISE = 0.001  # of the picture's side
_ON_PEOPLE = 0.02  # the weight of a point there, for the camera

_ROWS, _COLUMNS, _CELL, _BINS = 4, 3, 6, 8
_MARGIN = 1.2
_PROBES = _MARGIN * np.stack(
    np.meshgrid(*((np.arange(n * _CELL) + 0.5) / (n * _CELL) - 0.5 for n in (_COLUMNS, _ROWS))), axis=-1
)
_BODY = np.s_[:, _CELL // 2 : -_CELL // 2, _CELL:-_CELL]
_FIELDS = 4

MOTION_SIZE = _FIELDS * _ROWS * _COLUMNS * _BINS


def camera_motion(flows: Sequence[Floats], people: Floats) -> Floats:
    """(T, 3, 2): the affine flow that most of the background has. `people` are (T, N, 4) fractions."""
    points = _CAMERA_TERMS[:, :2]
    seen = np.stack([_sample(flow, _CAMERA_POINTS).reshape(-1, 2) for flow in flows])
    inside = np.any(
        np.all((points >= people[:, :, None, :2]) & (points <= people[:, :, None, 2:]), axis=3), axis=1
    )
    trust = weights = np.where(inside, _ON_PEOPLE, 1.0)
    for _ in range(4):
        weighted = _CAMERA_TERMS.T * weights[:, None]
        affine = np.linalg.solve(weighted @ _CAMERA_TERMS, weighted @ seen)
        weights = trust / (_CAMERA_NOISE + np.linalg.norm(seen - _CAMERA_TERMS @ affine, axis=2))
    return affine


def without_camera(flow: Floats, points: Floats, camera: Floats) -> Floats:
    """The flow at (rows, columns, 2) points, all in fractions of the picture."""
    return _sample(flow, points) - points @ camera[:2] - camera[2]


def motion_histograms(flows: Sequence[Floats], trails: Floats, size: tuple[int, int]) -> Floats:
    """(N, MOTION_SIZE) from T flows and the (T, N, 4) boxes where each starts.

    They sum distances, in the person's own size, so those of neighbouring spans add up at any frame rate.
    """
    if not len(flows) or not trails.shape[1]:
        return np.zeros((trails.shape[1], MOTION_SIZE), np.float32)
    fractions = trails / np.tile(size, 2)
    cameras, histograms = camera_motion(flows, fractions), []
    for trail, side in zip(fractions.swapaxes(0, 1), np.sqrt(areas(trails[-1])), strict=True):
        points = centres(trail)[:, None, None] + _PROBES * sizes(trail)[:, None, None]
        moved = np.stack(list(map(without_camera, flows, points, cameras))) * size / side
        moved = moved.astype(np.float32)
        limbs = moved - np.median(moved[_BODY], axis=(1, 2), keepdims=True)
        edges = np.stack(np.gradient(moved, axis=(2, 1)), axis=-1) * _CELL  # Dalal's motion boundaries
        histograms.append(_binned(np.stack([moved, limbs, edges[..., 0, :], edges[..., 1, :]])))
    return np.array(histograms, np.float32)


def mirrored(histograms: Floats) -> Floats:
    """What the same motion gives in a mirror."""
    grid = histograms.reshape(-1, _FIELDS, _ROWS, _COLUMNS, _BINS)[:, :, :, ::-1]
    turns = np.arange(_BINS)
    across, down = (_BINS // 2 - turns) % _BINS, -turns % _BINS
    fields = [grid[:, field][..., order] for field, order in enumerate([across, across, down, across])]
    return np.stack(fields, axis=1).reshape(histograms.shape)


def _sample(flow: Floats, points: Floats) -> Floats:
    places = (points * flow.shape[1::-1] - 0.5).astype(np.float32)
    return np.asarray(cv2.remap(flow, places, np.empty(0), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def _binned(vectors: Floats) -> Floats:
    """(fields, T, rows, columns, 2) to their lengths, summed by field, cell and direction."""
    lengths = np.hypot(vectors[..., 0], vectors[..., 1])
    turns = np.arctan2(vectors[..., 1], vectors[..., 0]) * (_BINS / (2 * np.pi)) + _BINS
    lower = turns.astype(np.intp)
    field, _, row, column = np.ix_(*map(np.arange, lengths.shape))
    cell = ((field * _ROWS + row // _CELL) * _COLUMNS + column // _CELL) * _BINS
    shares = ((lower, 1 + lower - turns), (lower + 1, turns - lower))
    sums = [
        np.bincount((cell + bins % _BINS).ravel(), (lengths * share).ravel(), MOTION_SIZE)
        for bins, share in shares
    ]
    return np.add(*sums) / _CELL**2
