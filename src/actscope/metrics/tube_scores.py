"""Frame-AP, video-AP, ROC and accuracy of predicted tubes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from actscope.core.boxes import Floats, Indices
from actscope.core.dataset import NO, UNKNOWN, YES, Dataset, Targets
from actscope.core.video_labels import VideoLabels, videos_of
from actscope.formats.tube_rows import TubeRow
from actscope.metrics.bootstrap import RESAMPLES
from actscope.metrics.classification import top_guesses
from actscope.metrics.joining import bootstrap_units
from actscope.metrics.matching import MIN_IOU, match_overlaps, match_unclaimed
from actscope.metrics.precision import ApForm, Flags
from actscope.metrics.roc import MAX_FALSE_RATE, Roc
from actscope.metrics.scores import Judged, Scores, score_rankings, with_accuracy
from actscope.metrics.tube_joining import LINK_IOU, VideoPredictions, video_predictions
from actscope.metrics.tube_matching import Comparison, Truth, compare

_STRICT_IOUS = [percent / 100 for percent in range(50, 100, 5)]
_AUC_IOUS, _ROC_IOUS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6), (0.2, 0.5)
_ROC_TUBES = 3  # for each class and video
_ROUNDING = 1e-9  # on video, an overlap that equals the threshold passes


@dataclass(frozen=True, eq=False)
class _Cell:
    """One class in one video."""

    unit: int
    scores: Floats
    ignored: Flags
    true_frames: int
    comparison: Comparison


# The scores and verdicts of a cell's predictions at an IoU, and how many truths they could find.
_Judge = Callable[[_Cell, float], tuple[Floats, Targets, int]]


def score_tube_rows(
    dataset: Dataset,
    rows: Mapping[Path, Sequence[TubeRow]],
    columns: Mapping[str, int],
    *,
    form: ApForm = "voc2010",
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Scores:
    """Score all of `dataset`. `rows` are by its videos' paths, and `columns` is from `class_columns`."""
    videos, units = videos_of(dataset), bootstrap_units(dataset.media)
    predictions = [video_predictions(video, rows.get(video.media.path, ()), columns) for video in videos]
    cells: dict[str, list[_Cell]] = {name: [] for name in dataset.classes if name not in dataset.unscored}
    for video, predicted in zip(videos, predictions, strict=True):
        for name, cell in _cells(video, predicted, units[video.media]).items():
            cells.get(name, []).append(cell)
    rank = partial(score_rankings, units=max(units.values()) + 1, form=form, seed=seed)
    by_frame = rank(_judged(cells, _frames, MIN_IOU), resamples=resamples)
    by_tube = rank(_judged(cells, _tubes, MIN_IOU), resamples=resamples)
    at = {iou: rank(_judged(cells, _tubes, iou), resamples=0).map for iou in (0.2, *_STRICT_IOUS)}
    curves = {iou: _curves(_judged(cells, _best_tubes, iou)) for iou in _AUC_IOUS}
    false_rates = np.linspace(0, MAX_FALSE_RATE, 13).round(2)
    mean_rates = {
        iou: np.mean([c.true_rate_at(false_rates) for c in curves[iou]], axis=0) for iou in _ROC_IOUS
    }
    intervals = {"frame_map": by_frame.intervals.get("map"), "video_map": by_tube.intervals.get("map")}
    result = replace(
        by_tube,
        protocol=f"{by_tube.protocol} of boxes and of tubes, matched at IoU >= {MIN_IOU} on labelled frames",
        frame_map=by_frame.map,
        frame_per_class=by_frame.per_class,
        video_map=by_tube.map,
        video_map_by_iou={f"{iou:g}": at[iou] for iou in (0.2, 0.5, 0.75)}
        | {"0.5:0.95": float(np.mean([at[iou] for iou in _STRICT_IOUS]))},
        agnostic_video_map=rank(_judged(cells, _any_actor, MIN_IOU), resamples=0).map,
        auc={f"{iou:g}": float(np.mean([curve.area() for curve in curves[iou]])) for iou in _AUC_IOUS},
        roc={"false_rate": false_rates.tolist()}
        | {f"{iou:g}": mean_rates[iou].tolist() for iou in _ROC_IOUS},
        intervals={key: interval for key, interval in intervals.items() if interval},
        instances=sum(int((~cell.ignored).sum()) for same in cells.values() for cell in same),
        notes=(*by_tube.notes, *_notes(videos, predictions, rows)),
    )
    targets, guesses = _video_classes(videos, predictions, len(dataset.classes))
    unit = np.array([units[video.media] for video in videos])
    return with_accuracy(result, targets, guesses, dataset.classes, unit, resamples, seed)


def _cells(video: VideoLabels, predicted: VideoPredictions, unit: int) -> dict[str, _Cell]:
    labelled = video.footage.labelled
    truths: dict[str | None, list[Truth]] = defaultdict(list)
    for instance, track in video.tracks:
        truth = Truth.of(track, labelled, instance.ignored)
        if (instance.label or instance.ignored) and len(truth.boxes):
            truths[instance.label].append(truth)
    cells = {}
    for column, name in enumerate(video.classes):
        if name in truths or column in predicted.detections:
            seen = (each.on(labelled) for each in predicted.detections.get(column, ()))
            detections, true = [each for each in seen if len(each.frames)], truths[name] + truths[None]
            cells[name] = _Cell(
                unit,
                np.array([each.score for each in detections]),
                np.array([truth.ignored for truth in true], dtype=bool),
                sum(len(truth.boxes) for truth in true if not truth.ignored),
                compare(detections, true),
            )
    return cells


def _frames(cell: _Cell, min_iou: float) -> tuple[Floats, Targets, int]:
    return cell.comparison.frame_scores, cell.comparison.frame_verdicts(min_iou), cell.true_frames


def _tubes(cell: _Cell, min_iou: float) -> tuple[Floats, Targets, int]:
    verdicts = match_overlaps(cell.comparison.overlaps, cell.scores, cell.ignored, min_iou)
    return cell.scores, verdicts, int((~cell.ignored).sum())


def _any_actor(cell: _Cell, min_iou: float) -> tuple[Floats, Targets, int]:
    verdicts = match_unclaimed(cell.comparison.any_actor_overlaps, cell.scores, cell.ignored, min_iou)
    return cell.scores, verdicts, int((~cell.ignored).sum())


def _best_tubes(cell: _Cell, min_iou: float) -> tuple[Floats, Targets, int]:
    scores, verdicts, truths = _tubes(cell, min_iou)
    best = np.lexsort((verdicts != YES, -scores))[:_ROC_TUBES]
    return scores[best], verdicts[best], truths


def _judged(cells: Mapping[str, list[_Cell]], judge: _Judge, min_iou: float) -> dict[str, Judged]:
    judged = {}
    for name, same in cells.items():
        parts = [judge(cell, min_iou - _ROUNDING) for cell in same]
        units = np.array([cell.unit for cell in same], dtype=np.intp)
        judged[name] = Judged(
            np.concatenate([np.zeros(0), *(scores for scores, _, _ in parts)]),
            np.concatenate([np.zeros(0, dtype=np.int8), *(verdicts for _, verdicts, _ in parts)]),
            np.repeat(units, [len(scores) for scores, _, _ in parts]),
            np.repeat(units, [truths for _, _, truths in parts]),
        )
    return judged


def _curves(judged: Mapping[str, Judged]) -> list[Roc]:
    curves = []
    for each in judged.values():
        if len(each.truth_units):
            counted = each.verdicts != UNKNOWN
            curves.append(Roc.of(each.scores[counted], each.verdicts[counted] == YES, len(each.truth_units)))
    return curves


def _video_classes(
    videos: Sequence[VideoLabels], predictions: Sequence[VideoPredictions], classes: int
) -> tuple[Targets, Indices]:
    """What happens in each video, and the class of its best tube. Tubes with no label are a last resort."""
    targets = np.full((len(videos), classes), NO, dtype=np.int8)
    scores = np.full((len(videos), classes + 1), -np.inf)
    for row, (video, predicted) in enumerate(zip(videos, predictions, strict=True)):
        for instance, _ in video.tracks:
            if instance.label and not instance.ignored:
                targets[row, video.classes.index(instance.label)] = YES
        best = {column: max(each.score for each in same) for column, same in predicted.detections.items()}
        for column, score in (best or predicted.unlabelled).items():
            scores[row, column] = score
    return targets, top_guesses(scores).clip(max=classes)


def _notes(
    videos: Sequence[VideoLabels],
    predictions: Sequence[VideoPredictions],
    rows: Mapping[Path, Sequence[TubeRow]],
) -> list[str]:
    unseen = sum(
        int((~video.footage.labelled.holds(each.frames)).sum())
        for video, predicted in zip(videos, predictions, strict=True)
        for same in predicted.detections.values()
        for each in same
    )
    notes = [f"Predicted boxes on frames that are not labelled, so not counted: {unseen}."] if unseen else []
    if any(row.loose and row.person is None for same in rows.values() for row in same):
        notes.append(f"Single boxes were linked into tubes where they overlap by IoU > {LINK_IOU}.")
    return notes
