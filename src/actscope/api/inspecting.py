"""What was read from a set of labels."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from actscope import formats
from actscope.core.dataset import Dataset, Problem, Task
from actscope.core.errors import FileError

NO_SPLIT = "unassigned"


@dataclass(frozen=True)
class Inspection:
    """`splits[split]` counts its media and instances; `per_class[name][split]`, that class's positives.

    For tubes, `frames` and `labelled_frames` count those of the videos that are there, and
    `everybody_labelled` counts the videos in which nobody goes without a track.
    """

    format: str
    task: Task
    classes: tuple[str, ...]
    media: int
    instances: int
    missing_media: int
    with_box: int
    with_keypoints: int
    ignored: int
    folds: int
    splits: dict[str, dict[str, int]]
    per_class: dict[str, dict[str, int]]
    problems: tuple[Problem, ...]
    people: int | None = None
    frames: int | None = None
    labelled_frames: int | None = None
    everybody_labelled: int | None = None

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        problems = [
            {"file": str(each.path), "place": each.place, "cause": each.cause, "left_out": each.left_out}
            for each in self.problems
        ]
        return {name: value for name, value in vars(self).items() if value is not None} | {
            "problems": problems
        }


def inspect(
    data: str | os.PathLike[str] | Dataset,
    *,
    fold: int = 1,
    format: str | None = None,
    task: str | None = None,
    picture: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
) -> Inspection:
    """Read a folder or an annotation file, and count what it holds and what is wrong with it.

    `picture` names an image file to write, with the labels drawn on a sample of the photos or frames, and
    `report` an HTML file.
    """
    dataset = data if isinstance(data, Dataset) else formats.read(data, format, task)
    if picture is not None:
        from actscope.report.label_sheet import write_label_sheet

        write_label_sheet(dataset, Path(picture))
    parts = {
        "train": dataset.subset("train", fold=fold),
        "val": dataset.subset("val", fold=fold),
        "test": dataset.subset("test", fold=fold),
        "unused": dataset.subset("unused", fold=fold),
        NO_SPLIT: dataset.where(lambda media: media.split(fold) is None),
    }
    parts = {split: part for split, part in parts.items() if part.media}
    positives = {
        split: Counter(name for instance in part.instances for name in instance.classes)
        for split, part in parts.items()
    }
    per_class = {name: {split: positives[split][name] for split in parts} for name in dataset.classes}
    if report is not None:
        from actscope.report.html.labels import write_labels

        if Path(report).suffix.lower() not in (".html", ".htm"):  # so that a slip cannot overwrite the labels
            raise FileError(report, "a report's name must end in .html")
        write_labels(Path(report), dataset, per_class)
    return Inspection(
        format=dataset.format,
        task=dataset.task,
        classes=dataset.classes,
        media=len(dataset.media),
        instances=len(dataset.instances),
        missing_media=sum(media.size is None for media in dataset.media),
        with_box=sum(
            instance.box is not None or instance.track is not None for instance in dataset.instances
        ),
        with_keypoints=sum(instance.keypoints is not None for instance in dataset.instances),
        ignored=sum(instance.ignored for instance in dataset.instances),
        folds=dataset.folds,
        splits={
            name: {"media": len(part.media), "instances": len(part.instances)} for name, part in parts.items()
        },
        per_class=per_class,
        problems=dataset.problems,
        **(_video_counts(dataset) if dataset.on_video else {}),
    )


def _video_counts(dataset: Dataset) -> dict[str, int]:
    footage = [media.footage for media in dataset.media if media.footage]
    return {
        "people": len({(each.media, each.track.person) for each in dataset.instances if each.track}),
        "frames": sum(each.timing.frames or 0 for each in footage),
        "labelled_frames": sum(len(each.labelled) for each in footage if each.timing.frames),
        "everybody_labelled": sum(each.everybody for each in footage),
    }
