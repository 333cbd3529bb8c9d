"""COCO JSON, with attributes as CVAT adds them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from actscope.formats.writers.predicted import Predicted, label_of, short_names


def files(predicted: Predicted) -> Iterator[tuple[str, str]]:
    categories = {name: number for number, name in enumerate(predicted.photo_classes, 1)}
    names, images, annotations = (
        short_names(each.path for each in predicted.photos),
        [],
        list[dict[str, Any]](),
    )
    for number, photo in enumerate(predicted.photos, 1):
        images.append(
            {"id": number, "file_name": names[photo.path], "width": photo.size[0], "height": photo.size[1]}
        )
        for row in photo.rows:
            assert row.box
            width, height = row.box[2] - row.box[0], row.box[3] - row.box[1]
            entry = {"id": len(annotations) + 1, "image_id": number, "category_id": categories[label_of(row)]}
            shape = {"bbox": [*row.box[:2], width, height], "area": width * height, "iscrowd": 0}
            ticks = (
                {name: name in row.labels for name in predicted.attributes}
                if row.labels is not None
                else None
            )
            annotations.append(
                entry | shape | ({"score": row.score} if ticks is None else {"attributes": ticks})
            )
    listed = [{"id": number, "name": name} for name, number in categories.items()]
    yield "annotations.json", json.dumps({"images": images, "categories": listed, "annotations": annotations})
