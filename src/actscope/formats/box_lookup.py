"""The people's boxes that a set of labels gives for each photo."""

from __future__ import annotations

import logging
import os
from pathlib import Path

import numpy as np

from actscope import formats
from actscope.core.boxes import Floats
from actscope.core.dataset import Dataset
from actscope.core.errors import ActscopeError, MediaError
from actscope.formats.paths import PathIndex
from actscope.media.photo import photo_size

log = logging.getLogger(__name__)


class BoxLookup:
    """Of labels for objects that have a class named person, only that class counts."""

    def __init__(self, data: str | os.PathLike[str] | Dataset) -> None:
        dataset = data if isinstance(data, Dataset) else formats.read(data)
        if dataset.on_video or not any(each.box for each in dataset.instances):
            raise ActscopeError(f"The labels given for the boxes ({dataset.format}) have no boxes on photos.")
        if lost := [each for each in dataset.problems if each.left_out]:
            log.warning(
                "Entries of the boxes' labels that were left out: %d. The first: %s", len(lost), lost[0]
            )
        wanted = {
            name for name in dataset.classes if dataset.task == "objects" and name.casefold() == "person"
        }
        self._media = {media.path: media for media in dataset.media}
        self._boxes: dict[Path, dict[tuple[float, ...], None]] = {path: {} for path in self._media}
        for each in dataset.instances:
            if each.box and (not wanted or each.label in wanted):
                self._boxes[each.media.path][each.box] = None
        self._index = PathIndex(self._media)

    def boxes_of(self, photo: Path) -> Floats:
        matches, _ = self._index.find(photo.absolute())
        if not matches:
            raise MediaError(photo, "the labels that give the boxes do not list this photo")
        if len(matches) > 1:
            raise MediaError(photo, f"its boxes could be those of {matches[0]} or of {matches[1]}")
        size, labelled = photo_size(photo), self._media[matches[0]].size
        if labelled and labelled != size:
            cause = (
                f"its boxes are for {matches[0]}, which is {labelled[0]}x{labelled[1]} and so another photo"
            )
            raise MediaError(photo, cause)
        boxes = np.array(list(self._boxes[matches[0]]), float).reshape(-1, 4)
        if (boxes[:, :2] >= size).any():
            raise MediaError(photo, f"a box given for it lies outside its {size[0]}x{size[1]} pixels")
        return boxes.clip(0, np.tile(size, 2))
