"""Labelled media, in one shape whichever format they were read from."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Box, Floats
from actscope.core.errors import ActscopeError, FileError
from actscope.core.tracks import Footage, Track

Task: TypeAlias = Literal["actions", "attributes", "objects", "tubes", "clips"]
Split: TypeAlias = Literal["train", "val", "test", "unused"]
Targets: TypeAlias = NDArray[np.int8]

YES, NO, UNKNOWN = 1, 0, -1


def learnable(targets: Targets) -> NDArray[np.bool_]:
    """The classes that have an example for and one against."""
    return (targets == YES).any(axis=0) & (targets == NO).any(axis=0)


@dataclass(frozen=True, slots=True)
class Problem:
    """Something amiss in the labels. `left_out` tells whether it cost a label or a photo."""

    path: Path
    place: str | None
    cause: str
    left_out: bool = False

    def __str__(self) -> str:
        return str(FileError(self.path, self.cause + ("; left out" if self.left_out else ""), self.place))


@dataclass(frozen=True, slots=True)
class Media:
    """One labelled file. It may have no instance: for `objects`, that makes it background.

    `size` is (width, height), or None when the file is missing or unreadable; its labels can then be
    scored but not trained on. `splits` has one entry a fold, or none when the labels give no split.
    Media that share a `group`, such as frames of one video, belong on one side of any new split.
    For `tubes` the path is a video or a folder of frames, and `footage` tells which frames are labelled.
    """

    path: Path
    size: tuple[int, int] | None = None
    splits: tuple[Split | None, ...] = ()
    group: str | None = None
    footage: Footage | None = field(default=None, compare=False, repr=False)

    def split(self, fold: int = 1) -> Split | None:
        return self.splits[fold - 1] if self.splits else None


@dataclass(frozen=True, slots=True, eq=False)
class Instance:
    """One labelled person or object, or the whole photo when `box` is None.

    An instance has a `label` (actions, objects) or `attributes`, where a name left out is unknown. A
    person with several actions has both: the first as `label`, and all of them as `attributes`.
    An `ignored` instance is marked difficult or a crowd, and counts neither for nor against a model.

    For `tubes` an instance is one person doing one thing along a `track`, so several actions at once are
    several instances. With no `label` the person does none of the classes, or, if `ignored`, may do any.
    For `clips` an instance is a video or a part of one, and its track is the whole of each of those frames.
    One with none of the classes has no `label`, and a no for each in `attributes`.
    """

    media: Media
    box: Box | None = None
    label: str | None = None
    attributes: Mapping[str, bool] = field(default_factory=dict)
    keypoints: Floats | None = None  # (points, 3): x, y, and 0 unlabelled, 1 hidden or 2 visible
    ignored: bool = False
    track: Track | None = None

    @property
    def seconds(self) -> tuple[float, float]:
        """On video, when its track starts and ends."""
        assert self.track and self.media.footage
        timing = self.media.footage.timing
        return timing.seconds_at(self.track.start_frame), timing.seconds_at(self.track.stop_frame)

    @property
    def classes(self) -> list[str]:
        """Every class that this instance is known to have."""
        if self.label is not None and not self.attributes:
            return [self.label]
        return [name for name, present in self.attributes.items() if present]


@dataclass(frozen=True, eq=False)
class Dataset:
    """`unscored` names the classes that the set's own protocol leaves out of the mean AP.

    `class_ids` has the class that each number stands for, where the labels give classes by number.
    On a `timeline` of clips, instances are events that may overlap, and nothing happens between them.
    """

    format: str
    task: Task
    classes: tuple[str, ...]
    media: tuple[Media, ...]
    instances: tuple[Instance, ...]
    problems: tuple[Problem, ...] = ()
    keypoint_names: tuple[str, ...] = ()
    unscored: tuple[str, ...] = ()
    class_ids: Mapping[str, str] = field(default_factory=dict)
    timeline: bool = False

    @property
    def on_video(self) -> bool:
        return self.task in ("tubes", "clips")

    @property
    def folds(self) -> int:
        """How many official splits there are; 0 when the labels give none."""
        return max((len(media.splits) for media in self.media), default=0)

    def where(self, keep: Callable[[Media], bool]) -> Dataset:
        """The chosen media with their instances. Classes and problems stay as they are."""
        media = tuple(filter(keep, self.media))
        paths = {each.path for each in media}
        instances = tuple(each for each in self.instances if each.media.path in paths)
        return replace(self, media=media, instances=instances)

    def subset(self, *splits: Split, fold: int = 1) -> Dataset:
        """The media in any of `splits`. `fold` counts from 1."""
        if not 1 <= fold <= max(self.folds, 1):
            allowed = f"folds 1 to {self.folds}" if self.folds > 1 else "only fold 1"
            raise ActscopeError(f"there is no fold {fold}: these labels have {allowed}")
        return self.where(lambda media: media.split(fold) in splits)

    def held_out_split(self, fold: int = 1) -> Split | None:
        """The split to score on: test if it has labels, else val, else None."""
        splits: tuple[Split, ...] = ("test", "val")
        return next((split for split in splits if self.subset(split, fold=fold).instances), None)

    def rows_by_media(self) -> dict[Media, list[int]]:
        """Each media file, in order, with the positions of its instances."""
        rows: dict[Media, list[int]] = {media: [] for media in self.media}
        for row, instance in enumerate(self.instances):
            rows[instance.media].append(row)
        return rows

    def targets(self) -> Targets:
        """(instances, classes) of YES, NO and UNKNOWN. An ignored instance is UNKNOWN throughout.

        For `tubes` use `VideoLabels.at`, which joins a person's several actions.
        """
        column = {name: index for index, name in enumerate(self.classes)}
        targets = np.full((len(self.instances), len(self.classes)), UNKNOWN, dtype=np.int8)
        for row, instance in zip(targets, self.instances, strict=True):
            if instance.ignored:
                continue
            if instance.attributes:
                for name, present in instance.attributes.items():
                    row[column[name]] = YES if present else NO
            elif instance.label is not None:
                row[:] = NO
                row[column[instance.label]] = YES
        return targets
