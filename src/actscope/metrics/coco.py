"""COCO's figures for detections, from faster-coco-eval."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from actscope.core.boxes import Box
from actscope.core.dataset import Dataset
from actscope.formats.prediction_rows import Row

_FIGURES = ("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large")

log = logging.getLogger(__name__)


def coco_figures(
    dataset: Dataset, rows: Mapping[Path, list[Row]], columns: Mapping[str, int]
) -> dict[str, float]:
    """Sizes go by a box's area, not a mask's. A size that no truth has is left out."""
    from faster_coco_eval import COCO, COCOeval_faster

    images = {media.path: number for number, media in enumerate(dataset.media, 1)}
    categories = {name: number for number, name in enumerate(dataset.classes, 1)}
    truths = [
        _entry(images[each.media.path], categories[each.label], each.box)
        | {"id": number, "iscrowd": int(each.ignored)}
        for number, each in enumerate(dataset.instances, 1)
        if each.label and each.box
    ]
    found = [
        _entry(images[path], columns[str(row.label)] + 1, row.box)
        | {"score": row.class_scores()[str(row.label)]}
        for path, each in rows.items()
        for row in each
        if row.label is not None and row.box and columns[str(row.label)] < len(categories)
    ]
    if not found:
        return dict.fromkeys(_FIGURES[:3], 0.0)
    listed: dict[str, Mapping[Any, int]] = {"images": images, "categories": categories}
    labels = COCO(
        {"annotations": truths} | {key: [{"id": n} for n in each.values()] for key, each in listed.items()}
    )
    judge = COCOeval_faster(labels, labels.loadRes(found), "bbox", print_function=log.debug)
    judge.run()
    return {name: float(value) for name, value in zip(_FIGURES, judge.stats, strict=False) if value >= 0}


def _entry(image: int, category: int, box: Box) -> dict[str, Any]:
    width, height = box[2] - box[0], box[3] - box[1]
    return {
        "image_id": image,
        "category_id": category,
        "bbox": [box[0], box[1], width, height],
        "area": width * height,
    }
