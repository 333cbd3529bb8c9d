"""Predictions as labelling tools import them. A writer gives the text of each of its files, by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from actscope.formats.writers import ava, coco, cvat, events, label_studio
from actscope.formats.writers.predicted import Kind, Predicted


class Writer(NamedTuple):
    files: Callable[[Predicted], Iterator[tuple[str, str]]]
    takes: tuple[Kind, ...]


WRITERS = {
    "cvat": Writer(cvat.files, ("photos", "tubes")),
    "label_studio": Writer(label_studio.files, ("photos", "tubes")),
    "coco": Writer(coco.files, ("photos",)),
    "ava": Writer(ava.files, ("tubes",)),
    "events": Writer(events.files, ("tubes", "clips")),
}
