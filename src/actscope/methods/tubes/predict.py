"""A video file or a folder of frames through the video loop, with decoding in another thread."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Protocol

from actscope.core.errors import IncompleteVideoError
from actscope.core.results import Tube
from actscope.core.threads import read_ahead
from actscope.core.tracks import USUAL_RATE
from actscope.media.frame import Frame
from actscope.media.frame_folder import FrameFolder, open_frames
from actscope.media.video import Video

_PIXELS_AHEAD = 40_000_000
_MAX_FRAMES_AHEAD = 32


class Stream(Protocol):
    @property
    def next_frame(self) -> int: ...

    def push(self, frame: Frame) -> Sequence[Tube]: ...

    def flush(self) -> Sequence[Tube]: ...


def predict_video(
    predictor: Stream,
    path: Path,
    on_progress: Callable[[float], None] | None = None,
    folder_rate: float = USUAL_RATE,
) -> Iterator[Tube]:
    """From the predictor's next frame. Of a damaged video, the tubes in what can be read, then its error.

    `on_progress` is given the share done after each frame, when all of that frame's tubes have been taken.
    """
    video = open_frames(path, folder_rate)
    try:
        with decoded(video, predictor.next_frame) as frames:
            for frame in frames:
                yield from predictor.push(frame)
                if on_progress:
                    on_progress(min(1.0, frame.seconds / (video.declared_seconds or float("inf"))))
    except IncompleteVideoError:
        yield from predictor.flush()
        raise
    yield from predictor.flush()


def decoded(video: Video | FrameFolder, start: int = 0) -> closing[Generator[Frame]]:
    ahead = min(_MAX_FRAMES_AHEAD, 1 + _PIXELS_AHEAD // max(1, video.frame_pixels))
    return closing(read_ahead(map(_with_thumbnail, islice(video, start, None)), ahead))


def _with_thumbnail(frame: Frame) -> Frame:
    _ = frame.thumbnail
    return frame
