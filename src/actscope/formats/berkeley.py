"""Berkeley Attributes of People: rows of photo, x, y, width, height and nine labels (1, -1, 0 unknown)."""

from __future__ import annotations

import re
from pathlib import Path

from actscope.formats.collector import Collector
from actscope.formats.marks import from_corner_and_size
from actscope.formats.parsing import BadEntry, number, read_bytes, read_lines
from actscope.formats.source import Source

ATTRIBUTES = (
    "male",
    "long hair",
    "glasses",
    "hat",
    "t-shirt",
    "long sleeves",
    "shorts",
    "jeans",
    "long pants",
)

_ROW = re.compile(rb"\.jpe?g([ \t]+([-+.,\de]+|nan)){4}([ \t]+[-+]?[01]){9}\s", re.IGNORECASE)


def recognises(source: Source) -> bool:
    return bool(_label_files(source))


def read(source: Source, found: Collector) -> None:
    found.classes = list(ATTRIBUTES)
    for file in _label_files(source) or source.files(".txt"):
        with found.at(file):
            for place, line in read_lines(file):
                with found.at(file, place):
                    _add_row(source, found, file, line)


def _label_files(source: Source) -> list[Path]:
    return [file for file in source.files(".txt") if _ROW.search(read_bytes(file, 1024) + b"\n")]


def _add_row(source: Source, found: Collector, file: Path, line: str) -> None:
    name, *values = line.rsplit(maxsplit=4 + len(ATTRIBUTES))
    if len(values) != 4 + len(ATTRIBUTES):
        raise BadEntry(f"{len(values)} values after the photo, where 4 for the box and 9 labels are expected")
    box = from_corner_and_size(map(number, values[:4], ("x", "y", "width", "height")))
    labels = dict(zip(ATTRIBUTES, map(number, values[4:], ATTRIBUTES), strict=True))
    for attribute, label in labels.items():
        if label not in (1, 0, -1):
            raise BadEntry(f"{attribute} is {label:g}, not 1, -1 or 0")
    photo = found.photo(name, split=source.split_of(file))
    found.mark(photo, box, None, {attribute: label > 0 for attribute, label in labels.items() if label})
