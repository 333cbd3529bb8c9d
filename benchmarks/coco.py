"""COCO val2017's photos of people, from labels in the YOLO layout. Ids divisible by 3 are the test split."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from actscope import formats
from actscope.core.boxes import from_centres, iou
from actscope.core.defaults import DEFAULT_DETECTOR
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.detector import Detector


def read_coco(root: Path, keypoints: Path | None = None):
    """YOLO numbers the classes in the order of the detector's."""
    data = formats.read(root).where(lambda media: bool(media.size))
    names = [name for name in Detector.class_names(Checkpoint.locate(DEFAULT_DETECTOR)) if name != "n/a"]
    unlabelled = {
        "street sign",
        "hat",
        "shoe",
        "eye glasses",
        "plate",
        "mirror",
        "window",
        "desk",
        "door",
        "blender",
        "hair brush",
    }
    names = [name for name in names if name not in unlabelled]
    assert len(names) == 80
    media = {
        each: replace(each, splits=("train" if int(each.path.stem) % 3 else "test",)) for each in data.media
    }
    instances = [
        replace(each, media=media[each.media], label=names[int(each.label)]) for each in data.instances
    ]
    if keypoints:
        instances = [
            replace(each, keypoints=_points(each, keypoints)) for each in instances if each.label == "person"
        ]
    return replace(
        data, classes=tuple(names), media=tuple(media.values()), instances=tuple(instances), problems=()
    )


def _points(person, folder: Path):
    if not (file := folder / f"{person.media.path.stem}.txt").exists():
        return None
    rows, size = np.loadtxt(file, ndmin=2), person.media.size
    overlaps = iou(from_centres(rows[:, 1:3], rows[:, 3:5]) * np.tile(size, 2), np.array(person.box))
    return rows[overlaps.argmax(), 5:].reshape(17, 3) * (*size, 1) if overlaps.max() > 0.98 else None
