"""A video's trajectories, coded as they come, and the backbone's looks at its key frames."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from actscope.core.boxes import Floats, Pixels
from actscope.core.settings import Settings
from actscope.core.tracking_options import TrackingOptions
from actscope.core.tracks import USUAL_RATE
from actscope.learning.codebook import Coder
from actscope.learning.pooling import rank_cells
from actscope.media.frame import Frame
from actscope.media.frame_folder import Salvaged, open_frames
from actscope.methods.saliency.pieces import Codes, Looks, Piece
from actscope.perception.backbone import Backbone, View
from actscope.perception.flow import as_planes, quick_flow
from actscope.perception.saliency import patch_means, saliency_maps
from actscope.perception.trajectories.steps import Step
from actscope.perception.trajectories.stream import Trajectories, trajectories

_PIECE_SECONDS, _PIECE_TRAJECTORIES, _PIECE_LOOKS = 10.0, 8000, 16
_FEWEST_LOOKS = 4
_LOOK_SIDE = 448
_RATE_SLACK = 0.8  # of a frame's time: video a little faster than the limit keeps every frame


@dataclass(frozen=True)
class Footage:
    """`content` is the key under which what is seen is cached, if it is to be. A folder plays at `rate`."""

    path: Path
    rate: float = USUAL_RATE
    content: str | None = None


def tracking_options(settings: Settings) -> TrackingOptions:
    return TrackingOptions(length=settings.track_length, flow=settings.flow, stabilise=settings.stabilise)


def tracking_key(settings: Settings) -> object:
    """Changes when the trajectories would."""
    limits = settings.working_side, settings.frame_rate, settings.tracks_a_frame, settings.map_gap
    return tracking_options(settings), limits


def at_working_rate(frames: Iterable[Frame], settings: Settings) -> Iterator[Frame]:
    latest = -math.inf
    for frame in frames:
        if not settings.frame_rate or frame.seconds - latest >= _RATE_SLACK / settings.frame_rate:
            latest = frame.seconds
            yield frame


def coded_pieces(
    footage: Footage,
    settings: Settings,
    coder: Coder,
    on_progress: Callable[[float], None],
    *,
    trails: bool = False,
) -> Generator[Piece[Codes]]:
    video = open_frames(footage.path, footage.rate)
    frames, options = Salvaged(video), tracking_options(settings)
    times: list[float] = []
    size = np.ones(2)

    def pictures() -> Iterator[Pixels]:
        for frame in at_working_rate(frames, settings):
            pixels = frame.picture(settings.working_side).pixels
            size[:] = pixels.shape[1::-1]
            times.append(frame.seconds)
            on_progress(min(1.0, frame.seconds / (video.declared_seconds or math.inf)))
            yield pixels

    def middle(found: Trajectories) -> float:
        return (times[found.start_frame] + times[found.start_frame + options.length]) / 2

    def coded(batch: list[Trajectories]) -> Codes:
        counts, steps = [len(each.scales) for each in batch], options.length + 1
        points = _joined([each.points for each in batch], steps, 2) / size
        moments = [times[each.start_frame : each.start_frame + steps] for each in batch]
        words, shares = coder(_joined([each.descriptors for each in batch], sum(options.widths.values())))
        return Codes(
            np.repeat(np.array(list(map(middle, batch))), counts),
            points.mean(axis=1).astype(np.float16),
            _joined([each.map_means for each in batch], 3),
            words,
            shares.astype(np.float16),
            np.dstack([points, np.repeat(np.reshape(moments, (-1, steps)), counts, axis=0)])[
                :, : steps * trails
            ],
        )

    batch: list[Trajectories] = []
    maps = _Maps(settings.map_gap)
    for found in trajectories(pictures(), options, most=settings.tracks_a_frame or None, maps=maps):
        full = sum(len(each.scales) for each in batch) >= _PIECE_TRAJECTORIES
        if full or (batch and middle(found) - middle(batch[0]) >= _PIECE_SECONDS):
            yield Piece(coded(batch), middle(found))
            batch = []
        batch.append(found)
    yield Piece(
        coded(batch), frames.end_seconds, last=True, damage=frames.damage.cause if frames.damage else None
    )


def _joined(arrays: list[Floats], *shape: int) -> Floats:
    return np.concatenate([np.empty((0, *shape), np.float32), *arrays])


class _Maps:
    """A frame's saliency stands for the next `gap` frames."""

    def __init__(self, gap: int) -> None:
        self._gap, self._stale_from, self._maps = gap, 0, np.empty(0, np.float32)

    def __call__(self, frame: int, step: Step) -> Floats:
        if frame >= self._stale_from:
            self._maps, self._stale_from = saliency_maps(step.pixels, step.own_flows[0]), frame + self._gap
        return self._maps


def look_pieces(
    footage: Footage, settings: Settings, backbone: Backbone, on_progress: Callable[[float], None]
) -> Generator[Piece[Looks]]:
    """Key frames are evenly spread, and closer together in a short video."""
    video = open_frames(footage.path, footage.rate)
    frames, length, spacing = Salvaged(video), video.declared_seconds, max(settings.key_seconds, 1e-3)
    spacing = length / max(_FEWEST_LOOKS, round(length / spacing)) if length else spacing
    due, waiting = spacing / 2, list[tuple[float, View, Floats]]()
    before = latest = None

    def looked() -> Looks:
        seconds, views, cells = zip(*waiting, strict=True)
        waiting.clear()
        return Looks(np.array(seconds), np.array(backbone.pool_patches(views, cells), np.float16))

    for frame in frames:
        before, latest = latest, frame
        if frame.seconds + frame.duration_seconds > due:
            if len(waiting) == _PIECE_LOOKS:
                yield Piece(looked(), frame.seconds)
                on_progress(min(1.0, frame.seconds / (length or math.inf)))
            waiting.append(_planned(frame, before or frame, settings, backbone))
            due += spacing * math.ceil((frame.seconds + frame.duration_seconds - due) / spacing)
    assert latest
    if not waiting:
        waiting.append(_planned(latest, before or latest, settings, backbone))
    yield Piece(
        looked(), frames.end_seconds, last=True, damage=frames.damage.cause if frames.damage else None
    )


def _planned(
    frame: Frame, before: Frame, settings: Settings, backbone: Backbone
) -> tuple[float, View, Floats]:
    """The frame's patches, ranked by each saliency."""
    picture, side = frame.picture(_LOOK_SIDE), backbone.trained_side
    pixels, earlier = (each.picture(settings.working_side).pixels for each in (frame, before))
    maps = saliency_maps(pixels, as_planes(quick_flow(pixels, earlier), *pixels.shape[1::-1]))
    numbers = np.arange(1, 2**settings.levels - 1)[:, None, None]
    cells = [(rank_cells(patch_means(each, side), settings.levels) == numbers).any(axis=1) for each in maps]
    return frame.seconds, View(picture, picture.whole, side, side), np.vstack([np.ones(side**2), *cells])
