"""Laying rows of predictions against a dataset's photos, classes and instances."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from actscope.core.boxes import Box, Floats
from actscope.core.dataset import Dataset, Media
from actscope.core.errors import ActscopeError
from actscope.formats.parsing import name_key
from actscope.formats.paths import PathIndex, parts_of
from actscope.formats.prediction_rows import Row
from actscope.formats.tube_rows import TubeRow
from actscope.metrics.matching import match_detections, match_people
from actscope.metrics.scores import Judged

AnyRow = TypeVar("AnyRow", bound=Row | TubeRow)


def rows_by_photo(
    rows: Iterable[AnyRow], media: Sequence[Media]
) -> tuple[dict[Path, list[AnyRow]], list[str]]:
    """Rows by the labelled file whose path ends most like theirs, and the names that match none."""
    by_name: dict[tuple[str, ...], list[AnyRow]] = defaultdict(list)
    for row in rows:
        by_name[parts_of(row.media)].append(row)
    index = PathIndex((each.path for each in media), of_video=any(each.footage for each in media))
    claims: dict[Path, list[tuple[int, list[AnyRow]]]] = defaultdict(list)
    strangers = []
    for same in by_name.values():
        name = same[0].media
        matches, length = index.find(name)
        if len(matches) > 1:
            raise ActscopeError(
                f"the predictions for {name!r} could be for {matches[0]} or {matches[1]}; "
                "give `media` enough of its folders to tell them apart"
            )
        if matches:
            claims[matches[0]].append((length, same))
        else:
            strangers.append(name)

    matched = {}
    for path, rivals in claims.items():
        (length, best), *others = sorted(rivals, key=lambda rival: -rival[0])
        if others and others[0][0] == length:
            names = f"{best[0].media!r} and {others[0][1][0].media!r}"
            raise ActscopeError(f"the predictions for {names} match {path} equally well; keep one of them")
        matched[path] = best
        strangers += [same[0].media for _, same in others]
    return matched, strangers


def class_columns(rows: Iterable[Row | TubeRow], classes: Sequence[str]) -> dict[str, int]:
    """The column of each class that the rows name. Those that the dataset lacks share the one after last."""
    exact = {name: column for column, name in enumerate(classes)}
    loose = {name_key(name): column for name, column in exact.items()}
    names = dict.fromkeys(name for row in rows for name in row.class_scores())
    return {name: exact.get(name, loose.get(name_key(name), len(classes))) for name in names}


def bootstrap_units(media: Iterable[Media]) -> dict[Media, int]:
    """Photos are drawn whole, and so are groups, since what they hold is not independent."""
    numbers: dict[str | Path, int] = {}
    return {each: numbers.setdefault(each.group or each.path, len(numbers)) for each in media}


def instance_scores(dataset: Dataset, rows: Mapping[Path, list[Row]], columns: Mapping[str, int]) -> Floats:
    """(instances, classes + 1) as `class_columns` lays them out, with -inf where nothing was predicted."""
    width = len(dataset.classes) + 1
    scores = np.full((len(dataset.instances), width), -np.inf)
    for media, positions in dataset.rows_by_media().items():
        regions: dict[Box | None, Floats] = {}
        for row in rows.get(media.path, ()):
            region = regions.setdefault(row.box, np.full(width, -np.inf))
            named = row.class_scores()
            np.maximum.at(region, np.array([columns[name] for name in named], int), list(named.values()))
        if not regions:
            continue
        boxed = [position for position in positions if dataset.instances[position].box]
        boxes = [box for box in regions if box]
        matches = match_people(_array(dataset.instances[position].box for position in boxed), _array(boxes))
        for position, match in zip(boxed, matches, strict=True):
            scores[position] = regions[boxes[match]] if match >= 0 else regions.get(None, -np.inf)
        for position in set(positions).difference(boxed):
            scores[position] = regions[None] if None in regions else np.max(list(regions.values()), axis=0)
    return scores


def judge_objects(
    dataset: Dataset,
    rows: Mapping[Path, list[Row]],
    columns: Mapping[str, int],
    units: Mapping[Media, int],
    min_iou: float,
) -> dict[str, Judged]:
    """Each class's detections with their verdicts. A row is one detection, of its `label`."""
    names = [*dataset.classes, None]
    detections: dict[str, list[tuple[float, int, int]]] = {name: [] for name in dataset.classes}
    truth_units: dict[str | None, list[int]] = defaultdict(list)
    for media, positions in dataset.rows_by_media().items():
        truths, found = defaultdict(list), defaultdict(list)
        for truth in (dataset.instances[position] for position in positions):
            truths[truth.label].append(truth)
            truth_units[truth.label] += [] if truth.ignored else [units[media]]
        for row in rows.get(media.path, ()):
            if row.label is None:
                continue
            if row.box is None:
                raise ActscopeError(f"a prediction for {row.media!r} has no box, which objects need")
            if name := names[columns[str(row.label)]]:
                found[name].append((row.box, row.class_scores()[str(row.label)]))
        for name, pairs in found.items():
            scores = np.array([score for _, score in pairs])
            ignored = np.array([truth.ignored for truth in truths[name]], dtype=bool)
            true_boxes = _array(truth.box for truth in truths[name])
            verdicts = match_detections(_array(box for box, _ in pairs), scores, true_boxes, ignored, min_iou)
            detections[name] += [(*pair, units[media]) for pair in zip(scores, verdicts, strict=True)]

    return {name: Judged.of(triples, truth_units[name]) for name, triples in detections.items()}


def _array(boxes: Iterable[Box | None]) -> Floats:
    return np.array(list(boxes), dtype=float).reshape(-1, 4)
