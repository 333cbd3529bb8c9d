"""Body parts from keypoints, and their poses in clusters (Gkioxari et al. 2015)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Floats, Indices, from_centres
from actscope.core.errors import ActscopeError

PARTS = ("head", "torso", "legs")
_WORDS = (("eye", "nose", "shoulder"), ("shoulder", "hip"), ("hip", "knee", "ankle"))
_FACELESS_HEAD = ("head", "neck", "shoulder")  # for sets such as MPII
_COCO_ORDER = (
    "nose",
    *(name for name in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle") for _ in "lr"),
)
_ENLARGEMENT = 1.2
_RADIUS, _POSITIVES = 1.0, 100
_FEWEST_MEMBERS, _MOST_CLUSTERS = 10, 16


def part_members(names: Sequence[str], count: int) -> NDArray[np.bool_]:
    """(parts, keypoints): which belong to each. Seventeen without names are taken to be COCO's."""
    names = [name.casefold() for name in names] or (_COCO_ORDER if count == len(_COCO_ORDER) else [])
    has_face = any("eye" in name or "nose" in name for name in names)
    wanted = (_WORDS[0] if has_face else _FACELESS_HEAD, *_WORDS[1:])
    members = np.array([[any(word in name for word in words) for name in names] for words in wanted], bool)
    if (members.sum(axis=1) < 2).any():
        given = ", ".join(names) or f"{count} without names"
        raise ActscopeError(
            f"Parts need keypoints named for shoulders, hips, knees and ankles. These are: {given}."
        )
    return members


def part_boxes(points: Floats, members: NDArray[np.bool_]) -> Floats:
    """(..., keypoints, 2), NaN where unlabelled, to (..., parts, 4) squares. A part needs all its points."""
    boxes = []
    for chosen in members:
        low, high = points[..., chosen, :].min(axis=-2), points[..., chosen, :].max(axis=-2)
        side = _ENLARGEMENT * (high - low).max(axis=-1, keepdims=True)
        boxes.append(from_centres((low + high) / 2, np.where(side > 0, side, np.nan)))
    return np.stack(boxes, axis=-2)


def cluster_poses(points: Floats, seed: int) -> list[Indices]:
    """From (N, keypoints, 2), each poselet's positives: the members nearest to its centre."""
    poses = (points - points.mean(axis=1, keepdims=True)).reshape(len(points), -1)
    poses /= np.sqrt(2 * (poses**2).mean(axis=1, keepdims=True))
    centres, clusters = np.empty((0, poses.shape[1])), list[list[int]]()
    for example in np.random.default_rng(seed).permutation(len(poses)):
        distances = np.linalg.norm(centres - poses[example], axis=1)
        if distances.min(initial=np.inf) < _RADIUS:
            clusters[nearest := distances.argmin()].append(example)
            centres[nearest] += (poses[example] - centres[nearest]) / len(clusters[nearest])
        else:
            centres = np.vstack([centres, poses[example]])
            clusters.append([example])
    largest = sorted(zip(clusters, centres, strict=True), key=lambda pair: -len(pair[0]))[:_MOST_CLUSTERS]
    return [
        np.array(members)[np.argsort(np.linalg.norm(poses[members] - centre, axis=1))[:_POSITIVES]]
        for rank, (members, centre) in enumerate(largest)
        if rank == 0 or len(members) >= _FEWEST_MEMBERS
    ]
