"""A model on live video: what starts and ends, as it happens."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from actscope.api.model import Model
from actscope.core.boxes import Box
from actscope.core.errors import ActscopeError
from actscope.media.live import LiveVideo
from actscope.media.sample import street_footage
from actscope.media.video import Video
from actscope.temporal.labelling import Doing

_REPORT_SECONDS = 10.0
_WARMING_FRAME = 125  # of the demo's footage; it shows a person

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Event:
    """`seconds` count from the first frame. `behind_seconds` is the age of the latest frame seen."""

    media: str
    event: Literal["start", "end"]
    person: int
    label: str
    score: float
    box: Box
    seconds: float
    behind_seconds: float


class Watch:
    """Iterating gives events until the pipe ends or `stop` is called. Every start is followed by its end."""

    def __init__(self, model: Model, source: str) -> None:
        if model.task == "clips" or model.settings.networks == "published":
            raise ActscopeError("This model judges whole shots or videos, so it cannot follow a live one.")
        self._model, self._video = model, LiveVideo(source)
        self._stream = model.stream(lag=0)
        self.frames, self.behind_seconds = 0, 0.0

    @property
    def dropped(self) -> int:
        return self._video.dropped

    def stop(self) -> None:
        self._video.stop()

    def __iter__(self) -> Iterator[Event]:
        self._warm_up()
        before: Mapping[tuple[int, str], Doing] = {}
        seconds, reported, due = 0.0, 0, 0.0
        for entry in self._video:
            if entry:
                self._stream.push(entry[0])
                self.frames, seconds = self.frames + 1, entry[0].seconds
                self.behind_seconds = time.monotonic() - entry[1]
            else:
                self._stream.flush()
            now = {(each.person, each.label): each for each in self._stream.doings()}
            yield from self._changes(before, now, seconds)
            before = now
            if self.dropped > reported and time.monotonic() >= due:
                log.warning(
                    "Falling behind: %d frames dropped so far, %.1f s late.",
                    self.dropped,
                    self.behind_seconds,
                )
                reported, due = self.dropped, time.monotonic() + _REPORT_SECONDS
        yield from self._changes(before, {}, seconds)

    def _changes(
        self, before: Mapping[tuple[int, str], Doing], now: Mapping[tuple[int, str], Doing], seconds: float
    ) -> Iterator[Event]:
        when = round(seconds, 3), round(self.behind_seconds, 3)
        yield from (
            Event(self._video.name, "end", *each, *when) for key, each in before.items() if key not in now
        )
        yield from (
            Event(self._video.name, "start", *each, *when) for key, each in now.items() if key not in before
        )

    def _warm_up(self) -> None:
        """Networks and kernels load when they are first needed, which must not be while frames wait."""
        stream = self._model.stream(lag=0)
        for frame in islice(Video(street_footage()), _WARMING_FRAME, _WARMING_FRAME + 16):
            stream.push(frame)
        stream.flush()
