"""R*CNN on photos."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from actscope.api.action_model import ActionModel
from actscope.api.trainers import Job, cross_validated, history
from actscope.api.trainers.people import is_unboxed, photo_examples
from actscope.learning.heads import Link
from actscope.methods.rstar import train as rstar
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
    training = history(len(examples), len(targets), fit, checked, losses)
    tensors = vars(weights) | {"things": describer.thing_vectors}
    stored = job.stored(describer.checkpoints, classes, link, tensors, training)
    record = replace(stored.record, whole_photo_if_nobody=is_unboxed(examples))
    return ActionModel(replace(stored, record=record), describer)
