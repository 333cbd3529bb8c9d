"""Finds people, and the things around them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Floats, Pixels, clip, from_centres, nms, sizes
from actscope.core.errors import ModelError
from actscope.media.picture import Picture
from actscope.perception.checkpoint import Checkpoint
from actscope.perception.runtime import Runtime

_SURE = 0.9
_REPORTED = 0.87  # in a photo; chosen on COCO to make up for what a small input misses
_LIKELY = 0.7
_POSSIBLE = 0.4  # enough to call for a closer look
_FAINT = 0.1  # enough to go on following somebody
_MIN_PERSON = 32  # pixels; nothing can be told of a smaller one

# Input sizes are given as the side of a square with as many pixels, which is what they cost.
_GLANCE_SIDE = 288
_CLOSE_SIDE = 544
_MAX_ENLARGEMENT = 1.4
_SMALL_PERSON = 0.25  # in height, of that side: a glance is unreliable below it
_STRIDE = 32
_MAX_SIDE = 1600  # on either axis, for panoramas
_MAX_THINGS = 24


@dataclass(frozen=True)
class Detections:
    people: Floats  # (N, 4), surest first
    confidences: Floats  # (N,)
    things: Floats  # (M, 4), of any other class
    thing_scores: Floats  # (M, the detector's classes)
    needs_close_look: bool

    @classmethod
    def nothing(cls) -> Detections:
        return cls(np.empty((0, 4)), np.empty(0), np.empty((0, 4)), np.empty((0, 0)), False)

    def count_above(self, confidence: float = _SURE) -> int:
        """How many of the first people to trust. The surest needs only to be likely."""
        return max(int((self.confidences[:1] >= _LIKELY).sum()), int((self.confidences >= confidence).sum()))

    @property
    def reported(self) -> Floats:
        return self.people[: self.count_above(_REPORTED)]

    @property
    def sure(self) -> NDArray[np.bool_]:
        return np.arange(len(self.people)) < self.count_above()


class Detector:
    """Takes a glance at low resolution, and a close look if that hints at small people or shows none."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        runtime: Runtime,
        actor: str | None = "person",
        *,
        shares_cores: bool = False,
    ) -> None:
        """`actor` is the class whose boxes are taken as the people; with None, there is only `everything`."""
        names = self.class_names(checkpoint)
        if actor and actor not in names:
            known = ", ".join(sorted(set(names) - {"n/a"}))
            raise ModelError(
                f"The detector has no class {actor!r}. Actors may be motion, or one of: {known}."
            )
        self._person = names.index(actor) if actor else -1
        self._network = runtime.open("detector", checkpoint, shares_cores=shares_cores)

    @staticmethod
    def class_names(checkpoint: Checkpoint) -> list[str]:
        named = checkpoint.read_json("config.json").get("id2label", {})
        if not named:
            raise ModelError(f"{checkpoint.folder}: not a detector with named classes")
        return [named[number].lower() for number in sorted(named, key=int)]

    def __call__(self, pictures: Sequence[Picture], *, closely: bool = False) -> list[Detections]:
        """`closely` skips the glance, as when the frame before needed the close look."""
        close_sides = [_close_side(picture) for picture in pictures]
        if closely:
            return self._look(pictures, close_sides)
        found = self._look(pictures, [_GLANCE_SIDE] * len(pictures))
        again = [
            at for at, each in enumerate(found) if each.needs_close_look and close_sides[at] > _GLANCE_SIDE
        ]
        closer = self._look([pictures[at] for at in again], [close_sides[at] for at in again])
        for at, each in zip(again, closer, strict=True):
            found[at] = each
        return found

    def everything(self, picture: Picture) -> tuple[Floats, Floats]:
        """Every box of a close look, with its score for each class."""
        [output] = self._network([[_resized(picture, _close_side(picture))]])
        return _boxes_and_scores(picture, output)

    def _look(self, pictures: Sequence[Picture], sides: Sequence[float]) -> list[Detections]:
        outputs = self._network(
            [[_resized(picture, side)] for picture, side in zip(pictures, sides, strict=True)]
        )
        return [self._read(picture, output) for picture, output in zip(pictures, outputs, strict=True)]

    def _read(self, picture: Picture, output: Floats) -> Detections:
        boxes, scores = _boxes_and_scores(picture, output)
        as_person, as_thing = scores[:, self._person], np.delete(scores, self._person, axis=1).max(axis=1)
        large_enough = sizes(boxes).max(axis=1) >= min(_MIN_PERSON, _side(picture) / 4)
        people = np.flatnonzero((as_person >= _FAINT) & large_enough)
        people = people[nms(boxes[people], as_person[people], 0.7)]
        things = np.flatnonzero(as_thing > as_person)
        things = things[nms(boxes[things], as_thing[things], 0.6)][:_MAX_THINGS]
        possible = people[as_person[people] >= _POSSIBLE]
        any_small = (sizes(boxes[possible])[:, 1] < _SMALL_PERSON * _side(picture)).any()
        needs_close_look = bool(any_small or not (as_person[people] >= _SURE).any())
        return Detections(boxes[people], as_person[people], boxes[things], scores[things], needs_close_look)


def _boxes_and_scores(picture: Picture, output: Floats) -> tuple[Floats, Floats]:
    boxes = clip(from_centres(output[:, :2], output[:, 2:4]) * np.tile(picture.size, 2), *picture.size)
    usable = (sizes(boxes) >= 2).all(axis=1)
    return boxes[usable], output[usable, 4:]


def _side(picture: Picture) -> float:
    return float(np.sqrt(np.prod(picture.size)))


def _close_side(picture: Picture) -> float:
    """The glance's own side where a closer look would show little more."""
    side = min(_CLOSE_SIDE, _MAX_ENLARGEMENT * _side(picture))
    return side if side > 1.2 * _GLANCE_SIDE else _GLANCE_SIDE


def _resized(picture: Picture, side: float) -> Pixels:
    shape = np.array(picture.pixels.shape[1::-1])
    wanted = shape * side / np.sqrt(shape.prod())
    width, height = ((wanted / _STRIDE).round() * _STRIDE).clip(2 * _STRIDE, _MAX_SIDE).astype(int).tolist()
    return picture.crop(picture.whole, width, height)
