"""What every model can do, whichever method it uses."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from actscope.core.boxes import Floats
from actscope.core.dataset import Dataset, Media
from actscope.core.errors import ActscopeError, BatchError, MediaError
from actscope.core.progress import Progress
from actscope.core.results import Result
from actscope.core.settings import People, Settings, require_choice
from actscope.media.files import PHOTO_SUFFIXES, find_media, is_video
from actscope.perception.cache import digest
from actscope.report.render import render_photo, render_video
from actscope.store.folder import Stored, write_model
from actscope.store.record import Split, Training
from actscope.temporal.predictor import LAG, TubePredictor

if TYPE_CHECKING:
    from actscope.api.given_boxes import GivenBoxes
    from actscope.api.labelled import Data
    from actscope.metrics.precision import ApForm
    from actscope.metrics.scores import Scores
    from actscope.perception.prints import Print

AnyPath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = AnyPath | Image.Image | NDArray[Any]
Item: TypeAlias = Path | Image.Image | NDArray[Any]
BoxesOf: TypeAlias = Callable[[Item], Floats]
OnFrame: TypeAlias = Callable[[float, TubePredictor | None], None]

_ONLY_VIDEO = "a model that was trained on video takes videos and folders of frames, not photos"


@dataclass(frozen=True)
class Exam:
    """The labelled files that a model is scored on. It adds those that it cannot read to `problems`."""

    dataset: Dataset
    prints: Mapping[Media, Print]
    people: People
    problems: list[str]
    on_progress: Progress


class Model(ABC):
    """Made by `from_words`, `train` and `load`."""

    def __init__(self, stored: Stored) -> None:
        self._stored, record = stored, stored.record
        self.classes: tuple[str, ...] = record.classes
        self.task: str = record.task
        self.method: str = record.method
        self.settings: Settings = record.settings
        self.training: Training | None = record.training
        self.split: Split = stored.split
        self.several_at_once: bool = record.link == "logistic"
        self.takes_photos: bool = record.task not in ("tubes", "clips")

    @property
    def fingerprint(self) -> str:
        """Changes when the predictions would."""
        tensors = (np.asarray(each, np.float32).tobytes() for _, each in sorted(self._stored.tensors.items()))
        return digest(self._stored.record, self._how_it_runs(), *tensors)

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
        items: Iterable[Item],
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
                yield self._checked_video(item, on_frame, first_state)
                first_state = b""

    def stream(self, *, media: str | None = None, lag: int | None = LAG) -> TubePredictor:
        """A predictor to push frames into. `media` is only copied into its tubes."""
        raise ActscopeError(f"A {self.method} model takes whole files, not a stream of frames.")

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

    def group_weights(self) -> dict[str, dict[str, float]]:
        """For each class, each pooling cell's share of its weight."""
        raise ActscopeError(f"Only a saliency model weighs groups, and this one is {self.method}.")

    def render(self, source: Path, results: Sequence[Result], target: Path) -> None:
        """An annotated copy: MP4 for a video or a folder of frames, and JPEG for a photo."""
        (render_video if is_video(source) or source.is_dir() else render_photo)(source, results, target)

    @abstractmethod
    def sit(self, exam: Exam) -> Sequence[Result]:
        """The results that `evaluate` scores, from cached features where there are any."""

    @abstractmethod
    def _how_it_runs(self) -> object:
        """What changes the predictions, besides what is stored."""

    def _predict_photos(self, photos: Iterable[Item], boxes_of: BoxesOf | None) -> Iterator[Iterator[Result]]:
        raise ActscopeError(f"{_ONLY_VIDEO.capitalize()}.")

    def _predict_video(self, path: Path, on_frame: OnFrame, state: bytes) -> Iterator[Result]:
        raise MediaError(path, f"a {self.method} model takes photos, not video")

    def _checked_video(self, item: Item, on_frame: OnFrame, state: bytes) -> Iterator[Result]:
        if not isinstance(item, Path):
            raise ActscopeError(f"{_ONLY_VIDEO.capitalize()}. Push single frames into `stream()`.")
        if item.suffix.lower() in PHOTO_SUFFIXES and item.is_file():
            raise MediaError(item, _ONLY_VIDEO)
        yield from self._predict_video(item, on_frame, state)


def _is_video(item: Item) -> bool:
    return isinstance(item, Path) and is_video(item)


def _items(sources: Source | Iterable[Source], *, frame_folders: bool) -> Iterator[Item]:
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
