"""The codebook, from excerpts of the training videos."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby

import numpy as np

from actscope.core.boxes import Floats
from actscope.core.errors import MediaError
from actscope.core.progress import Progress
from actscope.core.settings import Settings
from actscope.core.threads import map_ahead
from actscope.core.tracks import FrameSet
from actscope.learning.codebook import learn_words
from actscope.media.frame_folder import Salvaged, open_frames
from actscope.methods.saliency.watching import Footage, at_working_rate, tracking_key, tracking_options
from actscope.perception.cache import digest
from actscope.perception.feature_cache import FeatureCache
from actscope.perception.trajectories.stream import trajectories

_SAMPLES_A_WORD = 25
_SAMPLES_AN_EXCERPT, _FEWEST_EXCERPTS = 500, 100
_EXCERPT_SECONDS = 1.5

Span = tuple[float, float]


def vocabulary(spans: Mapping[Footage, Sequence[Span]], settings: Settings, on_progress: Progress) -> Floats:
    """From the labelled [start, end) seconds of each video. It has no words if nothing moves."""
    wanted = _SAMPLES_A_WORD * settings.words
    excerpts = _excerpts(spans, max(_FEWEST_EXCERPTS, wanted // _SAMPLES_AN_EXCERPT), settings)
    chosen = [(footage.content, each.spans.tolist()) for footage, each in excerpts.items()]
    cache, key = FeatureCache(), digest(chosen, tracking_key(settings), settings.words, settings.seed)
    if stored := cache.get(key):
        return stored["words"]
    samples, total = (
        [np.empty((0, sum(tracking_options(settings).widths.values())), np.float32)],
        sum(map(len, excerpts.values())),
    )

    def sample(footage: Footage) -> list[Floats]:
        with suppress(MediaError):  # reported when the video is watched in full
            return list(_descriptors(footage, excerpts[footage], settings, 3 * wanted / total))
        return []

    for done, found in enumerate(map_ahead(sample, excerpts, workers=2, ahead=2), 1):
        samples += found
        on_progress("Sampling trajectories", done, len(excerpts))
    joined = np.concatenate(samples)
    kept = joined[np.random.default_rng(settings.seed).permutation(len(joined))[:wanted]]
    words = learn_words(kept, settings.words, settings.seed, partial(on_progress, "Learning the codebook"))
    cache.put(key, {"words": words})
    return words


def _excerpts(
    spans: Mapping[Footage, Sequence[Span]], count: int, settings: Settings
) -> dict[Footage, FrameSet]:
    """In milliseconds. Spans take turns, in an order that depends on their videos' content alone."""
    candidates = []
    for footage, labelled in spans.items():
        rate = min(footage.rate, settings.frame_rate or footage.rate)
        seconds = max(_EXCERPT_SECONDS, 2 * settings.track_length / rate)
        for start, end in labelled:
            starts = np.arange(start, max(end - seconds, start + 1e-6), seconds)
            order = digest(footage.content, start, settings.seed)
            turns = np.random.default_rng(int(order, 16)).permutation(starts)[:count]
            candidates += [(turn, order, footage, first, first + seconds) for turn, first in enumerate(turns)]
    chosen: dict[Footage, list[Span]] = {}
    for _, _, footage, first, last in sorted(candidates, key=lambda each: each[:2])[:count]:
        chosen.setdefault(footage, []).append((1000 * first, 1000 * last + 1))
    return {footage: FrameSet.of_spans(each) for footage, each in chosen.items()}


def _descriptors(
    footage: Footage, excerpts: FrameSet, settings: Settings, a_millisecond: float
) -> Iterator[Floats]:
    frames = at_working_rate(Salvaged(open_frames(footage.path, footage.rate)), settings)
    edges, random = excerpts.spans.ravel(), np.random.default_rng(settings.seed)
    for passed, run in groupby(frames, lambda frame: np.searchsorted(edges, 1000 * frame.seconds, "right")):
        if passed == len(edges):
            return
        if passed % 2:
            pictures = (frame.picture(settings.working_side).pixels for frame in run)
            found = trajectories(pictures, tracking_options(settings), most=settings.tracks_a_frame or 400)
            if each := [cohort.descriptors for cohort in found]:
                share = round(a_millisecond * (edges[passed] - edges[passed - 1])) + 1
                yield random.permutation(np.concatenate(each))[:share].copy()
