"""Stanford 40 Actions: Pascal VOC files with an `<action>`, and lists in `ImageSplits`."""

from __future__ import annotations

from actscope.formats import voc
from actscope.formats.collector import Collector
from actscope.formats.parsing import line_of, text_of
from actscope.formats.source import Source


def recognises(source: Source) -> bool:
    return any(source.files_with(".xml", b"<bndbox", b"<action>"))


def read(source: Source, found: Collector) -> None:
    found.task = found.task or "actions"
    lists = voc.list_files(source, "imagesplits")
    for file, photo, entry in voc.objects(source, found, source.files(".xml"), lists):
        with found.at(file, line_of(entry)):
            found.mark(photo, voc.box_of(entry), text_of(entry, "action"))
