"""The stretches of labelled video that are trained on: each instance, or windows along a timeline."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from actscope.core.dataset import NO, YES, Dataset, Instance, Media, Targets
from actscope.learning.reservoir import Reservoir

MAX_WINDOWS = 3000
_WINDOW_SECONDS = (1.0, 4.0)
_BLOCKS = 5  # of a recording, where there are too few recordings to cross-validate on


@dataclass(frozen=True, eq=False)
class Sample:
    media: Media
    start_seconds: float
    end_seconds: float
    targets: Targets  # (classes,)
    group: int


def open_span(instance: Instance) -> tuple[float, float]:
    """In seconds, but endless if it reaches the last frame, so that a video is seen as in prediction."""
    assert instance.track and instance.media.footage
    start, end = instance.seconds
    return start, math.inf if instance.track.stop_frame == instance.media.footage.timing.frames else end


def of_instances(dataset: Dataset, groups: Mapping[Media, int]) -> list[Sample]:
    return [
        Sample(each.media, *open_span(each), targets, groups[each.media])
        for each, targets in zip(dataset.instances, dataset.targets(), strict=True)
    ]


def usual_window_seconds(dataset: Dataset) -> float:
    """Half of a usual event, within limits."""
    lengths = [end - start for start, end in (each.seconds for each in dataset.instances if each.label)]
    return round(float(np.clip(np.median(lengths or 0) / 2, *_WINDOW_SECONDS)), 2)


def of_timeline(
    dataset: Dataset, groups: Mapping[Media, int], window_seconds: float, seed: int
) -> list[Sample]:
    """Windows overlap by half, and have the classes of their middle moment. Rare kinds are kept whole."""
    kept = Reservoir[Sample](MAX_WINDOWS, seed)
    for sample in _windows(dataset, groups, window_seconds):
        kept.offer(sample, sample.targets.tobytes())
    return kept.items()


def _windows(dataset: Dataset, groups: Mapping[Media, int], window_seconds: float) -> Iterator[Sample]:
    blocks, half = _BLOCKS if len(set(groups.values())) < 3 else 1, window_seconds / 2
    for media, rows in dataset.rows_by_media().items():
        assert media.footage
        length = media.footage.timing.seconds_at(media.footage.timing.frames or 1)
        middles = np.arange(min(half, length) / 2, length, half)
        targets = np.full((len(middles), len(dataset.classes)), NO, np.int8)
        for event in (dataset.instances[row] for row in rows):
            if event.label:
                targets[
                    slice(*np.searchsorted(middles, event.seconds)), dataset.classes.index(event.label)
                ] = YES
        for middle, row in zip(middles.tolist(), targets, strict=True):
            group = groups[media] * blocks + int(blocks * middle / length)
            yield Sample(media, max(0.0, middle - half), middle + half, row, group)
