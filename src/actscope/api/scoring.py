"""Scoring anybody's predictions against labels, with no model."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from actscope import formats
from actscope.core.dataset import Dataset
from actscope.core.errors import ActscopeError, FileError
from actscope.core.results import Person, Result, Tube
from actscope.formats.prediction_rows import (
    ClipRow,
    Row,
    of_one_model,
    parse_clip_row,
    read_rows,
    read_strictly,
)
from actscope.formats.predictions import to_line
from actscope.formats.tube_rows import TubeRow, read_tube_rows
from actscope.media.files import is_video
from actscope.metrics import joining
from actscope.metrics.classification import top_guesses
from actscope.metrics.clip_scores import score_clips, score_timeline
from actscope.metrics.coco import coco_figures
from actscope.metrics.joining import AnyRow
from actscope.metrics.matching import MIN_IOU
from actscope.metrics.precision import FORM_NAMES, ApForm
from actscope.metrics.scores import Scores, score_actions, score_attributes, score_rankings, some_of
from actscope.metrics.tube_scores import score_tube_rows


def score(
    data: str | os.PathLike[str] | Dataset,
    predictions: str | os.PathLike[str],
    *,
    fold: int = 1,
    format: str | None = None,
    task: str | None = None,
    model: str | None = None,
    ap: ApForm = "voc2010",
    seed: int = 0,
) -> Scores:
    """Score a `predictions.jsonl` on the test split of `data`; failing that on val, or on all of it.

    Detections on video may also be a CSV table. `model` picks among the models in the file. `seed` is that
    of the bootstrap.
    """
    check_form(ap)
    file = Path(predictions)
    whole = data if isinstance(data, Dataset) else formats.read(data, format, task)
    if whole.task == "tubes":
        return _score_video(
            whole,
            *held_out_part(whole, fold),
            of_one_model(read_tube_rows(file), model, file),
            file,
            ap,
            seed,
        )
    if whole.task == "clips":
        clips = of_one_model(read_strictly(file, parse_clip_row), model, file)
        return _score_part(
            whole, *held_out_part(whole, fold), clips, file, partial(_score_clips, form=ap, seed=seed)
        )
    rows = of_one_model(read_rows(file), model, file)
    return _score_part(
        whole, *held_out_part(whole, fold), rows, file, partial(_score_task, form=ap, seed=seed)
    )


def score_tubes(
    dataset: Dataset, tubes: Iterable[Tube], *, fold: int = 1, ap: ApForm = "voc2010", seed: int = 0
) -> Scores:
    """`score` for tubes in memory. Each one's `media` names its video. No tubes at all score zero."""
    check_form(ap)
    if dataset.task != "tubes":
        raise ActscopeError(f"tubes cannot be scored against labels for {dataset.task}")
    return _score_video(
        dataset, *held_out_part(dataset, fold), [TubeRow.of(tube) for tube in tubes], "the tubes", ap, seed
    )


def score_results(
    dataset: Dataset, results: Sequence[Result], part: str, *, ap: ApForm, seed: int, min_iou: float = MIN_IOU
) -> Scores:
    """`score` for results in memory, on all of `dataset`, which `part` describes."""
    if dataset.task == "tubes":
        tubes = [TubeRow.of(each) for each in results if isinstance(each, Tube)]
        return _score_video(dataset, dataset, part, tubes, "the model", ap, seed)
    if dataset.task == "clips":
        clips = [parse_clip_row(to_line(each)) for each in results]
        return _score_part(
            dataset, dataset, part, clips, "the model", partial(_score_clips, form=ap, seed=seed)
        )
    rows = [Row(each.media or "", getattr(each, "box", None), scores=each.scores) for each in results]
    if dataset.task == "objects":
        rows = [
            Row(each.media or "", each.box, each.label, each.score)
            for each in results
            if isinstance(each, Person)
        ]
    return _score_part(
        dataset, dataset, part, rows, "the model", partial(_score_task, form=ap, seed=seed, min_iou=min_iou)
    )


def held_out_part(whole: Dataset, fold: int) -> tuple[Dataset, str]:
    """With its description."""
    split = whole.held_out_split(fold)
    part = f"the {split} split" if split else "all labels, as none are held out"
    part += f" of fold {fold}" if whole.folds > 1 else ""
    return whole.subset(split, fold=fold) if split else whole, part


def check_form(ap: ApForm) -> None:
    if ap not in FORM_NAMES:
        raise ActscopeError(f"unknown form of AP {ap!r}; choose from {', '.join(FORM_NAMES)}")


def _score_video(
    whole: Dataset,
    scored: Dataset,
    part: str,
    rows: list[TubeRow],
    origin: str | Path,
    form: ApForm,
    seed: int,
) -> Scores:
    only = whole.media[0]
    # Labels that name no video stand for it themselves, and can only be about the one that was predicted.
    unnamed = len(whole.media) == 1 and only.size is None and only.path.is_file() and not is_video(only.path)
    if unnamed and len({row.media for row in rows}) == 1:
        rows = [replace(row, media=str(only.path)) for row in rows]
    numbered = {number: name for number, name in whole.class_ids.items() if number not in whole.classes}
    rows = [replace(row, label=numbered[row.label]) if row.label in numbered else row for row in rows]

    def score_part(
        dataset: Dataset, by_video: Mapping[Path, list[TubeRow]], columns: Mapping[str, int]
    ) -> Scores:
        result = score_tube_rows(dataset, by_video, columns, form=form, seed=seed)
        silent = [media.path.name for media in dataset.media if media.path not in by_video]
        return _described(result, "accuracy of each video's best tube", "Videos with no row", silent)

    return _score_part(whole, scored, part, rows, origin, score_part)


def _score_part(
    whole: Dataset,
    dataset: Dataset,
    part: str,
    rows: list[AnyRow],
    origin: str | Path,
    score_part: Callable[[Dataset, Mapping[Path, list[AnyRow]], Mapping[str, int]], Scores],
) -> Scores:
    noun = "video" if whole.on_video else "photo"
    # Against every file, so that a row about a training photo is not taken for its test namesake.
    matched, strangers = joining.rows_by_photo(rows, whole.media)
    by_media = {media.path: matched[media.path] for media in dataset.media if media.path in matched}
    if rows and not by_media:
        example = f"it has {rows[0].media!r}, and the labels have {str(dataset.media[0].path)!r}"
        raise FileError(origin, f"no row is about a {noun} in {part}: {example}")
    columns = joining.class_columns((row for each in by_media.values() for row in each), dataset.classes)
    unknown = [name for name, column in columns.items() if column == len(dataset.classes)]
    if unknown and len(unknown) == len(columns):
        cause = f"none of its classes ({some_of(unknown)}) is in the labels ({some_of(dataset.classes)})"
        raise FileError(origin, cause)

    result: Scores = score_part(dataset, by_media, columns)
    notes: list[str] = [f"Predicted classes that the labels lack: {some_of(unknown)}."] if unknown else []
    if strangers:
        notes.append(f"Predictions that match no labelled {noun}: {some_of(strangers)}.")
    if lost := sum(problem.left_out for problem in whole.problems):
        notes.append(f"Entries of the labels that were left out: {lost}. `actscope inspect` lists them.")
    return replace(result, protocol=f"{result.protocol}; on {part}", notes=(*result.notes, *notes))


def _score_clips(
    dataset: Dataset, rows: Mapping[Path, list[ClipRow]], columns: Mapping[str, int], form: ApForm, seed: int
) -> Scores:
    if dataset.timeline:
        silent = [media.path.name for media in dataset.media if media.path not in rows]
        result = score_timeline(dataset, rows, columns, form, seed)
        return _described(result, "accuracy is the share of time", "Videos with no row", silent)
    result, missed = score_clips(dataset, rows, columns, form, seed)
    unit = "video" if len(dataset.instances) == len(dataset.media) else "labelled range of frames"
    names = [each.media.path.name for each in missed]
    return _described(result, f"one guess a {unit}", "Instances with no prediction, which rank last", names)


def _score_task(
    dataset: Dataset,
    rows: Mapping[Path, list[Row]],
    columns: Mapping[str, int],
    form: ApForm,
    seed: int,
    min_iou: float = MIN_IOU,
) -> Scores:
    units = joining.bootstrap_units(dataset.media)
    if dataset.task == "objects":
        judged = joining.judge_objects(dataset, rows, columns, units, min_iou)
        result = score_rankings(judged, max(units.values()) + 1, form=form, seed=seed)
        counted = sum(not instance.ignored for instance in dataset.instances)
        result = replace(result, instances=counted, coco=coco_figures(dataset, rows, columns))
        silent = [media.path.name for media in dataset.media if media.path not in rows]
        return _described(result, f"detections matched at IoU > {min_iou}", "Photos with no row", silent)

    scores = joining.instance_scores(dataset, rows, columns)
    unit = np.array([units[instance.media] for instance in dataset.instances])
    arrays = dataset.targets(), scores[:, :-1], dataset.classes
    if dataset.task == "attributes":
        result = score_attributes(*arrays, units=unit, unscored=dataset.unscored, form=form, seed=seed)
    else:
        guesses = top_guesses(scores).clip(max=len(dataset.classes))
        result = score_actions(
            *arrays, guesses=guesses, units=unit, unscored=dataset.unscored, form=form, seed=seed
        )
    boxed = any(instance.box for instance in dataset.instances)
    matching = f"people matched at IoU > {MIN_IOU}" if boxed else "each photo takes its best score a class"
    missed = [
        dataset.instances[row].media.path.name for row in np.flatnonzero(np.isneginf(scores).all(axis=1))
    ]
    return _described(result, matching, "Instances with no prediction, which rank last", missed)


def _described(result: Scores, matching: str, gap: str, photos: Sequence[str]) -> Scores:
    notes = [f"{gap}: {len(photos)} ({some_of(photos, 3)})."] if photos else []
    return replace(result, protocol=f"{result.protocol}; {matching}", notes=(*notes, *result.notes))
