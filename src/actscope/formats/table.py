"""A CSV table: a photo on each row, with a label or yes/no columns, and perhaps a box and a split."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from actscope.core.boxes import Box
from actscope.core.dataset import Split
from actscope.core.errors import FileError
from actscope.formats.collector import Collector
from actscope.formats.marks import Photo, from_corner_and_size, traits_from
from actscope.formats.parsing import BadEntry, is_unknown, name_key, number, read_bytes, read_text, truth
from actscope.formats.source import Source
from actscope.formats.splits import split_named
from actscope.media.files import PHOTO_SUFFIXES

# Each role's column names, as `name_key` leaves them, likeliest first.
_ROLES = {
    "file": "file filename filepath path imagepath image imagename imagefile img photo media imageid",
    "label": "label labels class classname action activity category",
    "split": "split subset set partition",
    "fold": "fold",
    "group": "group video subject",
    "x1": "x1 xmin left xtl x",
    "y1": "y1 ymin top ytl y",
    "x2": "x2 xmax right xbr",
    "y2": "y2 ymax bottom ybr",
    "width": "w width",
    "height": "h height",
}
_NOT_ATTRIBUTES = {"", "id", "index"}

_Row = tuple[str, list[str]]  # place and cells


def recognises(source: Source) -> bool:
    return bool(_tables(source))


def read(source: Source, found: Collector) -> None:
    folds: dict[Photo, str] = {}
    labels: set[str] = set()
    for file in _tables(source) or source.files(".csv", ".tsv"):
        with found.at(file):
            labels |= _read_table(source, found, file, folds)
    # Boxes that all have one class leave no action to choose.
    found.task_of_boxes = "objects" if len(labels - {""}) == 1 else "actions"
    order = sorted(set(folds.values()), key=lambda fold: (len(fold), fold))
    for photo, fold in folds.items():
        photo.splits = tuple("test" if each == fold else "train" for each in order)


def _tables(source: Source) -> list[Path]:
    """In a folder, the tables that name photos in their first lines; others may be logs or notes."""
    if source.is_file:
        return source.files(".csv", ".tsv", ".txt")
    marks = [suffix.encode() for suffix in PHOTO_SUFFIXES] + [b"label"]
    heads = {
        file: read_bytes(file, 4096).lower().replace(b"\0", b"") for file in source.files(".csv", ".tsv")
    }
    return [file for file, head in heads.items() if any(mark in head for mark in marks)]


def _read_table(source: Source, found: Collector, file: Path, folds: dict[Photo, str]) -> set[str]:
    """Returns what the label column holds, in good rows and bad alike."""
    (header_place, header), rows = _header_and_rows(file)
    roles = _roles(header)
    corners = _box_roles(roles, file, header_place)
    wants_flags = "label" not in roles or found.task == "attributes"
    flags = _flag_columns(header, roles, rows) if wants_flags else []
    if "label" not in roles and not flags:
        cause = f"no `label` column and no yes/no columns among {', '.join(filter(None, header))}"
        raise FileError(file, cause, header_place)
    found.classes += [header[column] for column in flags]

    for place, cells in rows:
        with found.at(file, place):
            if any(cells[len(header) :]):
                raise BadEntry(f"{len(cells)} cells under {len(header)} columns; quote text with separators")
            cells += [""] * (len(header) - len(cells))
            row = {role: cells[column] for role, column in roles.items()}
            split = _split(row["split"]) if "split" in row else source.split_of(file)
            photo = found.photo(row["file"], split=split, group=row.get("group") or None)
            if row.get("fold") and "split" not in row:
                folds.setdefault(photo, row["fold"])
            box = _box(row, corners, photo)
            traits = traits_from({header[column]: cells[column] for column in flags})
            if odd := [name for name, value in traits.items() if not isinstance(value, bool)]:
                raise BadEntry(f"{odd[0]} is {cells[header.index(odd[0])]!r}, not yes, no or empty")
            for label in re.split(r"[;|]", row.get("label", "")):
                found.mark(photo, box, label, traits)
    label_columns = [roles["label"]] if "label" in roles else []
    return {name_key(cells[column]) for _, cells in rows for column in label_columns}


def _header_and_rows(file: Path) -> tuple[_Row, list[_Row]]:
    """The header is the first row with a file column and another; the separator is the one that shows it."""
    text = read_text(file)
    for separator in ",;\t|":
        rows = _rows(file, text, separator)
        for _, (place, cells) in zip(range(20), rows, strict=False):
            filled = list(filter(None, cells))
            if len(filled) > 1 and Path(filled[0]).suffix.lower() in PHOTO_SUFFIXES:
                if len(filled) > 2:
                    cause = "no header names the columns; add one, such as file,label,x1,y1,x2,y2"
                    raise FileError(file, cause, place)
                return (place, ["file", "label"]), [(place, cells), *rows]
            if len(filled) > 1 and "file" in _roles(cells):
                return (place, cells), [row for row in rows if row[1] != cells]  # tables joined end to end
    raise FileError(file, "no header with a `file` column was found; expected one such as file,label")


def _rows(file: Path, text: str, separator: str) -> Iterator[_Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != "\t"
    )
    start = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield f"line {start}", cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise FileError(file, f"not valid CSV: {error}", f"line {start}") from error


def _roles(header: list[str]) -> dict[str, int]:
    keys = [name_key(name) for name in header]
    matches = {
        role: [keys.index(name) for name in names.split() if name in keys] for role, names in _ROLES.items()
    }
    return {role: columns[0] for role, columns in matches.items() if columns}


def _box_roles(roles: dict[str, int], file: Path, place: str) -> tuple[str, ...]:
    """With two corners, `width` and `height` are the photo's; with one, they are the box's."""
    for corners in (("x1", "y1", "x2", "y2"), ("x1", "y1", "width", "height")):
        if all(role in roles for role in corners):
            return corners
    if roles.keys() & {"x1", "y1", "x2", "y2"}:
        raise FileError(file, "a box needs the columns x1, y1, x2, y2, or x, y, width, height", place)
    return ()


def _flag_columns(header: list[str], roles: dict[str, int], rows: list[_Row]) -> list[int]:
    """The columns that are mostly yes or no, so that one slip is reported and does not hide its column."""
    flags = []
    for column, name in enumerate(header):
        if column not in roles.values() and name_key(name) not in _NOT_ATTRIBUTES:
            known = [
                cells[column] for _, cells in rows if column < len(cells) and not is_unknown(cells[column])
            ]
            if 2 * sum(truth(cell) is not None for cell in known) > len(known):
                flags.append(column)
    return flags


def _split(cell: str) -> Split | None:
    split = split_named(cell)
    if cell and split is None:
        raise BadEntry(f"split {cell!r} is not train, val or test")
    return split


def _box(row: dict[str, str], corners: tuple[str, ...], photo: Photo) -> Box | None:
    if all(is_unknown(row[role]) for role in corners):
        return None
    a, b, c, d = (number(row[role], role) for role in corners)
    if max(a, b, c, d) <= 1:  # no person is one pixel, so these are fractions of the picture
        if photo.size is None:
            raise BadEntry("the box is in fractions of a photo whose size is not known")
        width, height = photo.size
        a, b, c, d = a * width, b * height, c * width, d * height
    return (a, b, c, d) if "x2" in corners else from_corner_and_size((a, b, c, d))
