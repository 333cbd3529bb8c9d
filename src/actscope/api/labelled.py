"""What training and evaluation share: labelled files that can be read, and their boxes."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TypeAlias

from actscope import formats
from actscope.core.dataset import Dataset, Media, Problem
from actscope.core.errors import MediaError
from actscope.formats.clip_task import to_clip_dataset
from actscope.perception.prints import Print, take_prints

Data: TypeAlias = str | os.PathLike[str] | Dataset


def read_people(data: Data, format: str | None, task: str | None, expected: str | None = None) -> Dataset:
    """Labels on photos that seem to be for another task are read again as for the `expected` one."""
    task = task or ("clips" if expected == "clips" else None)
    dataset = data if isinstance(data, Dataset) else formats.read(data, format, task)
    if task == "clips" and dataset.task == "tubes":
        dataset = to_clip_dataset(dataset)
    if (
        expected
        and not task
        and not isinstance(data, Dataset)
        and dataset.task != expected
        and dataset.task != "tubes"
    ):
        dataset = formats.read(data, format, expected)
    return dataset


def readable(media: Sequence[Media]) -> tuple[dict[Media, Print], list[Problem]]:
    """The files that can be read. Those that the reader found missing are in the dataset's problems."""
    present = [each for each in dict.fromkeys(media) if each.size]
    prints, problems = {}, []
    for each, found in zip(present, take_prints([each.path for each in present]), strict=True):
        if isinstance(found, MediaError):
            problems.append(Problem(each.path, None, found.cause, left_out=True))
        else:
            prints[each] = found
    return prints, problems
