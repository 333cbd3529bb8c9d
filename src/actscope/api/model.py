"""A model, and the ways to get one without training: from words, or from a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from actscope.core.boxes import Floats
from actscope.core.defaults import KEY_SECONDS
from actscope.core.errors import ActscopeError, BatchError, MediaError, ModelError
from actscope.core.results import Result
from actscope.core.settings import People, Settings, require_choice
from actscope.learning.heads import ContextHead, Link
from actscope.learning.words import clean_labels, weights_from_words
from actscope.media.files import find_media, is_video
from actscope.methods.rstar.photos import Photo, Request, describe
from actscope.methods.rstar.predict import judge_photo
from actscope.methods.tubes.predict import predict_video
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.observer import ContextObserver, Describer
from actscope.perception.runtime import Precision, Runtime
from actscope.perception.text import phrase_weights
from actscope.store.folder import Stored, read_model, write_model
from actscope.store.record import Pretrained, Record, Split, Training
from actscope.temporal.predictor import TubePredictor, check_key_seconds

if TYPE_CHECKING:
    from actscope.api.given_boxes import GivenBoxes
    from actscope.api.labelled import Data
    from actscope.methods.rstar.train import Progress
    from actscope.metrics.precision import ApForm
    from actscope.metrics.scores import Scores

AnyPath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = AnyPath | Image.Image | NDArray[Any]

_ONLY_PHOTOS = "a model for attributes takes photos, not video"


class Model:
    """Made by `from_words`, `train` and `load`."""

    def __init__(self, stored: Stored, describer: Describer, key_seconds: float = KEY_SECONDS) -> None:
        self._stored, self._key_seconds, record = stored, key_seconds, stored.record
        self.describer = describer
        self.head = ContextHead(record.classes, record.link, stored.weights, record.settings)
        self.classes: tuple[str, ...] = record.classes
        self.task: str = record.task
        self.settings: Settings = record.settings
        self.training: Training | None = record.training
        self.split: Split = stored.split

    def predict(
        self, sources: Source | Iterable[Source], *, boxes: GivenBoxes | None = None
    ) -> Iterator[Result]:
        """The people in photos and the tubes in videos, as they are found.

        Takes files, folders, PIL images and RGB arrays. Bad files are raised after the results of the rest.
        `boxes` replaces the detector's people in photos: labels in any format, or an (N, 4) array.
        """
        problems = []
        for results in self.predict_each(_items(sources), boxes=boxes):
            try:
                yield from results
            except MediaError as problem:
                problems.append(problem)
        if problems:
            raise BatchError.of(problems)

    def predict_each(
        self,
        items: Iterable[Photo],
        *,
        boxes: GivenBoxes | None = None,
        on_progress: Callable[[float], None] | None = None,
    ) -> Iterator[Iterator[Result]]:
        """The results of each file or picture in turn. Reading a bad one's results raises its `MediaError`.

        `on_progress` is given the share of the current video that is done.
        """
        boxes_of = None
        if boxes is not None:
            from actscope.api.given_boxes import box_source

            boxes_of = box_source(boxes)
        takes_video = boxes is None and self.task == "actions"
        for are_videos, group in groupby(items, lambda item: takes_video and _is_video(item)):
            if not are_videos:
                yield from self._predict_photos(group, boxes_of)
                continue
            for path in group:
                assert isinstance(path, Path)
                yield predict_video(self.stream(media=str(path)), path, on_progress)

    def stream(self, *, media: str | None = None, lag: int | None = 2) -> TubePredictor:
        """A predictor to push frames into. `media` is only copied into its tubes."""
        if self.task != "actions":
            raise ActscopeError(f"{_ONLY_PHOTOS.capitalize()}.")
        observer = ContextObserver(self.describer, self.head)
        return TubePredictor(observer, media=media, key_seconds=self._key_seconds, lag=lag)

    def evaluate(
        self,
        data: Data,
        *,
        fold: int | None = None,
        format: str | None = None,
        task: str | None = None,
        people: People | None = None,
        per_photo: bool = False,
        ap: ApForm = "voc2010",
        seed: int = 0,
        out: AnyPath | None = None,
        overwrite: bool = False,
        on_progress: Progress = lambda stage, done, total: None,
    ) -> Scores:
        """Scores on the labels' test split, or with none, on the photos that the model was not trained on.

        `fold` and `people` default to those of training. `out` is a folder for the predictions and scores.
        """
        from actscope.api.evaluating import evaluate
        from actscope.api.labelled import read_people
        from actscope.api.results_folder import ResultsFolder

        people = people or self.settings.people
        require_choice("people", people, People)
        folder = None if out is None else ResultsFolder(Path(out), overwrite=overwrite)
        dataset = read_people(data, format, task, self.task)
        if fold is None:
            fold = self.training.fold if self.training and self.training.fold <= dataset.folds else 1
        return evaluate(
            self,
            dataset,
            fold=fold,
            people=people,
            per_photo=per_photo,
            ap=ap,
            seed=seed,
            folder=folder,
            on_progress=on_progress,
        )

    def save(self, folder: AnyPath, *, overwrite: bool = False) -> None:
        write_model(Path(folder), self._stored, overwrite=overwrite)

    def request_for(self, photo: Photo) -> Request:
        """For everybody that the detector finds."""
        return Request(photo, whole_if_nobody=self._stored.record.whole_photo_if_nobody)

    def _predict_photos(
        self, photos: Iterable[Photo], boxes_of: Callable[[Photo], Floats] | None
    ) -> Iterator[Iterator[Result]]:
        def request(photo: Photo) -> Request | MediaError:
            if isinstance(photo, Path) and is_video(photo):
                return MediaError(
                    photo, "given boxes apply to photos, not video" if boxes_of else _ONLY_PHOTOS
                )
            try:
                return Request(photo, boxes_of(photo)) if boxes_of else self.request_for(photo)
            except MediaError as problem:
                return problem

        to_describe, to_name = tee(photos)
        for features, photo in zip(describe(self.describer, map(request, to_describe)), to_name, strict=True):
            yield judge_photo(self.head, str(photo) if isinstance(photo, Path) else None, features)


def from_words(
    labels: str | Iterable[str],
    *,
    device: str = "auto",
    precision: Precision = "fast",
    key_seconds: float = KEY_SECONDS,
    backbone: AnyPath | None = None,
    detector: AnyPath | None = None,
) -> Model:
    """A model for the named actions, such as `["running", "riding a bike"]` or the same with commas.

    `backbone` (a SigLIP 2) and `detector` (a DETR-like one) are Hugging Face names or folders.
    """
    classes = clean_labels(labels)
    check_key_seconds(key_seconds)
    runtime = Runtime.choose(device, precision)
    describer = Describer.of(Settings.of(backbone=backbone, detector=detector), runtime)
    if not describer.backbone_weights.reads_text:
        raise ModelError(f"{backbone}: labels in words need a fixed-resolution SigLIP 2 as the backbone")
    embed = partial(phrase_weights, checkpoint=describer.backbone_weights, runtime=runtime)
    record = new_record(describer, classes, "open")
    return Model(
        Stored(record, weights_from_words(classes, embed), describer.thing_vectors, Split()),
        describer,
        key_seconds,
    )


def load(
    folder: AnyPath,
    *,
    device: str = "auto",
    precision: Precision = "fast",
    key_seconds: float = KEY_SECONDS,
    backbone: AnyPath | None = None,
    detector: AnyPath | None = None,
) -> Model:
    """A saved model. `backbone` and `detector` say where the pretrained weights that it used are now."""
    check_key_seconds(key_seconds)
    runtime, stored = Runtime.choose(device, precision), read_model(Path(folder))
    record = stored.record

    def locate(moved: AnyPath | None, name: str, used: Pretrained) -> Checkpoint:
        checkpoint = Checkpoint.locate(os.fspath(moved or name), used.revision)
        if checkpoint.signature != used.signature:
            raise ModelError(
                f"{moved or name}: these are not the weights that {folder} was made with, {name}"
            )
        return checkpoint

    describer = Describer(
        record.settings,
        locate(backbone, record.settings.backbone, record.backbone),
        locate(detector, record.settings.detector, record.detector),
        stored.thing_vectors,
        runtime,
    )
    return Model(stored, describer.with_tuned(stored.tuned), key_seconds)


def new_record(describer: Describer, classes: tuple[str, ...], link: Link) -> Record:
    backbone, detector = describer.backbone_weights, describer.detector_weights
    # A folder is recorded in full, since the model may be loaded from anywhere.
    settings = replace(
        describer.settings,
        backbone=describer.settings.backbone if backbone.revision else str(backbone.folder),
        detector=describer.settings.detector if detector.revision else str(detector.folder),
    )
    return Record(
        method="rstar",
        task="attributes" if link == "logistic" else "actions",
        classes=classes,
        link=link,
        settings=settings,
        backbone=Pretrained(backbone.revision, backbone.signature),
        detector=Pretrained(detector.revision, detector.signature),
    )


def _is_video(item: Photo) -> bool:
    return isinstance(item, Path) and is_video(item)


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
