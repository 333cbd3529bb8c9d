"""What `model.json` and the split file hold."""

from __future__ import annotations

from dataclasses import dataclass

from actscope.core.dataset import Task
from actscope.core.settings import Method, Settings
from actscope.learning.heads import Link

FORMAT = 2  # adds methods and settings to format 1, whose models read as they are


@dataclass(frozen=True)
class Pretrained:
    """`signature` tells whether a copy of the weights is the one that was trained with."""

    revision: str | None
    signature: str


@dataclass(frozen=True)
class Training:
    """How a model came about. `cross_validated` is the mAP for attributes, and otherwise the accuracy."""

    media: int
    examples: int
    held_out_media: int = 0
    fold: int = 1
    penalty: float | None = None
    trust_in_names: float | None = None
    cross_validated: float | None = None
    first_loss: float | None = None  # the mean over the first tenth of fine-tuning
    last_loss: float | None = None


@dataclass(frozen=True)
class Record:
    method: Method
    task: Task
    classes: tuple[str, ...]
    link: Link
    settings: Settings
    backbone: Pretrained | None
    detector: Pretrained | None
    whole_photo_if_nobody: bool = False
    training: Training | None = None  # None for a model from words
    poselets: Record | None = None  # a parts model carries its part detectors


@dataclass(frozen=True)
class Seen:
    """A file, by its path within the set and by its content and look."""

    name: str
    content: str
    look: str


@dataclass(frozen=True)
class Split:
    train: tuple[Seen, ...] = ()
    held_out: tuple[Seen, ...] = ()
