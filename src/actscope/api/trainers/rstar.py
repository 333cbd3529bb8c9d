"""R*CNN on photos."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress

import numpy as np

from actscope.api.action_model import ActionModel
from actscope.api.trainers import Job, cross_validated, history
from actscope.core.dataset import UNKNOWN, YES, learnable
from actscope.core.errors import ActscopeError
from actscope.learning.heads import Link
from actscope.methods.rstar import train as rstar
from actscope.methods.rstar.photos import Request
from actscope.perception.describer import Describer


def train(job: Job) -> ActionModel:
    settings, describer, fit, weights = job.settings, Describer.of(job.settings, job.runtime), None, None
    link: Link = "logistic" if job.dataset.task == "attributes" else "softmax"
    classes, examples = photo_examples(job)
    targets = np.concatenate([each.targets for each in examples])
    losses: list[float] = []
    if not (settings.steps and settings.random_head):
        fit = rstar.train_frozen(describer, examples, classes, link, job.on_progress)
        weights = fit.weights
    if settings.steps:
        from actscope.methods.rstar.finetune import train_end_to_end

        weights, losses = train_end_to_end(describer, examples, link, weights, job.tuned, job.on_progress)
    assert weights is not None
    checked = cross_validated(fit, targets, classes, link) if fit and not losses else None
    unboxed = np.isnan(np.vstack([np.asarray(each.request.boxes) for each in examples])).mean() > 0.5
    training = history(len(examples), len(targets), fit, checked, losses)
    tensors = vars(weights) | {"things": describer.thing_vectors}
    stored = job.stored(describer.checkpoints, classes, link, tensors, training)
    record = replace(stored.record, whole_photo_if_nobody=bool(unboxed))
    return ActionModel(replace(stored, record=record), describer)


def photo_examples(job: Job) -> tuple[tuple[str, ...], list[rstar.Example]]:
    """The classes that can be learned, and the photos that teach them."""
    dataset, groups, prints, settings = job.dataset, job.groups, job.prints, job.settings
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
