"""A model from the user's own labels."""

from __future__ import annotations

import logging
import os
import shutil
import weakref
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Literal

import numpy as np

from actscope.api.labelled import Data, read_people, readable
from actscope.api.model import Model, new_record
from actscope.api.partition import partition
from actscope.core.dataset import NO, UNKNOWN, YES, Dataset, Media, Problem, Targets
from actscope.core.errors import ActscopeError
from actscope.core.settings import Preset, Settings, require_choice
from actscope.learning.fitting import Fit
from actscope.learning.heads import Link
from actscope.methods.rstar.photos import Request
from actscope.methods.rstar.train import Example, Progress, train_frozen
from actscope.metrics.scores import score_attributes, some_of
from actscope.perception.observer import Describer
from actscope.perception.prints import Print
from actscope.perception.runtime import Precision, Runtime
from actscope.store.folder import Stored, require_room
from actscope.store.record import Training

MAX_CLASSES = 1000
_PROBLEMS_SHOWN = 10

log = logging.getLogger(__name__)


def train(
    data: Data,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    task: str | None = None,
    method: str = "rstar",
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
    require_choice("method", method, Literal["rstar"])
    settings = Settings.of(preset, **options)
    if not 0 <= holdout <= 0.5:
        raise ActscopeError(f"holdout cannot be {holdout}. Choose from 0 to 0.5.")
    runtime = Runtime.choose(device, precision)
    if out is not None:
        require_room(Path(out), overwrite=overwrite)
    dataset = read_people(data, format, task)
    if dataset.task == "tubes":
        raise ActscopeError("These are labels on video, and only labels on photos can be trained on.")
    link: Link = "logistic" if dataset.task == "attributes" else "softmax"

    prints, unreadable = readable(list(dict.fromkeys(each.media for each in dataset.instances)))
    _report([*dataset.problems, *unreadable])
    if not prints:
        raise ActscopeError(f"None of the labelled photos can be read. {[*dataset.problems, *unreadable][0]}")
    groups, split = partition(dataset, prints, fold, holdout, settings.seed)
    classes, examples = _examples(dataset, groups, prints, settings)
    targets = np.concatenate([each.targets for each in examples])
    training = Training(len(examples), len(targets), len(split.held_out), fold)

    describer, weights, tuned = Describer.of(settings, runtime), None, None
    if not (settings.steps and settings.random_head):
        fit = train_frozen(describer, examples, classes, link, on_progress)
        checked = None if settings.steps else _cross_validated(fit, targets, classes, link)
        training = replace(training, penalty=fit.penalty, trust_in_names=fit.trust, cross_validated=checked)
        weights = fit.weights
    if settings.steps:
        from actscope.methods.rstar.finetune import train_end_to_end

        tuned = Path(mkdtemp(prefix="actscope-"), "backbone.safetensors")
        tidy = weakref.finalize(describer, shutil.rmtree, tuned.parent)
        weights, losses = train_end_to_end(describer, examples, link, weights, tuned, on_progress)
        tenth = max(1, len(losses) // 10)
        training = replace(
            training, first_loss=float(np.mean(losses[:tenth])), last_loss=float(np.mean(losses[-tenth:]))
        )
    assert weights is not None

    unboxed = np.isnan(np.vstack([np.asarray(each.request.boxes) for each in examples])).mean() > 0.5
    record = replace(
        new_record(describer, classes, link), whole_photo_if_nobody=bool(unboxed), training=training
    )
    stored = Stored(record, weights, describer.thing_vectors, split, tuned)
    model = Model(stored, describer.with_tuned(tuned))
    if tuned:  # the weights' file now lasts as long as the model does
        tidy.detach()
        weakref.finalize(model.describer, shutil.rmtree, tuned.parent)
    if out is not None:
        model.save(out, overwrite=overwrite)
    return model


def _report(problems: list[Problem]) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        log.warning("%s", problem)
    if rest := problems[_PROBLEMS_SHOWN:]:
        log.warning("Further problems: %d. `actscope inspect --json` lists those of the labels.", len(rest))


def _examples(
    dataset: Dataset, groups: Mapping[Media, int], prints: Mapping[Media, Print], settings: Settings
) -> tuple[tuple[str, ...], list[Example]]:
    """The classes that can be learned, and the photos that teach them."""
    targets = dataset.targets()
    if dataset.task == "actions":  # as published, a person with several actions teaches the first
        first = np.array([each.label for each in dataset.instances])[:, None] == np.array(dataset.classes)
        targets = np.where((targets == YES).any(axis=1)[:, None], first, UNKNOWN).astype(np.int8)
    rows = dataset.rows_by_media()
    taught = targets[[row for media in groups for row in rows[media]]]
    learnable = (taught == YES).any(axis=0) & (taught == NO).any(axis=0)
    classes = tuple(name for name, kept in zip(dataset.classes, learnable, strict=True) if kept)
    if not classes:
        needed = (
            "photos of at least two classes"
            if dataset.task == "actions"
            else "a yes and a no for some attribute"
        )
        raise ActscopeError(f"Training needs {needed}. `actscope inspect` shows what the training split has.")
    if len(classes) > MAX_CLASSES:
        raise ActscopeError(f"The labels have {len(classes)} classes; the limit is {MAX_CLASSES}.")
    if dropped := [name for name in dataset.classes if name not in classes]:
        log.warning(
            "Left out of the model, for lack of training examples for or against: %s.", some_of(dropped, 20)
        )

    targets, examples = targets[:, learnable], []
    for media, group in groups.items():
        if known := [row for row in rows[media] if (targets[row] != UNKNOWN).any()]:
            boxes = np.array([dataset.instances[row].box or (np.nan,) * 4 for row in known], float)
            request = Request(
                media.path, boxes, snap=settings.people == "detected", content=prints[media].content
            )
            examples.append(Example(request, targets[known], group))
    return classes, examples


def _cross_validated(fit: Fit, targets: Targets, classes: tuple[str, ...], link: Link) -> float | None:
    truths = targets[fit.checked]
    if not (truths == YES).any():
        return None
    if link == "logistic":
        return score_attributes(truths, fit.checked_logits, classes, resamples=0).map
    return float(np.mean(truths.argmax(axis=1) == fit.checked_logits.argmax(axis=1)))
