"""A head's verdicts on a photo's people, as results."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from actscope.core.boxes import Box, Floats, as_box
from actscope.core.errors import MediaError
from actscope.core.results import Attributes, Person
from actscope.learning.context import PeopleFeatures
from actscope.learning.heads import ContextHead


def judge_photo(
    head: ContextHead, media: str | None, features: PeopleFeatures | MediaError | None
) -> Iterator[Person | Attributes]:
    """Reading those of a bad photo raises its `MediaError`."""
    if isinstance(features, MediaError):
        raise features
    if features is None:
        return
    verdicts = head(features)
    for place, box in enumerate(features.boxes):
        scores = dict(zip(head.classes, verdicts.probabilities[place].tolist(), strict=True))
        evidence = {
            head.classes[column]: _box_or_none(verdicts.evidence[place, column])
            for column in np.flatnonzero(verdicts.applies[place])
        }
        if head.link == "logistic":
            labels = sorted(evidence, key=lambda name: -scores[name])
            yield Attributes(media, as_box(box), labels, scores, evidence)
        else:
            label, region = next(iter(evidence.items()), (None, None))
            yield Person(media, as_box(box), label, max(scores.values()), scores, region)


def _box_or_none(values: Floats) -> Box | None:
    return None if np.isnan(values).any() else as_box(values)
