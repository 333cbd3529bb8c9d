"""Who did what and when, as a table for a spreadsheet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from actscope.formats.writers.predicted import Predicted, short_names
from actscope.formats.writers.tables import as_csv

_Event = tuple[float, float, object, str, float]  # start, end, who, what and its score


def files(predicted: Predicted) -> Iterator[tuple[str, str]]:
    """With a byte order mark, without which Excel misreads accents."""
    yield "events.csv", "\ufeff" + as_csv(_rows(predicted))


def _rows(predicted: Predicted) -> Iterator[Sequence[object]]:
    names = short_names([*(each.path for each in predicted.tubes), *(each.path for each in predicted.clips)])
    events: dict[str, list[_Event]] = {name: [] for name in names.values()}
    for video in predicted.tubes:
        at = video.timing.seconds_at
        events[names[video.path]] += [
            (at(row.start_frame), at(row.start_frame + len(row.boxes)), row.person, row.label, row.score)
            for row in video.rows
            if row.label is not None
        ]
    for clip in predicted.clips:
        length = clip.timing.seconds_at(clip.timing.frames or 0)
        for row in clip.rows:
            for label in row.labels or ([] if row.label is None else [str(row.label)]):
                events[names[clip.path]].append(
                    (row.span[0], min(row.span[1], length), None, label, row.class_scores()[label])
                )
    yield "file", "who", "what", "start", "end", "duration", "score"
    for name, found in events.items():
        for start, end, who, what, score in sorted(found, key=lambda event: event[:2]):
            yield name, who, what, round(start, 3), round(end, 3), round(end - start, 3), round(score, 4)
