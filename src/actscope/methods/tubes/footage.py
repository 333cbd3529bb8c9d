"""The people followed through a labelled video. They do not depend on the labels, and are cached in parts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count

from actscope.core.errors import IncompleteVideoError
from actscope.core.snapshot import from_arrays, to_arrays
from actscope.core.video_labels import VideoLabels
from actscope.media.frame import Frame
from actscope.media.frame_folder import open_frames
from actscope.methods.tubes.predict import decoded
from actscope.perception.cache import digest
from actscope.perception.feature_cache import FeatureCache
from actscope.perception.watching import FrozenWatcher
from actscope.temporal.keyframes import KeyFrames, KeyState
from actscope.temporal.predictor import LAG, STATE_CLASSES
from actscope.temporal.tracking import Stretch, Tracker

PART_FRAMES = 6000


@dataclass(frozen=True)
class _Part:
    """`keys` and `tracker` are where the next part starts. The last part has no keys."""

    stretches: list[Stretch]
    keys: KeyState | None
    tracker: Tracker
    damage: str | None = None


def stretches_in(
    video: VideoLabels, content: str, watcher: FrozenWatcher, key_seconds: float, cache: FeatureCache
) -> Iterator[Stretch]:
    """Those that prediction would give. Of a damaged video, what can be read, and then its error."""
    path, rate = video.media.path, video.footage.timing.rate
    part, frames = _Part([], KeyState(key_seconds), Tracker(LAG)), None
    with ExitStack() as stack:
        for start in count(0, PART_FRAMES):
            key = digest(watcher.key, float(key_seconds), content, path.is_dir() and rate, start, PART_FRAMES)
            if arrays := cache.get(key):
                part, frames = from_arrays(arrays, [_Part, *STATE_CLASSES]), None
                stack.close()
            else:
                frames = frames or stack.enter_context(decoded(open_frames(path, rate), start))
                part = _follow(frames, start + PART_FRAMES, part, watcher)
                cache.put(key, to_arrays(part))
            yield from part.stretches
            if part.damage:
                raise IncompleteVideoError(path, part.damage)
            if not part.keys:
                return


def _follow(frames: Iterator[Frame], stop: int, before: _Part, watcher: FrozenWatcher) -> _Part:
    assert before.keys
    keys, tracker, stretches, damage = KeyFrames(watcher, before.keys), before.tracker, [], None
    try:
        for frame in frames:
            for event in keys.push(frame):
                stretches += tracker.take(event, watcher)
            if frame.index + 1 == stop:
                return _Part(stretches, keys.state, tracker)
    except IncompleteVideoError as error:
        damage = error.cause
    for event in keys.flush():
        stretches += tracker.take(event, watcher)
    return _Part(stretches, None, tracker, damage)
