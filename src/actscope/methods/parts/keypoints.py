"""The people of a keypoint set, photo by photo."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Floats
from actscope.core.dataset import Dataset, Media
from actscope.core.errors import ActscopeError
from actscope.learning.poselets import part_members


@dataclass(frozen=True, eq=False)
class Posed:
    people: Floats  # (N, 4): those with keypoints
    points: Floats  # (N, keypoints, 2), NaN where unlabelled
    others: Floats  # (M, 4): those of the same classes without, whose parts may be anywhere in them


def posed_photos(dataset: Dataset) -> tuple[NDArray[np.bool_], dict[Media, Posed]]:
    """With the keypoints that belong to each part."""
    marked = {
        each: np.where(each.keypoints[:, 2:] > 0, each.keypoints[:, :2], np.nan)
        for each in dataset.instances
        if each.box and each.keypoints is not None and each.keypoints[:, 2].any() and not each.ignored
    }
    if not marked:
        raise ActscopeError(
            "Poselets need people with keypoints, as in COCO's, YOLO's or MPII's pose labels."
        )
    count, labels, photos = len(next(iter(marked.values()))), {each.label for each in marked}, {}
    for media, rows in dataset.rows_by_media().items():
        people = [each for row in rows if (each := dataset.instances[row]).box and each.label in labels]
        photos[media] = Posed(
            np.array([each.box for each in people if each in marked], float).reshape(-1, 4),
            np.array([marked[each] for each in people if each in marked]).reshape(-1, count, 2),
            np.array([each.box for each in people if each not in marked], float).reshape(-1, 4),
        )
    return part_members(dataset.keypoint_names, count), photos
