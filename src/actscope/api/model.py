"""A model, whichever way it was made."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import groupby, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from actscope.core.boxes import Floats
from actscope.core.errors import ActscopeError, BatchError, MediaError
from actscope.core.results import Clip, Result, Tube
from actscope.core.settings import People, Settings, require_choice
from actscope.core.tracks import USUAL_RATE
from actscope.learning.heads import ContextHead
from actscope.media.files import PHOTO_SUFFIXES, find_media, is_video
from actscope.methods.frames.pooling import pooled
from actscope.methods.rstar.photos import Photo, Request, describe
from actscope.methods.rstar.predict import judge_photo
from actscope.methods.tubes.judge import HeadJudge
from actscope.methods.tubes.predict import predict_video
from actscope.perception.cache import digest
from actscope.perception.describer import Describer
from actscope.perception.watching import FrozenWatcher, Watcher
from actscope.store.folder import Stored, write_model
from actscope.store.record import Split, Training
from actscope.temporal.predictor import LAG, TubePredictor

if TYPE_CHECKING:
    from actscope.api.given_boxes import GivenBoxes
    from actscope.api.labelled import Data
    from actscope.core.progress import Progress
    from actscope.metrics.precision import ApForm
    from actscope.metrics.scores import Scores

AnyPath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = AnyPath | Image.Image | NDArray[Any]

OnFrame: TypeAlias = Callable[[float, TubePredictor | None], None]

_ONLY_VIDEO = "a model that was trained on video takes videos and folders of frames, not photos"


class Model:
    """Made by `from_words`, `train` and `load`."""

    def __init__(
        self, stored: Stored, describer: Describer, key_seconds: float | None = None, runners_up: float = 1.0
    ) -> None:
        self._stored, record = stored, stored.record
        self.describer = describer.with_tuned(stored.tuned if record.method == "rstar" else None)
        self.head = ContextHead(record.classes, record.link, stored.weights, record.settings)
        self.judge = HeadJudge(self.head, stored.habits)
        self.classes: tuple[str, ...] = record.classes
        self.task: str = record.task
        self.settings: Settings = record.settings
        self.training: Training | None = record.training
        self.split: Split = stored.split
        self.takes_photos: bool = record.method == "rstar"
        self.key_seconds: float = record.settings.key_seconds if key_seconds is None else key_seconds
        self.runners_up: float = runners_up

    @cached_property
    def watcher(self) -> Watcher:
        if self.settings.networks == "frozen":
            return FrozenWatcher(self.describer, with_motion=not self.takes_photos)
        from actscope.perception.tube_network import TwoNetworks

        assert self._stored.tuned
        return TwoNetworks.load(self.describer, self._stored.tuned)

    @property
    def fingerprint(self) -> str:
        """Changes when the predictions would."""
        weights = [np.asarray(each, np.float32).tobytes() for each in vars(self.head.weights).values()]
        return digest(self._stored.record, self.describer.key, self.key_seconds, self.runners_up, *weights)

    def predict(
        self, sources: Source | Iterable[Source], *, boxes: GivenBoxes | None = None
    ) -> Iterator[Result]:
        """The people in photos and the tubes in videos, as they are found.

        Takes files, folders, PIL images and RGB arrays. Bad files are raised after the results of the rest.
        `boxes` replaces the detector's people in photos: labels in any format, or an (N, 4) array.
        """
        problems = []
        for results in self.predict_each(_items(sources, frame_folders=not self.takes_photos), boxes=boxes):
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
        on_frame: OnFrame = lambda share, stream: None,
        first_state: bytes = b"",
    ) -> Iterator[Iterator[Result]]:
        """The results of each file or picture in turn. Reading a bad one's results raises its `MediaError`.

        `on_frame` is given the share of the current video that is done, and a predictor that could be saved
        there. With that as `first_state`, the first video goes on from the next frame.
        """
        boxes_of = None
        if boxes is not None:
            from actscope.api.given_boxes import box_source

            if not self.takes_photos:
                raise ActscopeError(f"Given boxes apply to photos, and {_ONLY_VIDEO}.")
            boxes_of = box_source(boxes)
        for are_videos, group in groupby(
            items, lambda item: not self.takes_photos or (boxes is None and _is_video(item))
        ):
            if not are_videos:
                yield from self._predict_photos(group, boxes_of)
                continue
            for item in group:
                yield self.predict_video(item, on_frame, first_state)
                first_state = b""

    def predict_video(
        self,
        path: Photo,
        on_frame: OnFrame = lambda share, stream: None,
        state: bytes = b"",
        folder_rate: float = USUAL_RATE,
    ) -> Iterator[Tube | Clip]:
        """One video file, or one folder of frames that plays at `folder_rate`."""
        if not isinstance(path, Path):
            raise ActscopeError(f"{_ONLY_VIDEO.capitalize()}. Push single frames into `stream()`.")
        if path.suffix.lower() in PHOTO_SUFFIXES and path.is_file():
            raise MediaError(path, _ONLY_VIDEO)
        stream, whole = self.stream(media=str(path)), self.task == "clips"
        if state:
            stream.restore(io.BytesIO(state))
        tubes = predict_video(
            stream, path, lambda share: on_frame(share, None if whole else stream), folder_rate
        )
        yield from pooled(str(path), self.classes, tubes) if whole else tubes

    def stream(self, *, media: str | None = None, lag: int | None = LAG) -> TubePredictor:
        """A predictor to push frames into. `media` is only copied into its tubes."""
        return TubePredictor(
            self.watcher,
            self.judge,
            media=media,
            key_seconds=self.key_seconds,
            lag=lag,
            runners_up=self.runners_up,
            linking="action" if self.settings.networks == "published" else "person",
        )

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
        if dataset.task == "clips" != self.task or (not dataset.on_video and not self.takes_photos):
            raise ActscopeError(f"A model for {self.task} cannot be scored on labels for {dataset.task}.")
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
                return MediaError(photo, "given boxes apply to photos, not video")
            try:
                return Request(photo, boxes_of(photo)) if boxes_of else self.request_for(photo)
            except MediaError as problem:
                return problem

        to_describe, to_name = tee(photos)
        for features, photo in zip(describe(self.describer, map(request, to_describe)), to_name, strict=True):
            yield judge_photo(self.head, str(photo) if isinstance(photo, Path) else None, features)


def _is_video(item: Photo) -> bool:
    return isinstance(item, Path) and is_video(item)


def _items(sources: Source | Iterable[Source], *, frame_folders: bool) -> Iterator[Photo]:
    single = isinstance(sources, str | os.PathLike | Image.Image | np.ndarray) or not isinstance(
        sources, Iterable
    )
    for source in [sources] if single else sources:  # type: ignore[union-attr]
        if isinstance(source, str | os.PathLike):
            yield from find_media(Path(source), frame_folders=frame_folders)
        elif isinstance(source, Image.Image | np.ndarray):
            yield source.copy()  # it is read later, in another thread, and the caller may reuse it
        else:
            raise ActscopeError(
                f"Cannot predict on a {type(source).__name__}. Give a path, a PIL image or an array."
            )
