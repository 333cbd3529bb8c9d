"""AVA's CSV, with each tube's box on every whole second, and its list of actions."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence

import numpy as np

from actscope.formats.writers.predicted import NO_LABEL, Predicted, short_names
from actscope.formats.writers.tables import as_csv


def files(predicted: Predicted) -> Iterator[tuple[str, str]]:
    classes = [name for name in predicted.tube_classes if name != NO_LABEL]
    yield "annotations.csv", as_csv(_rows(predicted, classes))
    items = (
        f"item {{\n  name: {json.dumps(name, ensure_ascii=False)}\n  id: {number}\n}}\n"
        for number, name in enumerate(classes, 1)
    )
    yield "action_list.pbtxt", "".join(items)


def _rows(predicted: Predicted, classes: list[str]) -> Iterator[Sequence[object]]:
    names = short_names(each.path.with_suffix("") for each in predicted.tubes)
    for video in predicted.tubes:
        frames = video.timing.frame_at(
            np.arange(math.ceil(video.timing.seconds_at(video.timing.frames or 0)))
        )
        people, rows = list(dict.fromkeys(row.person for row in video.rows)), []
        for row in (row for row in video.rows if row.label in classes):
            for second in range(
                *np.searchsorted(frames, [row.start_frame, row.start_frame + len(row.boxes)])
            ):
                box = (row.boxes[frames[second] - row.start_frame] / np.tile(video.size, 2)).round(4).tolist()
                rows.append(
                    (
                        names[video.path.with_suffix("")],
                        second,
                        *box,
                        classes.index(str(row.label)) + 1,
                        people.index(row.person),
                    )
                )
        yield from sorted(rows)
