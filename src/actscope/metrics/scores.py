"""Whole protocols: arrays of truths and scores in, named figures with intervals out."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from actscope.core.boxes import Floats, Indices
from actscope.core.dataset import UNKNOWN, YES, Targets
from actscope.core.errors import ActscopeError
from actscope.metrics import classification
from actscope.metrics.bootstrap import RESAMPLES, bootstrap_interval
from actscope.metrics.precision import FORM_NAMES, ApForm, Ranking


@dataclass(frozen=True)
class Scores:
    """Figures are fractions. `per_class` is the AP of each class that has a positive.

    `intervals` holds the 95% bootstrap interval of `map` and `accuracy`. `confusion[truth][guess]` counts
    instances, and the guess "" stands for none of the classes.

    For tubes, `map` and `per_class` are by video-AP at IoU 0.5, and `accuracy` and `confusion` count videos.
    `video_map_by_iou`, `auc` and `roc` go by the IoU that a tube needs. `coco` has COCO's own figures
    for detections, and `per_class_by_iou` the AP of body parts.
    """

    protocol: str
    map: float
    per_class: dict[str, float]
    accuracy: float | None = None
    mean_class_accuracy: float | None = None
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    confusion: dict[str, dict[str, int]] | None = None
    instances: int = 0
    notes: tuple[str, ...] = ()
    frame_map: float | None = None
    frame_per_class: dict[str, float] | None = None
    video_map: float | None = None
    video_map_by_iou: dict[str, float] | None = None
    agnostic_video_map: float | None = None
    auc: dict[str, float] | None = None
    roc: dict[str, list[float]] | None = None
    coco: dict[str, float] | None = None
    per_class_by_iou: dict[str, dict[str, float]] | None = None
    curves: dict[str, list[float]] = field(default_factory=dict, repr=False)  # precision at even recalls

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints: the fields that apply."""
        fields = vars(self) | {"curves": None} | ({} if self.video_map is None else {"map": None})
        return {name: value for name, value in fields.items() if value is not None}


@dataclass(frozen=True, eq=False)
class Judged:
    """One class's predictions with a verdict on each, and the bootstrap unit of each and of each truth."""

    scores: Floats
    verdicts: Targets
    units: Indices
    truth_units: Indices

    @classmethod
    def of(cls, detections: Sequence[tuple[float, int, int]], truth_units: Sequence[int]) -> Judged:
        """From each detection's score, verdict and unit."""
        scores, verdicts, units = np.reshape(detections, (-1, 3)).T
        return cls(scores, verdicts.astype(np.int8), units.astype(np.intp), np.array(truth_units, np.intp))


def score_rankings(
    judged: Mapping[str, Judged],
    units: int,
    *,
    form: ApForm = "voc2010",
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Scores:
    """AP of each class and their mean. Classes with no positive have no AP and stay out of the mean."""
    ranked = {}
    for name, each in judged.items():
        if len(each.truth_units):
            counted = each.verdicts != UNKNOWN
            ranking = Ranking(each.scores[counted], each.verdicts[counted] == YES)
            ranked[name] = ranking, each.units[counted], each.truth_units
    if not ranked:
        raise ActscopeError("no class has a positive example among the labels scored, so there is no AP")

    def precisions(drawn: Indices) -> list[float]:
        return [
            ranking.average_precision(drawn[truths].sum(), form, drawn[predictions])
            for ranking, predictions, truths in ranked.values()
        ]

    def mean(drawn: Indices) -> float:
        defined = [value for value in precisions(drawn) if not np.isnan(value)]
        return float(np.mean(defined)) if defined else float("nan")

    once = np.ones(units, dtype=np.intp)
    interval = bootstrap_interval(mean, units, resamples=resamples, seed=seed)
    absent = [name for name in judged if name not in ranked]
    return Scores(
        protocol=FORM_NAMES[form],
        map=mean(once),
        per_class=dict(zip(ranked, precisions(once), strict=True)),
        curves={name: each.curve(len(truths), 50).tolist() for name, (each, _, truths) in ranked.items()},
        intervals={"map": interval} if interval else {},
        notes=(f"No positive example, so not in the mean: {some_of(absent)}.",) if absent else (),
    )


def score_attributes(
    targets: Targets,
    scores: Floats,
    classes: Sequence[str],
    *,
    units: Indices | None = None,
    unscored: Collection[str] = (),
    form: ApForm = "voc2010",
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Scores:
    """Mean AP of (N, C) scores against `Dataset.targets()`. Unknown labels do not count; -inf ranks last.

    `units` numbers, from 0, what the bootstrap draws whole, such as each instance's photo.
    """
    units = np.arange(len(targets)) if units is None else units
    judged = {
        name: Judged(scores[:, column], targets[:, column], units, units[targets[:, column] == YES])
        for column, name in enumerate(classes)
        if name not in unscored
    }
    result = score_rankings(judged, int(units.max(initial=0)) + 1, form=form, resamples=resamples, seed=seed)
    return replace(result, instances=int((targets != UNKNOWN).any(axis=1).sum()))


def score_actions(
    targets: Targets,
    scores: Floats,
    classes: Sequence[str],
    *,
    guesses: Indices | None = None,
    units: Indices | None = None,
    unscored: Collection[str] = (),
    form: ApForm = "voc2010",
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Scores:
    """`score_attributes`, with the accuracy and confusion of `guesses`: by default each row's best class.

    A guess of C is none of the classes. For a person with several actions, any of them is right.
    """
    result = score_attributes(
        targets, scores, classes, units=units, unscored=unscored, form=form, resamples=resamples, seed=seed
    )
    result = replace(result, protocol=f"{result.protocol} and top-1 accuracy")
    guesses = classification.top_guesses(scores) if guesses is None else guesses
    return with_accuracy(result, targets, guesses, classes, units, resamples, seed)


def with_accuracy(
    result: Scores,
    targets: Targets,
    guesses: Indices,
    classes: Sequence[str],
    units: Indices | None,
    resamples: int,
    seed: int,
) -> Scores:
    """Adds the accuracy and confusion of one guess a row of `targets`, over the rows that have a class."""
    counted = np.flatnonzero((targets == YES).any(axis=1))
    guesses = guesses[counted]
    positive = np.pad(targets[counted] == YES, ((0, 0), (0, 1)))
    right = positive[np.arange(len(counted)), guesses]
    truths = np.where(right, guesses, positive.argmax(axis=1))
    distinct, unit = np.unique(counted if units is None else units[counted], return_inverse=True)
    interval = bootstrap_interval(
        lambda drawn: classification.accuracy(right, drawn[unit]),
        len(distinct),
        resamples=resamples,
        seed=seed,
    )
    names = [*classes, ""]
    return replace(
        result,
        accuracy=classification.accuracy(right),
        mean_class_accuracy=classification.mean_class_accuracy(truths, right),
        intervals=result.intervals | ({"accuracy": interval} if interval else {}),
        confusion={
            name: {names[guess]: int(row[guess]) for guess in np.flatnonzero(row)}
            for name, row in zip(
                classes, classification.confusion(truths, guesses, len(classes)), strict=True
            )
            if row.any()
        },
    )


def some_of(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
