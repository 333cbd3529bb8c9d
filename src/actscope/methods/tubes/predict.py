"""A video file through the video loop, with decoding in another thread."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from actscope.core.errors import IncompleteVideoError
from actscope.core.results import Tube
from actscope.core.threads import read_ahead
from actscope.media.frame import Frame
from actscope.media.video import Video
from actscope.temporal.predictor import TubePredictor

_PIXELS_AHEAD = 40_000_000
_MAX_FRAMES_AHEAD = 32


def predict_video(
    predictor: TubePredictor, path: Path, on_progress: Callable[[float], None] | None = None
) -> Iterator[Tube]:
    """Of a damaged video, the tubes in what can be read, and then its `IncompleteVideoError`."""
    video = Video(path)
    ahead = min(_MAX_FRAMES_AHEAD, 1 + _PIXELS_AHEAD // max(1, video.frame_pixels))
    try:
        with closing(read_ahead(map(_with_thumbnail, video), ahead)) as frames:
            for frame in frames:
                yield from predictor.push(frame)
                if on_progress and video.declared_seconds:
                    on_progress(min(1.0, frame.seconds / video.declared_seconds))
    except IncompleteVideoError:
        yield from predictor.flush()
        raise
    yield from predictor.flush()


def _with_thumbnail(frame: Frame) -> Frame:
    _ = frame.thumbnail
    return frame
