"""Label files in, a `Dataset` out.

A format is one module with `recognises(source)` and `read(source, found)`, and a line in `READERS`.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Protocol, cast, get_args

from actscope.core.dataset import Dataset, Task
from actscope.core.errors import ActscopeError, FileError
from actscope.formats import (
    berkeley,
    coco,
    corrected,
    cvat,
    folders,
    label_studio,
    mpii,
    stanford40,
    table,
    voc,
    voc_action,
    yolo,
)
from actscope.formats.collector import Collector
from actscope.formats.parsing import read_bytes
from actscope.formats.source import Source
from actscope.formats.tasks import to_dataset


class Reader(Protocol):
    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source, found: Collector) -> None: ...


# The first that recognises a source reads it, so the particular come before the general.
READERS: dict[str, Reader] = {
    "stanford40": stanford40,
    "voc_action": voc_action,
    "cvat": cvat,
    "voc": voc,
    "coco": coco,
    "label_studio": label_studio,
    "mpii": mpii,
    "berkeley": berkeley,
    "yolo": yolo,
    "predictions": corrected,
    "csv": table,
    "folders": folders,
}
_LABEL_SUFFIXES = (".csv", ".json", ".tsv", ".txt", ".xml")


def read(path: str | os.PathLike[str], format: str | None = None, task: str | None = None) -> Dataset:
    """Read a folder or an annotation file. Format and task are recognised unless they are given.

    Entries that cannot be used are listed in `Dataset.problems`. If none can be, the first is raised.
    """
    for what, given, allowed in (("format", format, tuple(READERS)), ("task", task, get_args(Task))):
        if given is not None and given not in allowed:
            raise ActscopeError(f"unknown {what} {given!r}; choose from {', '.join(allowed)}")
    source = Source(Path(path))
    format = format or next((name for name, reader in READERS.items() if reader.recognises(source)), None)
    if format is None:
        if empty := next((file for file in source.files(*_LABEL_SUFFIXES) if not read_bytes(file, 1)), None):
            raise FileError(empty, "the file is empty, and no other labels were recognised")
        raise FileError(path, f"no labels recognised; the formats are {', '.join(READERS)}")
    found = Collector(source, cast("Task | None", task))
    READERS[format].read(source, found)
    return to_dataset(found, format)
