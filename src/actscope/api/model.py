"""What every model can do, whichever method it uses."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from actscope.api.predictor import AnyPath, Predictor
from actscope.core.dataset import Dataset, Media
from actscope.core.errors import ActscopeError
from actscope.core.progress import Progress
from actscope.core.results import Result
from actscope.core.settings import Method, People, Settings, require_choice
from actscope.perception.cache import digest
from actscope.store.folder import Stored, write_model
from actscope.store.record import Split, Training
from actscope.temporal.predictor import LAG, TubePredictor

if TYPE_CHECKING:
    from actscope.api.labelled import Data
    from actscope.metrics.precision import ApForm
    from actscope.metrics.scores import Scores
    from actscope.perception.prints import Print


class Scorer(Protocol):
    def __call__(self, dataset: Dataset, results: Sequence[Result], min_iou: float = ...) -> Scores: ...


@dataclass(frozen=True)
class Exam:
    """The labelled files that a model is scored on. It adds those that it cannot read to `problems`."""

    dataset: Dataset
    prints: Mapping[Media, Print]
    people: People
    problems: list[str]
    on_progress: Progress


class Model(Predictor):
    """Made by `from_words`, `train` and `load`."""

    def __init__(self, stored: Stored) -> None:
        self.stored, record = stored, stored.record
        self.classes: tuple[str, ...] = record.classes
        self.task: str = record.task
        self.method: Method = record.method
        self.settings: Settings = record.settings
        self.training: Training | None = record.training
        self.split: Split = stored.split
        self.several_at_once: bool = record.link == "logistic"
        self.takes_photos: bool = record.task not in ("tubes", "clips")

    @property
    def fingerprint(self) -> str:
        tensors = (np.asarray(each, np.float32).tobytes() for _, each in sorted(self.stored.tensors.items()))
        return digest(self.stored.record, self._how_it_runs(), *tensors)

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
        alone = {"clips", "objects"} & {dataset.task, self.task} and dataset.task != self.task
        if alone or (not dataset.on_video and not self.takes_photos):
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
        write_model(Path(folder), self.stored, overwrite=overwrite)

    def group_weights(self) -> dict[str, dict[str, float]]:
        """For each class, each pooling cell's share of its weight."""
        raise ActscopeError(f"Only a saliency model weighs groups, and this one is {self.method}.")

    @abstractmethod
    def sit(self, exam: Exam) -> Sequence[Result]:
        """The results that `evaluate` scores, from cached features where there are any."""

    def truths(self, dataset: Dataset) -> Dataset:
        """What the results are held against."""
        return dataset

    def mark(self, exam: Exam, results: Sequence[Result], score: Scorer) -> Scores:
        return score(exam.dataset, results)

    @abstractmethod
    def _how_it_runs(self) -> object:
        """What changes the predictions, besides what is stored."""
