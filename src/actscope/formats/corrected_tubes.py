"""Our own tubes in `predictions.jsonl` taken as labels, so that corrected tubes can be trained on."""

from __future__ import annotations

import numpy as np

from actscope.formats import corrected
from actscope.formats.parsing import BadEntry, read_bytes, read_lines
from actscope.formats.source import Source
from actscope.formats.tube_rows import parse_tube_row
from actscope.formats.video_collector import VideoCollector


def recognises(source: Source) -> bool:
    return corrected.recognises(source) and b'"start_frame"' in read_bytes(corrected.file_of(source))


def read(source: Source, found: VideoCollector) -> None:
    file = corrected.file_of(source)
    considered: dict[str, None] = {}
    for place, line in read_lines(file):
        with found.at(file, place):
            row = parse_tube_row(line)
            if row.loose:
                raise BadEntry("this row is a single box, not a tube")
            considered.update(dict.fromkeys(row.scores or ()))
            video = found.video(corrected.where_it_was(row.media, file))
            person = place if row.person is None else (row.model, row.person)
            found.track(video, person, row.start_frame + np.arange(len(row.boxes)), row.boxes, row.label)
    found.classes = list(considered)
