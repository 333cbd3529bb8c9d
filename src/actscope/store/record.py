"""What `model.json` and the split file hold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from actscope.core.settings import Settings
from actscope.learning.heads import Link

FORMAT = 1


@dataclass(frozen=True)
class Pretrained:
    """`signature` tells whether a copy of the weights is the one that was trained with."""

    revision: str | None
    signature: str


@dataclass(frozen=True)
class Training:
    """How a model came about. `cross_validated` is the accuracy for actions and the mAP for attributes."""

    photos: int
    people: int
    held_out_photos: int
    fold: int
    penalty: float | None = None
    trust_in_names: float | None = None
    cross_validated: float | None = None
    first_loss: float | None = None  # the mean over the first tenth of fine-tuning
    last_loss: float | None = None


@dataclass(frozen=True)
class Record:
    method: Literal["rstar"]
    task: Literal["actions", "attributes"]
    classes: tuple[str, ...]
    link: Link
    settings: Settings
    backbone: Pretrained
    detector: Pretrained
    whole_photo_if_nobody: bool = False
    training: Training | None = None  # None for a model from words


@dataclass(frozen=True)
class Seen:
    """A photo, by its path within the set and by its content and look."""

    name: str
    content: str
    look: str


@dataclass(frozen=True)
class Split:
    train: tuple[Seen, ...] = ()
    held_out: tuple[Seen, ...] = ()
