"""A model, and the way to get one from words alone."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from actscope.core.defaults import DEFAULT_BACKBONE, DEFAULT_DETECTOR, KEY_SECONDS
from actscope.core.errors import ActscopeError, BatchError, MediaError
from actscope.core.results import Person, Tube
from actscope.learning.words import clean_labels, head_from_words
from actscope.media.files import find_media, is_video
from actscope.methods.rstar.predict import Photo, predict_photos
from actscope.methods.tubes.predict import predict_video
from actscope.perception.backbone import Backbone
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.detector import Detector
from actscope.perception.observer import ContextObserver
from actscope.perception.runtime import Precision, Runtime
from actscope.perception.text import TOKENIZER, embed_phrases, logit_scale
from actscope.temporal.predictor import TubePredictor, check_key_seconds

Source: TypeAlias = str | os.PathLike[str] | Image.Image | NDArray[Any]


class Model:
    def __init__(self, observer: ContextObserver, runtime: Runtime, key_seconds: float) -> None:
        self._observer, self._runtime, self._key_seconds = observer, runtime, key_seconds

    @property
    def classes(self) -> tuple[str, ...]:
        return self._observer.classes

    def predict(self, sources: Source | Iterable[Source]) -> Iterator[Person | Tube]:
        """The people in photos and the tubes in videos, as they are found.

        Takes files, folders, PIL images and RGB arrays. Bad files are raised after the results of the rest.
        """
        problems = []
        for results in self.predict_each(_items(sources)):
            try:
                yield from results
            except MediaError as problem:
                problems.append(problem)
        if problems:
            raise BatchError.of(problems)

    def predict_each(
        self, items: Iterable[Photo], *, on_progress: Callable[[float], None] | None = None
    ) -> Iterator[Iterator[Person] | Iterator[Tube]]:
        """The results of each file or picture in turn. Reading a bad one's results raises its `MediaError`.

        `on_progress` is given the share of the current video that is done.
        """
        for are_videos, group in groupby(items, lambda item: isinstance(item, Path) and is_video(item)):
            if not are_videos:
                yield from predict_photos(self._observer, group, self._runtime)
                continue
            for path in group:
                assert isinstance(path, Path)
                yield predict_video(self.stream(media=str(path)), path, on_progress)

    def stream(self, *, media: str | None = None, lag: int | None = 2) -> TubePredictor:
        """A predictor to push frames into. `media` is only copied into its tubes."""
        return TubePredictor(self._observer, media=media, key_seconds=self._key_seconds, lag=lag)


def from_words(
    labels: str | Iterable[str],
    *,
    device: str = "auto",
    precision: Precision = "fast",
    key_seconds: float = KEY_SECONDS,
    backbone: str | os.PathLike[str] = DEFAULT_BACKBONE,
    detector: str | os.PathLike[str] = DEFAULT_DETECTOR,
) -> Model:
    """A model for the named actions, such as `["running", "riding a bike"]` or the same with commas.

    `backbone` (a SigLIP 2) and `detector` (a DETR-like one) are Hugging Face names or folders.
    """
    classes = clean_labels(labels)
    check_key_seconds(key_seconds)
    runtime = Runtime.choose(device, precision)
    backbone_weights = Checkpoint.locate(os.fspath(backbone), (TOKENIZER,))
    detector_weights = Checkpoint.locate(os.fspath(detector))
    parts = Detector(detector_weights, runtime), Backbone(backbone_weights, runtime)
    head = head_from_words(
        classes,
        lambda phrases: embed_phrases(phrases, backbone_weights, runtime),
        logit_scale(backbone_weights),
    )
    return Model(ContextObserver(*parts, head), runtime, key_seconds)


def _items(sources: Source | Iterable[Source]) -> Iterator[Photo]:
    single = isinstance(sources, str | os.PathLike | Image.Image | np.ndarray) or not isinstance(
        sources, Iterable
    )
    for source in [sources] if single else sources:  # type: ignore[union-attr]
        if isinstance(source, str | os.PathLike):
            yield from find_media(Path(source))
        elif isinstance(source, Image.Image | np.ndarray):
            yield source.copy()  # it is read later, in another thread, and the caller may reuse it
        else:
            raise ActscopeError(
                f"Cannot predict on a {type(source).__name__}. Give a path, a PIL image or an array."
            )
