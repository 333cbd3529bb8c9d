"""Tubes as published: for each action, the best paths through every key frame's scored regions."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from actscope.core.boxes import Floats, nms
from actscope.core.results import Tube
from actscope.perception.watching import Watcher
from actscope.temporal.keyframes import KeyFrame, ShotEnd
from actscope.temporal.labelling import Judge
from actscope.temporal.linking import link_boxes
from actscope.temporal.windows import Window

_NMS_IOU = 0.3
_TUBES = 10  # for each action
_MAX_KEY_FRAMES = 2000  # then the tubes end and others begin, so that memory stays bounded


@dataclass
class ActionLinker:
    """Its tubes span a shot, or the part of one in which every key frame has a region."""

    media: str | None
    first_frame: int = 0
    times: list[tuple[float, float]] = field(default_factory=list)  # of each frame from the first
    frames: list[int] = field(default_factory=list)
    regions: list[list[Floats]] = field(default_factory=list)  # by key frame and action: (N, 5) box and score
    tubes: int = 0

    def take(self, event: KeyFrame | ShotEnd, watcher: Watcher, judge: Judge) -> list[Tube]:
        span = event.tail if isinstance(event, ShotEnd) else event.span
        if self.times:
            self.times[-1:] = span.times
        if isinstance(event, ShotEnd):
            return self._link(judge.manner.classes)
        boxes, tubes = event.found.people, []
        if event.cut or not len(boxes) or len(self.frames) >= _MAX_KEY_FRAMES:
            del self.times[-1:]
            tubes = self._link(judge.manner.classes)
        if len(boxes):
            if not self.times:
                self.first_frame, self.times = span.last_frame, span.times[-1:]
            glimpses = event.glimpses(watcher, np.arange(len(boxes)))
            scores = np.array([judge(Window([glimpse], 0)).scores for glimpse in glimpses])
            self.frames.append(span.last_frame)
            self.regions.append(
                [np.column_stack([boxes, each])[nms(boxes, each, _NMS_IOU)] for each in scores.T]
            )
        return tubes

    def _link(self, classes: tuple[str, ...]) -> list[Tube]:
        tubes, every_frame = [], self.first_frame + np.arange(len(self.times))
        for name, regions in zip(classes, zip(*self.regions, strict=True), strict=False):
            paths = link_boxes([each[:, :4] for each in regions], [each[:, 4] for each in regions])
            for path in islice(paths, _TUBES):
                chosen = np.array([each[node] for each, node in zip(regions, path.nodes, strict=True)])
                rows = np.column_stack([np.interp(every_frame, self.frames, column) for column in chosen.T])
                self.tubes += 1
                tubes.append(
                    Tube(
                        media=self.media,
                        person=self.tubes,
                        label=name,
                        score=path.score,
                        scores={name: path.score},
                        start_frame=self.first_frame,
                        start_seconds=self.times[0][0],
                        end_seconds=self.times[-1][1],
                        boxes=rows[:, :4],
                        frame_scores=rows[:, 4],
                        evidence=None,
                        evidence_frame=None,
                    )
                )
        self.times, self.frames, self.regions = [], [], []
        return tubes
