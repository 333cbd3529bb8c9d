"""UCF101-24 as released: `CLASS/VIDEO.xgtf` in ViPER's XML, with frames from 1."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from actscope.core.tracks import FrameSet, Track
from actscope.formats.cvat import numbers_of
from actscope.formats.marks import from_corner_and_size
from actscope.formats.parsing import BadEntry, Element, line_of, read_xml, truth
from actscope.formats.source import Source
from actscope.formats.ucf_lists import UcfLists, group_of
from actscope.formats.video_collector import Clip, VideoCollector, checked_frames


def recognises(source: Source) -> bool:
    return bool(source.files(".xgtf"))


def read(source: Source, found: VideoCollector) -> None:
    lists = UcfLists(source, found)
    for file in source.files(".xgtf"):
        with found.at(file):
            # Any later source file describes the clip's earlier release.
            described = read_xml(file).find("{*}data/{*}sourcefile")
            if described is None:
                raise BadEntry("it has no <sourcefile> under <data>")
            video = found.video(file.stem, group=group_of(file.stem))
            video.splits = lists.splits(file.stem)
            found.count_repeats(video)
            _add_people(found, file, video, described.findall("{*}object[@name='PERSON']"))


def _add_people(found: VideoCollector, file: Path, video: Clip, people: list[Element]) -> None:
    named = re.fullmatch(r"v_(\w+)_g\d+_c\d+", file.stem)
    label = named[1] if named else file.absolute().parent.name
    flags = [[flag for flag in person.iter("{*}bvalue") if truth(flag.get("value"))] for person in people]
    if people and not any(flags):
        found.note(f"nobody is marked as acting, so everybody is taken to do {label}")
    for position, person in enumerate(people):
        with found.at(file, line_of(person)):
            track, seen = _track(person)
            acting = FrameSet.of_spans([span for flag in flags[position] for span in _spans(flag)])
            acting = acting if any(flags) else seen
            edges = np.union1d(seen.spans, acting.spans)
            for start, stop in np.stack([edges[:-1], edges[1:]], axis=1)[seen.holds(edges[:-1])]:
                part = track.between(start, stop)
                found.track(video, position, part.frames, part.boxes, label if acting.holds(start) else None)


def _track(person: Element) -> tuple[Track, FrameSet]:
    """The person's boxes, each of which holds over a span, and the frames that have one."""
    boxes, spans = {}, []
    for shape in person.iter("{*}bbox"):
        for start, stop in _spans(shape):
            boxes[start] = boxes[stop - 1] = from_corner_and_size(numbers_of(shape, "x y width height"))
            spans.append((start, stop))
    if not boxes:
        raise BadEntry("this person has no boxes")
    frames = sorted(boxes)
    track = Track(
        0, np.array(frames), np.array([boxes[frame] for frame in frames]), np.ones(len(frames), bool)
    )
    return track, FrameSet.of_spans(spans)


def _spans(element: Element) -> list[tuple[int, int]]:
    text = element.get("framespan", "")
    pairs = re.findall(r"(\d{1,15}):(\d{1,15})", text)
    if not pairs:
        raise BadEntry(f"framespan {text!r} is not first:last")
    return [(first, last + 1) for first, last in checked_frames(np.array(pairs, dtype=float) - 1).tolist()]
