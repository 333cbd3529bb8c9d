"""Dense trajectories of a video, as Wang's DenseTrack gives them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from actscope.core.boxes import Floats
from actscope.core.errors import ActscopeError, FileError, MediaError
from actscope.core.files import replacing, require_writable
from actscope.core.tracking_options import TrackingOptions
from actscope.core.tracks import USUAL_RATE
from actscope.formats.probing import probe
from actscope.formats.trajectory_rows import to_text, write_npz
from actscope.media.frame_folder import Salvaged, open_frames
from actscope.perception.trajectories import stream

_MAX_POINTS_KEPT = 200_000_000  # 3 GB or so
_LAST_FRACTION = 0.999


class Trajectories:
    """Iterating gives (N, 436) rows, of the trajectories that end on each frame in turn.

    `end_frame` is the last one used. `options` are the fields of `TrackingOptions`. Of a damaged video, the
    rows of what can be read come before its error.
    """

    def __init__(
        self,
        video: str | os.PathLike[str],
        *,
        start_frame: int = 0,
        end_frame: int | None = None,
        **options: Any,
    ) -> None:
        self.path, self.options = Path(video), TrackingOptions(**options)
        if start_frame < 0 or (end_frame is not None and end_frame < start_frame):
            raise ActscopeError(f"Frames cannot run from {start_frame} to {end_frame}. They count from 0.")
        seen = probe(self.path, USUAL_RATE)
        self._size, length = seen.size, seen.timing.frames or 0
        self._start, self._stop = start_frame, None if end_frame is None else end_frame + 1
        self._frames = min(length, self._stop or length) - start_frame
        if self._frames <= 0:
            raise MediaError(self.path, f"it has {length} frames, so none is numbered {start_frame}")
        if np.prod(self._size) * (self.options.length / self.options.stride) ** 2 > _MAX_POINTS_KEPT:
            cause = "too many points at this size. Choose a larger stride or a shorter length"
            raise MediaError(self.path, cause)

    def __iter__(self) -> Iterator[Floats]:
        with Salvaged(open_frames(self.path)) as video:
            yield from self._rows(video)

    def print(self, file: IO[bytes]) -> None:
        file.writelines(to_text(rows, self.options) for rows in self)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """As named arrays if the name ends in `.npz`, and otherwise as text."""
        target = Path(path)
        if target.exists() and not overwrite:
            raise FileError(target, "this is already here. Choose another name, or pass --overwrite")
        if target.exists() and target.samefile(self.path):
            raise FileError(target, "this is the video itself. Choose another name")
        require_writable(target.parent)
        with Salvaged(open_frames(self.path)) as video, replacing(target) as draft:
            if target.suffix.lower() == ".npz":
                write_npz(draft, self._rows(video), self.options)
            else:
                with draft.open("wb") as file:
                    file.writelines(to_text(rows, self.options) for rows in self._rows(video))

    def _rows(self, video: Salvaged) -> Iterator[Floats]:
        pictures = (frame.to_rgb(*frame.size) for frame in islice(video, self._start, self._stop))
        for found in stream.trajectories(pictures, self.options):
            ones, centres = np.ones(len(found.scales)), found.points.mean(axis=1)
            last = found.start_frame + self.options.length
            middle = (last - self.options.length / 2) / self._frames
            columns = [
                (self._start + last) * ones,
                centres,
                found.points.std(axis=1),
                np.linalg.norm(np.diff(found.points, axis=1), axis=2).sum(axis=1),
                found.scales,
                np.column_stack([centres / self._size, middle * ones]).clip(0, _LAST_FRACTION),
            ]
            yield np.hstack([np.column_stack(columns), found.descriptors], dtype=np.float32)
