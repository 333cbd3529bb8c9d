"""Scores of rows about whole videos or about segments, against clips or against a timeline."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from actscope.core.boxes import Floats
from actscope.core.dataset import NO, YES, Dataset, Instance
from actscope.formats.prediction_rows import ClipRow
from actscope.metrics import joining
from actscope.metrics.bootstrap import RESAMPLES, bootstrap_interval
from actscope.metrics.classification import top_guesses
from actscope.metrics.matching import MIN_IOU, match_detections
from actscope.metrics.precision import ApForm
from actscope.metrics.scores import Judged, Scores, score_attributes, score_rankings, with_accuracy

Rows = Mapping[Path, list[ClipRow]]

_NONE = "none"


def score_clips(
    dataset: Dataset, rows: Rows, columns: Mapping[str, int], form: ApForm, seed: int
) -> tuple[Scores, list[Instance]]:
    """With the instances that no row is about. If some have no class, a null label is a guess."""
    classes, targets = dataset.classes, dataset.targets()
    scores, abstains = np.empty((len(targets), len(classes) + 1)), np.empty(len(targets), bool)
    for place, instance in enumerate(dataset.instances):
        scores[place], abstains[place] = _verdict(
            instance, rows.get(instance.media.path, []), columns, len(classes)
        )
    by_video = joining.bootstrap_units(dataset.media)
    units = np.array([by_video[each.media] for each in dataset.instances])
    result = score_attributes(targets, scores[:, :-1], classes, units=units, form=form, seed=seed)
    guesses = top_guesses(scores).clip(max=len(classes))
    if (idle := (targets == NO).all(axis=1)).any():
        guesses = np.where(abstains, len(classes), guesses + (guesses == len(classes)))
        targets, classes = np.column_stack([targets, idle]).astype(np.int8), (*classes, _NONE)
    result = with_accuracy(result, targets, guesses, classes, units, RESAMPLES, seed)
    missed = [
        dataset.instances[place] for place in np.flatnonzero(np.isneginf(scores).all(axis=1) & ~abstains)
    ]
    return replace(result, protocol=f"{result.protocol} and top-1 accuracy"), missed


def _verdict(
    instance: Instance, rows: list[ClipRow], columns: Mapping[str, int], classes: int
) -> tuple[Floats, bool]:
    """Segments count by the share of the instance that they cover. Of whole-video rows, the best does."""
    (start, end), scores = instance.seconds, np.full(classes + 1, -np.inf)
    shares = [(min(end, row.span[1]) - max(start, row.span[0])) / (end - start) for row in rows]
    for row, share in zip(rows, shares, strict=True):
        for name, score in row.class_scores().items() if share > 0 else ():
            earlier = scores[columns[name]]
            adds = row.start_seconds is not None and np.isfinite(earlier)
            scores[columns[name]] = earlier + share * score if adds else max(earlier, share * score)
    labelled = sum(share for row, share in zip(rows, shares, strict=True) if share > 0 and not row.abstains)
    return scores, bool(rows) and labelled < 0.5


def score_timeline(
    dataset: Dataset, rows: Rows, columns: Mapping[str, int], form: ApForm, seed: int
) -> Scores:
    """AP of segments, matched by overlap in time, and the share of time with just the right classes."""
    by_video, names = joining.bootstrap_units(dataset.media), [*dataset.classes, None]
    found: dict[str, list[tuple[float, int, int]]] = {name: [] for name in dataset.classes}
    truth_units: dict[str, list[int]] = {name: [] for name in dataset.classes}
    seconds = np.zeros((2, max(by_video.values()) + 1))  # right, and in all
    for media, places in dataset.rows_by_media().items():
        assert media.footage
        events = [each for place in places if (each := dataset.instances[place]).label]
        timing, unit = media.footage.timing, by_video[media]
        length = (
            timing.seconds_at(timing.frames) if timing.frames else dataset.instances[places[-1]].seconds[1]
        )
        said = [row for row in rows.get(media.path, ()) if row.label is not None]
        truths = {
            name: _spans([each.seconds for each in events if each.label == name], length) for name in names
        }
        of_class = {name: [row for row in said if names[columns[str(row.label)]] == name] for name in names}
        guesses = {name: _spans([row.span for row in each], length) for name, each in of_class.items()}
        for name in dataset.classes:
            scores = np.array([row.class_scores()[str(row.label)] for row in of_class[name]])
            verdicts = match_detections(
                _boxes(guesses[name]), scores, _boxes(truths[name]), np.zeros(len(truths[name]), bool)
            )
            found[name] += [(*pair, unit) for pair in zip(scores, verdicts, strict=True)]
            truth_units[name] += [unit] * len(truths[name])
        seconds[:, unit] += _seconds_right(list(truths.values()), list(guesses.values()), length), length
    judged = {name: Judged.of(found[name], truth_units[name]) for name in dataset.classes}
    result = score_rankings(judged, seconds.shape[1], form=form, seed=seed)
    interval = bootstrap_interval(
        lambda drawn: float(np.divide(*seconds @ drawn)), seconds.shape[1], seed=seed
    )
    return replace(
        result,
        protocol=f"{result.protocol} of segments at temporal IoU > {MIN_IOU}",
        accuracy=float(np.divide(*seconds.sum(axis=1))),
        intervals=result.intervals | ({"accuracy": interval} if interval else {}),
        instances=int((dataset.targets() == YES).sum()),
    )


def _spans(spans: Sequence[tuple[float, float]], length: float) -> Floats:
    return np.reshape(spans, (-1, 2)).clip(0, length)


def _boxes(spans: Floats) -> Floats:
    """One unit tall, so that their IoU is that in time."""
    return np.insert(spans, [1, 2], [0, 1], axis=1)


def _seconds_right(truths: list[Floats], guesses: list[Floats], length: float) -> float:
    edges = np.unique(np.concatenate([[0, length], *(spans.ravel() for spans in truths + guesses)]))

    def covered(spans: Floats) -> np.typing.NDArray[np.bool_]:
        begun, ended = (np.searchsorted(np.sort(side), edges[:-1], "right") for side in spans.T)
        return begun > ended

    same = [covered(truth) == covered(guess) for truth, guess in zip(truths, guesses, strict=True)]
    return float(np.diff(edges) @ np.all(same, axis=0))
