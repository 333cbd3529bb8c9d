"""Label Studio's JSON export for images: regions in percent of the picture, and choices."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import msgspec
import numpy as np

from actscope.core.boxes import Box, Floats
from actscope.formats.collector import Collector
from actscope.formats.marks import Photo, from_corner_and_size, hull, traits_from, turned
from actscope.formats.parsing import BadEntry, read_bytes, read_json, shaped
from actscope.formats.source import Source
from actscope.formats.splits import split_named
from actscope.media.files import PHOTO_SUFFIXES

_UPLOAD_PREFIX = re.compile(r"^.*/upload/\d+/[0-9a-f]{8}-")


class _Value(msgspec.Struct):
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    rotation: float = 0
    points: list[tuple[float, float]] = []
    choices: list[str] = []
    labels: list[str] = []
    rectanglelabels: list[str] = []
    polygonlabels: list[str] = []
    keypointlabels: list[str] = []


class _Result(msgspec.Struct):
    type: str
    id: str | int | None = None
    from_name: str = ""
    value: _Value = msgspec.field(default_factory=_Value)
    original_width: float | None = None
    original_height: float | None = None
    parent: str | None = msgspec.field(default=None, name="parentID")


class _Annotation(msgspec.Struct):
    result: list[_Result] = []
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str | None = None


class _Task(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


def recognises(source: Source) -> bool:
    return bool(_exports(source))


def read(source: Source, found: Collector) -> None:
    for file in _exports(source) or source.files(".json"):
        with found.at(file):
            content = read_json(file)
            for position, entry in enumerate(content if isinstance(content, list) else [content]):
                with found.at(file, f"task {position + 1}"):
                    if isinstance(entry, dict) and "data" not in entry and "annotation_id" in entry:
                        raise BadEntry("this is the JSON-MIN export; export as JSON")
                    _read_task(found, file, shaped(entry, _Task))


def _exports(source: Source) -> list[Path]:
    full = source.files_with(".json", b'"annotations"', b'"data"', b'"result"')
    short = source.files_with(".json", b'"annotation_id"', b'"annotator"')
    return [*full, *(file for file in short if b"[" in read_bytes(file, 16))]


def _read_task(found: Collector, file: Path, task: _Task) -> None:
    name = _photo_name(task)
    done = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    if not done:
        raise BadEntry(f"{name} has no submitted annotation")
    chosen = max(done, key=lambda annotation: (annotation.ground_truth, annotation.updated_at or ""))
    if len(done) > 1 and not chosen.ground_truth:
        found.note(f"{name} has {len(done)} annotations and none is marked ground truth; the latest is used")
    results = [result for result in chosen.result if result.type != "relation"]
    if any(result.type.startswith(("video", "timeline")) for result in results):
        raise BadEntry(f"{name} is labelled as a video, not as a photo")

    sizes = [(each.original_width, each.original_height) for each in results]
    frame = next(((width, height) for width, height in sizes if width and height), None)
    split = split_named(str(task.data.get("split", ""))) or found.source.split_of(file)
    if found.source.find_photo(name, file, split) is None:
        name = _UPLOAD_PREFIX.sub("", name)  # the user's own copy lacks the prefix that uploading adds
    photo = found.photo(name, split=split, frame=frame)

    regions: dict[object, list[_Result]] = defaultdict(list)
    boxed = {result.id for result in results if result.type.startswith(("rectangle", "polygon"))}
    for result in results:
        if result.type.startswith("keypoint") and result.parent in boxed:
            regions[result.parent].append(result)
        elif result.id in boxed or result.type == "choices":
            regions[result.id if result.id in boxed else None].append(result)
        else:
            found.note(
                f"result {result.id} ({result.type}) is not a box, a choice or part of one", left_out=True
            )
    for region, parts in regions.items():
        with found.within(f"region {region}" if region else "choices"):
            _add_region(found, photo, parts)


def _photo_name(task: _Task) -> str:
    texts = {key: _local_name(value) for key, value in task.data.items() if isinstance(value, str)}
    photos = [text for text in texts.values() if Path(text).suffix.lower() in PHOTO_SUFFIXES]
    name = texts.get("image") or next(iter(photos or texts.values()), None)
    if not name:
        raise BadEntry("its data names no photo")
    return name


def _local_name(address: str) -> str:
    """The path in an upload, local-storage or cloud address. Nothing is downloaded."""
    if "://" not in address and not address.startswith("/data/"):
        return address
    try:
        url = urlsplit(address)
    except ValueError:
        return address
    return parse_qs(url.query).get("d", [unquote(url.path)])[0]


def _add_region(found: Collector, photo: Photo, parts: list[_Result]) -> None:
    shape = next((part.value for part in parts if part.type.startswith(("rectangle", "polygon"))), None)
    traits = traits_from({part.from_name: part.value.choices for part in parts})
    if shape is None:
        found.mark(photo, None, None, traits)
        return
    if photo.frame is None:
        raise BadEntry("the picture's size is not known, and the region is in percent of it")
    scale = np.array(photo.frame) / 100
    values = [part.value for part in parts]
    labels = [
        name for value in values for name in (*value.rectanglelabels, *value.polygonlabels, *value.labels)
    ]
    keypoints = _keypoints(found, [value for value in values if value.keypointlabels], scale)
    for label in labels or [""]:
        found.mark(photo, _box(shape, scale), label, traits, keypoints=keypoints)


def _box(shape: _Value, scale: Floats) -> Box:
    if shape.points:
        return hull(np.array(shape.points) * scale)
    if shape.x is None or shape.y is None or shape.width is None or shape.height is None:
        raise BadEntry("the region lacks one of x, y, width and height")
    box = from_corner_and_size(
        (np.array([shape.x, shape.y, shape.width, shape.height]) * [*scale, *scale]).tolist()
    )
    return turned(box, shape.rotation, pivot=box[:2])


def _keypoints(found: Collector, points: list[_Value], scale: Floats) -> Floats | None:
    """The export lists no skeleton, so points are numbered as they first appear."""
    named = {point.keypointlabels[0]: point for point in points}
    found.keypoint_names = tuple(dict.fromkeys([*found.keypoint_names, *named]))
    keypoints = np.zeros((len(found.keypoint_names), 3))
    for name, point in named.items():
        keypoints[found.keypoint_names.index(name)] = *(scale * (point.x or 0, point.y or 0)), 2
    return keypoints if named else None
