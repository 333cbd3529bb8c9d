"""Our own `predictions.jsonl` taken as labels, so that corrected predictions can be trained on."""

from __future__ import annotations

from pathlib import Path

from actscope.formats.collector import Collector
from actscope.formats.parsing import BadEntry, read_lines, tidy_name
from actscope.formats.prediction_rows import FILE_NAME, Row, parse_row
from actscope.formats.source import Source


def recognises(source: Source) -> bool:
    return source.path.suffix.lower() == ".jsonl" if source.is_file else (source.root / FILE_NAME).is_file()


def read(source: Source, found: Collector) -> None:
    found.task_of_boxes = "actions"
    file = file_of(source)
    rows: dict[str, Row] = {}
    for place, line in read_lines(file):
        with found.at(file, place):
            rows[place] = parse_row(line)
    found.classes = list(dict.fromkeys(name for row in rows.values() for name in row.scores or ()))
    attributes = dict.fromkeys(
        [*found.classes, *(name for row in rows.values() for name in row.labels or ())]
    )
    for place, row in rows.items():
        with found.at(file, place):
            photo = found.photo(where_it_was(row.media, file))
            if row.labels is not None:
                # The labels are what a person corrects; the scores only say which others were considered.
                considered = [*row.scores, *row.labels] if row.scores else attributes
                found.mark(photo, row.box, None, {tidy_name(name): name in row.labels for name in considered})
            elif row.label is None:
                raise BadEntry("its label is null")
            else:
                found.mark(photo, row.box, str(row.label))


def file_of(source: Source) -> Path:
    return source.path if source.is_file else source.root / FILE_NAME


def where_it_was(media: str, file: Path) -> str | Path:
    """`media` is relative to where `predict` ran: here, or most likely a folder above its output."""
    for folder in (file.parent, Path(), *file.absolute().parents):
        try:
            if (folder / media).exists():
                return folder / media
        except OSError:
            break
    return media
