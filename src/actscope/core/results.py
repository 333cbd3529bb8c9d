"""What a prediction returns: people in photos, tubes in video."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

from actscope.core.boxes import Box, Floats


@dataclass(frozen=True, eq=False)
class _Row:
    model: str | None = field(default=None, kw_only=True)  # which one, where several run


@dataclass(frozen=True)
class Person(_Row):
    """One person in a photo.

    `label` is None when none of the classes applies; `score` is then that of the likeliest class.
    `evidence` is the region near the person that speaks most for `label`.
    """

    media: str | None
    box: Box
    label: str | None
    score: float
    scores: dict[str, float]
    evidence: Box | None
    parts: dict[str, Box | None] | None = None  # from a parts model; an absent one is None


@dataclass(frozen=True)
class Thing(Person):
    """One object in a photo. `evidence` is the other region that speaks most for `label`."""


@dataclass(frozen=True)
class Attributes(_Row):
    """One person in a photo, with the attributes that apply, likeliest first."""

    media: str | None
    box: Box
    labels: list[str]
    scores: dict[str, float]
    evidence_by_label: dict[str, Box | None]
    parts: dict[str, Box | None] | None = None


@dataclass(frozen=True, eq=False)
class Tube(_Row):
    """One person doing one thing, with a box and a score for each frame from `start_frame`.

    Tubes of one video that share `person` follow the same person. `label` is None while that person
    does none of the named things. `end_seconds` is when the last frame leaves the screen.
    """

    media: str | None
    person: int
    label: str | None
    score: float
    scores: dict[str, float]
    start_frame: int
    start_seconds: float
    end_seconds: float
    boxes: Floats  # (frames, 4)
    frame_scores: Floats  # (frames,)
    evidence: Box | None
    evidence_frame: int | None

    @property
    def stop_frame(self) -> int:
        """The first frame after the tube."""
        return self.start_frame + len(self.boxes)


@dataclass(frozen=True)
class Clip(_Row):
    """A whole video's classes, likeliest first. `label` is the first of them, or None if none applies."""

    media: str | None
    label: str | None
    score: float
    scores: dict[str, float]
    labels: list[str]


@dataclass(frozen=True)
class Segment(_Row):
    """A stretch of a video in which something happens. `scores` are means over it."""

    media: str | None
    label: str | None
    score: float
    start_seconds: float
    end_seconds: float
    scores: dict[str, float]


Result: TypeAlias = Person | Attributes | Tube | Clip | Segment
