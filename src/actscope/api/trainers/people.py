"""The people in labelled photos, as examples of actions or attributes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress

import numpy as np

from actscope.api.trainers import Job
from actscope.core.dataset import UNKNOWN, YES, learnable
from actscope.core.errors import ActscopeError
from actscope.perception.photos import Example, Request


def is_unboxed(examples: Sequence[Example]) -> bool:
    return bool(np.isnan(np.vstack([np.asarray(each.request.boxes) for each in examples])).mean() > 0.5)


def photo_examples(job: Job) -> tuple[tuple[str, ...], list[Example]]:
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
            examples.append(Example(request, targets[known], group))
    return tuple(compress(dataset.classes, kept)), examples
