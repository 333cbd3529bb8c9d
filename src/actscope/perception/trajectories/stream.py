"""Pictures in, finished trajectories out, in constant memory.

Nine in ten points never make a trajectory. So a frame is described only once every point on it has been
judged, a trajectory's length later, and only around those that were kept.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from actscope.core.boxes import Floats, Pixels
from actscope.core.tracking_options import BINS, TrackingOptions
from actscope.perception.trajectories.histograms import patch_histograms
from actscope.perception.trajectories.points import Points
from actscope.perception.trajectories.steps import Step, steps_through

Maps: TypeAlias = Callable[[int, Step], Floats]  # a frame's number and step to (K, rows, columns)


@dataclass(frozen=True, eq=False)
class Trajectories:
    """Those that start on one frame, which counts from the first picture given."""

    start_frame: int
    scales: Floats  # (N,)
    points: Floats  # (N, length + 1, 2), in the full picture's pixels
    descriptors: Floats  # (N, D), laid out as `TrackingOptions.widths` says
    map_means: Floats  # (N, K): the mean of each map under the points


@dataclass(eq=False)
class _Cohort:
    start_frame: int
    ends: list[int]  # level k has rows ends[k] to ends[k + 1]
    scales: Floats
    paths: Floats  # in each level's own pixels
    own_steps: Floats
    histograms: Floats  # (temporal cells, N, all four descriptors)
    map_sums: Floats | float = 0.0


def trajectories(
    pictures: Iterable[Pixels], options: TrackingOptions, *, most: int | None = None, maps: Maps | None = None
) -> Generator[Trajectories]:
    """From RGB pictures of one size. Of those that start on a frame, `most` are kept, evenly spread."""
    levels: list[Points] = []
    waiting: deque[Step] = deque()
    describer = _Describer(options, maps)
    with closing(steps_through(pictures, options)) as steps:
        for frame, step in enumerate(steps):
            levels = levels or [Points(each.size, options.length, options.stride) for each in step.textured]
            for level, points in enumerate(levels):
                if frame % options.sampling_gap == 0:
                    points.sample(frame, step.textured[level])
                points.advance(frame, step.flows[level], step.own_flows[level])
            waiting.append(step)
            if len(waiting) == options.length:
                if levels:
                    describer.add(_finished(levels, frame + 1, options, most))
                yield from describer.describe(waiting.popleft())
    for step in waiting:
        yield from describer.describe(step)


def _finished(levels: list[Points], frame: int, options: TrackingOptions, most: int | None) -> _Cohort:
    scales = math.sqrt(2) ** np.arange(len(levels))
    paths, steps = zip(
        *(
            points.finish(frame, scale, stabilised=options.stabilise)
            for points, scale in zip(levels, scales, strict=True)
        ),
        strict=True,
    )
    level = np.repeat(np.arange(len(levels)), [len(each) for each in paths])
    count = min(len(level), most or len(level))
    kept = np.arange(count) * len(level) // max(count, 1)
    width = options.spatial_cells**2 * sum(BINS.values())
    return _Cohort(
        frame - options.length,
        np.searchsorted(level[kept], np.arange(len(levels) + 1)).tolist(),
        scales[level[kept]].astype(np.float32),
        np.concatenate(paths)[kept],
        np.concatenate(steps)[kept],
        np.zeros((options.temporal_cells, count, width), np.float32),
    )


class _Describer:
    """Takes the frames in order, each after every cohort that passes through it."""

    def __init__(self, options: TrackingOptions, maps: Maps | None) -> None:
        self._options, self._maps = options, maps
        self._run = options.length // options.temporal_cells  # frames in a temporal cell
        self._cohorts: deque[_Cohort] = deque()
        self._frame = 0

    def add(self, cohort: _Cohort) -> None:
        if len(cohort.scales):
            self._cohorts.append(cohort)

    def describe(self, step: Step) -> Iterator[Trajectories]:
        ages = [(cohort, self._frame - cohort.start_frame) for cohort in self._cohorts]
        counted = [(cohort, age) for cohort, age in ages if age < self._run * self._options.temporal_cells]
        for level in range(len(step.greys)):
            self._add_histograms(step, level, counted)
        if ages and self._maps:
            maps = self._maps(self._frame, step)
            for cohort, age in ages:
                points = (cohort.paths[:, age] * cohort.scales[:, None]).round().astype(np.intp)
                columns, rows = np.minimum(points, np.subtract(maps.shape[:0:-1], 1)).T
                cohort.map_sums += maps[:, rows, columns].T
        self._frame += 1
        if ages and ages[0][1] == self._options.length - 1:
            yield self._assembled(self._cohorts.popleft())

    def _add_histograms(self, step: Step, level: int, ages: list[tuple[_Cohort, int]]) -> None:
        spans = [(each, age, each.ends[level], each.ends[level + 1]) for each, age in ages]
        if spans := [span for span in spans if span[2] < span[3]]:
            points = np.concatenate([each.paths[start:stop, age] for each, age, start, stop in spans])
            options, done = self._options, 0
            found = patch_histograms(
                step.greys[level], step.own_flows[level], points, options.patch, options.spatial_cells
            )
            for cohort, age, start, stop in spans:
                cohort.histograms[age // self._run, start:stop] += found[done : done + stop - start]
                done += stop - start

    def _assembled(self, cohort: _Cohort) -> Trajectories:
        count, options = len(cohort.scales), self._options
        lengths = np.linalg.norm(cohort.own_steps, axis=2).sum(axis=1, keepdims=True)
        ends = np.cumsum([*BINS.values()]) * options.spatial_cells**2
        parts = np.split(cohort.histograms.swapaxes(0, 1) / self._run, ends[:-1], axis=2)
        return Trajectories(
            cohort.start_frame,
            cohort.scales,
            cohort.paths * cohort.scales[:, None, None],
            np.hstack(
                [cohort.own_steps.reshape(count, -1) / lengths, *(p.reshape(count, -1) for p in parts)]
            ),
            np.divide(cohort.map_sums, options.length) if self._maps else np.empty((count, 0)),
        )
