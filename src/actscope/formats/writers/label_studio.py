"""Label Studio's tasks, with predictions to be reviewed, and the labelling interface that they fit."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from lxml import etree
from lxml.builder import E

from actscope.formats.parsing import Element
from actscope.formats.prediction_rows import Row
from actscope.formats.tube_rows import TubeRow
from actscope.formats.writers.predicted import Medium, Predicted, label_of

Json = dict[str, Any]


def files(predicted: Predicted) -> Iterator[tuple[str, str]]:
    if predicted.photos:
        tasks = [
            _task({"image": _address(each.path)}, _regions(each, predicted.attributes))
            for each in predicted.photos
        ]
        view = E.View(
            E.Image(name="image", value="$image"),
            E.RectangleLabels(*_labels(predicted.photo_classes), name="label", toName="image"),
        )
        for name in predicted.attributes:
            view.append(E.Header(value=name))
            view.append(
                E.Choices(
                    *(E.Choice(value=each) for each in ("yes", "no")),
                    name=name,
                    toName="image",
                    perRegion="true",
                )
            )
        yield from _pair("photos", tasks, view)
    if predicted.tubes:
        tasks = [
            _task({"video": _address(each.path), "fps": each.timing.rate}, _tracks(each))
            for each in predicted.tubes
        ]
        view = E.View(
            E.Labels(*_labels(predicted.tube_classes), name="label", toName="video"),
            E.Video(name="video", value="$video", frameRate="$fps"),
            E.VideoRectangle(name="box", toName="video"),
        )
        yield from _pair("videos", tasks, view)


def _pair(name: str, tasks: list[Json], view: Element) -> Iterator[tuple[str, str]]:
    yield f"{name}.json", json.dumps(tasks)
    yield f"{name}.xml", etree.tostring(view, encoding="unicode", pretty_print=True)


def _labels(classes: Sequence[str]) -> Iterator[Element]:
    return (E.Label(value=name) for name in classes)


def _address(path: Path) -> str:
    return f"/data/local-files/?d={quote(path.absolute().as_posix().lstrip('/'), errors='replace')}"


def _task(data: Json, results: Iterator[Json]) -> Json:
    return {"data": data, "predictions": [{"model_version": "actscope", "result": list(results)}]}


def _percent(box: Sequence[float], size: tuple[int, int]) -> Json:
    x1, y1, x2, y2 = (100 * np.divide(box, np.tile(size, 2))).tolist()
    return {"x": x1, "y": y1, "width": x2 - x1, "height": y2 - y1, "rotation": 0}


def _regions(photo: Medium[Row], attributes: Sequence[str]) -> Iterator[Json]:
    for number, row in enumerate(photo.rows):
        assert row.box
        shape = _percent(row.box, photo.size)
        region = {
            "id": f"box{number}",
            "to_name": "image",
            "original_width": photo.size[0],
            "original_height": photo.size[1],
        }
        yield region | {
            "type": "rectanglelabels",
            "from_name": "label",
            "value": shape | {"rectanglelabels": [label_of(row)]},
        }
        for name in () if row.labels is None else attributes:
            answer = "yes" if name in (row.labels or ()) else "no"
            yield region | {"type": "choices", "from_name": name, "value": shape | {"choices": [answer]}}


def _tracks(video: Medium[TubeRow]) -> Iterator[Json]:
    """The tool counts frames from 1, at one even rate."""
    timing = video.timing
    for number, row in enumerate(video.rows):
        frames = (
            round(timing.seconds_at(row.start_frame + at) * timing.rate) + 1 for at in range(len(row.boxes))
        )
        keys = dict(zip(frames, row.boxes.tolist(), strict=True))
        last = max(keys)
        sequence = [
            _percent(box, video.size) | {"frame": frame, "time": frame / timing.rate, "enabled": frame < last}
            for frame, box in keys.items()
        ]
        length = {"framesCount": timing.frames, "duration": (timing.frames or 0) / timing.rate}
        value = length | {"labels": [label_of(row)], "sequence": sequence}
        yield {
            "id": f"tube{number}",
            "type": "videorectangle",
            "from_name": "box",
            "to_name": "video",
            "value": value,
        }
