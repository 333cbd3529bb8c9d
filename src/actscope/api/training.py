"""A model from the user's own labels."""

from __future__ import annotations

import logging
import os
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from actscope.api.labelled import Data, read_people, readable
from actscope.api.loading import new_record
from actscope.api.model import Model
from actscope.api.partition import partition
from actscope.core.dataset import UNKNOWN, YES, Dataset, Media, Problem, Targets, learnable
from actscope.core.errors import ActscopeError
from actscope.core.progress import Progress
from actscope.core.settings import Method, Preset, Settings
from actscope.core.video_labels import videos_of
from actscope.learning.fitting import Fit
from actscope.learning.heads import Link
from actscope.methods.rstar import train as rstar
from actscope.methods.rstar.photos import Request
from actscope.methods.tubes import train as tubes
from actscope.metrics.scores import score_attributes, some_of
from actscope.perception.describer import Describer
from actscope.perception.prints import Print
from actscope.perception.runtime import Precision, Runtime
from actscope.perception.watching import FrozenWatcher
from actscope.store.folder import Stored, require_room
from actscope.store.record import Split, Training

MAX_CLASSES = 1000
_PROBLEMS_SHOWN = 10
_METHODS: dict[str, Method] = {"actions": "rstar", "attributes": "rstar", "tubes": "tubes", "clips": "frames"}

log = logging.getLogger(__name__)


def train(
    data: Data,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    task: str | None = None,
    method: str | None = None,
    preset: Preset = "default",
    fold: int = 1,
    format: str | None = None,
    holdout: float = 0.2,
    device: str = "auto",
    precision: Precision = "fast",
    on_progress: Progress = lambda stage, done, total: None,
    **options: Any,
) -> Model:
    """Train on a folder or an annotation file, and save the model in `out` if that is given.

    Where the labels hold nothing out, the share `holdout` is. `options` are the fields of `Settings`.
    """
    if not 0 <= holdout <= 0.5:
        raise ActscopeError(f"holdout cannot be {holdout}. Choose from 0 to 0.5.")
    runtime = Runtime.choose(device, precision)
    if out is not None:
        require_room(Path(out), overwrite=overwrite)
    dataset = read_people(data, format, task or ("clips" if method == "frames" else None))
    if method not in (None, _METHODS[dataset.task]):
        raise ActscopeError(
            f"The method for {dataset.task} cannot be {method!r}. Choose {_METHODS[dataset.task]}."
        )
    settings = Settings.of(preset, _METHODS[dataset.task], **options)
    if len(dataset.classes) > MAX_CLASSES:
        raise ActscopeError(f"The labels have {len(dataset.classes)} classes; the limit is {MAX_CLASSES}.")

    prints, unreadable = readable(
        dataset.media if dataset.on_video else [each.media for each in dataset.instances]
    )
    _report(problems := [*dataset.problems, *unreadable])
    if not prints:
        raise ActscopeError(f"None of the labelled files can be read. {problems[0]}")
    groups, split = partition(dataset, prints, fold, holdout, settings.seed)
    if not groups:
        raise ActscopeError(
            "Every file that can be read is in the test split, so there is nothing to train on."
        )

    folder = TemporaryDirectory(prefix="actscope-")  # for fine-tuned weights
    fit, describer = _fit_video if dataset.on_video else _fit_photos, Describer.of(settings, runtime)
    stored = fit(describer, dataset, groups, prints, Path(folder.name, "backbone.safetensors"), on_progress)
    assert stored.record.training
    training = replace(stored.record.training, held_out_media=len(split.held_out), fold=fold)
    model = Model(replace(stored, record=replace(stored.record, training=training), split=split), describer)
    weakref.finalize(model.describer, folder.cleanup)  # streams outlive the model, and hold this
    if dropped := [name for name in dataset.classes if name not in model.classes]:
        log.warning(
            "Left out of the model, for lack of training examples for or against: %s.", some_of(dropped, 20)
        )
    if out is not None:
        model.save(out, overwrite=overwrite)
    return model


def _report(problems: list[Problem]) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        log.warning("%s", problem)
    if rest := problems[_PROBLEMS_SHOWN:]:
        log.warning("Further problems: %d. `actscope inspect --json` lists those of the labels.", len(rest))


def _fit_photos(
    describer: Describer,
    dataset: Dataset,
    groups: Mapping[Media, int],
    prints: Mapping[Media, Print],
    tuned: Path,
    on_progress: Progress,
) -> Stored:
    settings, fit, weights = describer.settings, None, None
    link: Link = "logistic" if dataset.task == "attributes" else "softmax"
    classes, examples = _photo_examples(dataset, groups, prints, settings)
    targets = np.concatenate([each.targets for each in examples])
    losses: list[float] = []
    if not (settings.steps and settings.random_head):
        fit = rstar.train_frozen(describer, examples, classes, link, on_progress)
        weights = fit.weights
    if settings.steps:
        from actscope.methods.rstar.finetune import train_end_to_end

        weights, losses = train_end_to_end(describer, examples, link, weights, tuned, on_progress)
    assert weights is not None
    checked = _cross_validated(fit, targets, classes, link) if fit and not losses else None
    unboxed = np.isnan(np.vstack([np.asarray(each.request.boxes) for each in examples])).mean() > 0.5
    record = replace(
        new_record(describer, "rstar", dataset.task, classes, link),
        whole_photo_if_nobody=bool(unboxed),
        training=_history(len(examples), len(targets), fit, checked, losses),
    )
    return Stored(record, weights, describer.thing_vectors, Split(), tuned if losses else None)


def _fit_video(
    describer: Describer,
    dataset: Dataset,
    groups: Mapping[Media, int],
    prints: Mapping[Media, Print],
    tuned: Path,
    on_progress: Progress,
) -> Stored:
    examples = [
        tubes.Example(video, prints[video.media].content, groups[video.media])
        for video in videos_of(dataset.where(groups.__contains__))
    ]
    if describer.settings.networks == "published":
        from actscope.methods.tubes.published import train_published

        done = train_published(describer, examples, tuned, on_progress)
    else:
        done = tubes.train_frozen(FrozenWatcher(describer, with_motion=True), examples, on_progress)
    record = replace(
        new_record(describer, _METHODS[dataset.task], dataset.task, done.classes, done.link),
        training=_history(len(examples), done.examples, done.fit, done.cross_validated, done.losses),
    )
    return Stored(
        record, done.weights, describer.thing_vectors, Split(), tuned if done.losses else None, done.habits
    )


def _history(
    media: int, examples: int, fit: Fit | None, checked: float | None, losses: Sequence[float]
) -> Training:
    tenth = max(1, len(losses) // 10)
    return Training(
        media,
        examples,
        penalty=fit.penalty if fit else None,
        trust_in_names=fit.trust if fit else None,
        cross_validated=checked,
        first_loss=float(np.mean(losses[:tenth])) if losses else None,
        last_loss=float(np.mean(losses[-tenth:])) if losses else None,
    )


def _photo_examples(
    dataset: Dataset, groups: Mapping[Media, int], prints: Mapping[Media, Print], settings: Settings
) -> tuple[tuple[str, ...], list[rstar.Example]]:
    """The classes that can be learned, and the photos that teach them."""
    targets = dataset.targets()
    if dataset.task == "actions":  # as published, a person with several actions teaches the first
        first = np.array([each.label for each in dataset.instances])[:, None] == np.array(dataset.classes)
        targets = np.where((targets == YES).any(axis=1)[:, None], first, UNKNOWN).astype(np.int8)
    rows = dataset.rows_by_media()
    kept = learnable(targets[[row for media in groups for row in rows[media]]])
    if not kept.any():
        needed = (
            "photos of at least two classes"
            if dataset.task == "actions"
            else "a yes and a no for some attribute"
        )
        raise ActscopeError(f"Training needs {needed}. `actscope inspect` shows what the training split has.")

    targets, examples = targets[:, kept], []
    for media, group in groups.items():
        if known := [row for row in rows[media] if (targets[row] != UNKNOWN).any()]:
            boxes = np.array([dataset.instances[row].box or (np.nan,) * 4 for row in known], float)
            request = Request(
                media.path, boxes, snap=settings.people == "detected", content=prints[media].content
            )
            examples.append(rstar.Example(request, targets[known], group))
    return tuple(compress(dataset.classes, kept)), examples


def _cross_validated(fit: Fit, targets: Targets, classes: tuple[str, ...], link: Link) -> float | None:
    truths = targets[fit.checked]
    if not (truths == YES).any():
        return None
    if link == "logistic":
        return score_attributes(truths, fit.checked_logits, classes, resamples=0).map
    return float(np.mean(truths.argmax(axis=1) == fit.checked_logits.argmax(axis=1)))
