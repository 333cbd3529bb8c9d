"""Laying rows of predictions on video against a labelled video's frames and classes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import Floats, Indices
from actscope.core.errors import FileError
from actscope.core.pairing import chain_boxes
from actscope.core.video_labels import VideoLabels
from actscope.formats.ava import seconds_cut
from actscope.formats.box_rows import even_step
from actscope.formats.tube_rows import TubeRow
from actscope.metrics.tube_matching import Detection

LINK_IOU = 0.3


@dataclass(frozen=True, eq=False)
class VideoPredictions:
    """`detections` by class column. `unlabelled` has each class's best score among rows with no label."""

    detections: dict[int, list[Detection]]
    unlabelled: dict[int, float]


def video_predictions(
    video: VideoLabels, rows: Sequence[TubeRow], columns: Mapping[str, int]
) -> VideoPredictions:
    detections: dict[int, list[Detection]] = defaultdict(list)
    unlabelled: dict[int, float] = {}
    loose: dict[tuple[int, object], list[int]] = defaultdict(list)
    starts = _start_frames(video, rows)
    for position, row in enumerate(rows):
        if row.label is None:
            for name, score in row.class_scores().items():
                unlabelled[columns[name]] = max(score, unlabelled.get(columns[name], score))
        elif row.loose:
            loose[columns[row.label], row.person].append(position)
        else:
            frames = row.start_frame + np.arange(len(row.boxes))
            detections[columns[row.label]].append(
                Detection(row.score, frames, _boxes(video, row), row.frame_scores)
            )
    steps = _steps(starts, slack=any(row.seconds is not None for row in rows))
    for (column, person), positions in loose.items():
        frames = starts[positions]
        boxes = np.concatenate([_boxes(video, rows[position]) for position in positions])
        scores = np.array([rows[position].score for position in positions])
        chains = chain_boxes(steps[positions], boxes, LINK_IOU if person is None else -1)
        order = np.lexsort((frames, chains))
        for members in np.split(order, np.flatnonzero(np.diff(chains[order])) + 1):
            arrays = frames[members], boxes[members], scores[members]
            detections[column].append(Detection(float(scores[members].mean()), *arrays))
    return VideoPredictions(detections, unlabelled)


def _steps(frames: Indices, slack: int) -> Indices:
    """Numbers that are consecutive where the frames are, at whatever spacing the detector worked.

    `slack` allows for times that were rounded to frames.
    """
    distinct, position = np.unique(frames, return_inverse=True)
    gaps = np.diff(distinct)
    return np.append(0, np.cumsum(1 + (gaps > 1.5 * (even_step(gaps) or np.inf) + slack)))[position]


def _start_frames(video: VideoLabels, rows: Sequence[TubeRow]) -> Indices:
    frames = np.array([row.start_frame for row in rows], dtype=np.intp)
    timed = np.array([row.seconds is not None for row in rows], dtype=bool)
    if video.media.size is None and (timed != video.footage.rate_assumed).any():
        raise _needs_video(video, "seconds and frames")
    if timed.any():
        timing = video.footage.timing
        seconds = np.array([row.seconds for row in rows if row.seconds is not None])
        frames[timed] = timing.frame_at(seconds - seconds_cut(seconds.min(), timing.frames, timing.rate))
    return frames


def _boxes(video: VideoLabels, row: TubeRow) -> Floats:
    if video.media.size is None and row.in_fractions != video.footage.in_fractions:
        raise _needs_video(video, "fractions and pixels")
    return row.boxes * (2 * video.media.size) if row.in_fractions and video.media.size else row.boxes


def _needs_video(video: VideoLabels, units: str) -> FileError:
    cause = f"this video is missing or unreadable, and comparing {units} needs it"
    return FileError(video.media.path, f"{cause}: the labels use the one and the predictions the other")
