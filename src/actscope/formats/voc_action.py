"""VOC Action: Pascal VOC files whose people have a 0 or 1 for each action under `<actions>`."""

from __future__ import annotations

from pathlib import Path

from actscope.formats import voc
from actscope.formats.collector import Collector
from actscope.formats.marks import Mark, traits_from
from actscope.formats.parsing import BadEntry, line_of, number, read_lines
from actscope.formats.source import Source
from actscope.formats.splits import split_named

_CATCH_ALL = "other"


def recognises(source: Source) -> bool:
    return any(source.files_with(".xml", b"<bndbox", b"<actions>"))


def read(source: Source, found: Collector) -> None:
    if found.task == "objects":
        voc.read(source, found)
        return
    found.task = found.task or "actions"
    found.unscored = (_CATCH_ALL,)
    lists = voc.list_files(source, "action")
    files = list(source.files_with(".xml", b"<actions>"))
    if others := len(source.files(".xml")) - len(files):
        found.note(f"annotation files with no <actions>: {others}", left_out=True)

    people: dict[tuple[str, float], Mark] = {}
    for file, photo, entry in voc.objects(source, found, files, lists):
        with found.at(file, line_of(entry)):
            # A person's label is the first action set, so the catch-all goes last.
            flags = sorted(entry.iterfind("actions/*"), key=lambda flag: flag.tag == _CATCH_ALL)
            if not flags:
                raise BadEntry("this object has no <actions>")
            traits = traits_from({str(flag.tag): flag.text for flag in flags})
            found.classes += [name for name in traits if name not in found.classes]
            position = 1 + sum(1 for _ in entry.itersiblings("object", preceding=True))
            people[file.stem, position] = found.mark(
                photo, voc.box_of(entry), None, traits, ignored=voc.is_difficult(entry)
            )
    for file in lists:
        _forget_ignored(found, file, people)


def _forget_ignored(found: Collector, file: Path, people: dict[tuple[str, float], Mark]) -> None:
    """In `ACTION_SPLIT.txt`, a 0 takes that person out of that action's score."""
    action, _, split = file.stem.rpartition("_")
    if action not in found.classes or not split_named(split):
        return
    for place, line in read_lines(file):
        with found.at(file, place):
            if len(fields := line.split()) != 3:
                raise BadEntry(f"{len(fields)} values, where photo, person number and label are expected")
            person = people.get((fields[0], number(fields[1], "the person number")))
            if person and number(fields[2], "the label") == 0:
                person.traits.pop(action, None)
