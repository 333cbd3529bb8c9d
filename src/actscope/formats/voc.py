"""Pascal VOC: an XML file a photo, with 1-based inclusive corners."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from actscope.core.boxes import Box
from actscope.core.dataset import Split
from actscope.formats.collector import Collector
from actscope.formats.marks import Photo, traits_from
from actscope.formats.parsing import BadEntry, Element, line_of, number, read_xml, text_of, truth
from actscope.formats.source import Source
from actscope.formats.splits import split_lists, split_of_folders
from actscope.media.files import PHOTO_SUFFIXES


def recognises(source: Source) -> bool:
    return any(source.files_with(".xml", b"<annotation", b"<bndbox"))


def read(source: Source, found: Collector) -> None:
    for file, photo, entry in objects(source, found, source.files(".xml"), list_files(source, "main")):
        with found.at(file, line_of(entry)):
            extras = entry.iterfind("attributes/attribute")
            traits = traits_from({text_of(extra, "name"): text_of(extra, "value") for extra in extras})
            found.mark(photo, box_of(entry), text_of(entry, "name"), traits, ignored=is_difficult(entry))


def list_files(source: Source, folder: str) -> list[Path]:
    """The text files in the folders of that name, such as `ImageSets/Main`."""
    if source.is_file:
        return []
    return [file for file in source.all_files if (file.parent.name.lower(), file.suffix) == (folder, ".txt")]


def objects(
    source: Source, found: Collector, files: Iterable[Path], lists: list[Path]
) -> Iterator[tuple[Path, Photo, Element]]:
    """Each `<object>` of `files` with its photo, whose split comes from `lists` or else from its folder."""
    listed: dict[str, list[tuple[Path, str, Split]]] = {}
    for list_file, place, line, split in split_lists(lists):
        listed.setdefault(_stem(line), []).append((list_file, place, split))
    read_stems = set()
    for file in files:
        read_stems.add(file.stem)
        entries: list[Element] = []
        with found.at(file):
            root = read_xml(file)
            photo = _photo(source, found, file, root)
            entries = root.findall("object")
            for list_file, place, split in listed.get(file.stem, ()):
                with found.at(list_file, place):
                    found.photo(photo.path, split=split)
        yield from ((file, photo, entry) for entry in entries)
    for stem, ((list_file, place, _), *_) in listed.items():
        if stem not in read_stems:
            with found.at(list_file, place):
                raise BadEntry(f"{stem} has no annotation file")


def box_of(entry: Element) -> Box:
    x1, y1, x2, y2 = (
        number(entry.findtext(f"bndbox/{tag}"), tag) for tag in ("xmin", "ymin", "xmax", "ymax")
    )
    return x1 - 1, y1 - 1, x2, y2


def is_difficult(entry: Element) -> bool:
    return bool(truth(text_of(entry, "difficult")))


def _stem(line: str) -> str:
    path = Path(line.replace("\\", "/"))
    return path.stem if path.suffix.lower() in PHOTO_SUFFIXES else path.name


def _photo(source: Source, found: Collector, file: Path, root: Element) -> Photo:
    if root.tag != "annotation":
        raise BadEntry(f"starts with <{root.tag!s}>, not with Pascal VOC's <annotation>")
    split = split_of_folders(source.folders_of(file))
    stated = text_of(root, "filename") or file.stem
    # Files are often renamed in pairs, which leaves <filename> stale; the shared stem is surer.
    names = [stated, file.stem] if _stem(stated) == file.stem else [file.stem, stated]
    name = next(filter(None, (source.find_photo(each, file, split) for each in names)), stated)
    width, height = (number(text_of(root, f"size/{side}") or 0, side) for side in ("width", "height"))
    return found.photo(name, split=split, frame=(width, height))
