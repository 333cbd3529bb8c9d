"""Boxes, captions and evidence, drawn in place on RGB pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from actscope.core.boxes import Floats, Pixels, areas, intersection

Colour = tuple[int, int, int]

_PALETTE: list[Colour] = [
    (255, 196, 0),
    (64, 196, 255),
    (105, 240, 174),
    (255, 128, 171),
    (179, 157, 255),
    (255, 145, 77),
    (198, 255, 64),
    (100, 255, 240),
]
_UNLABELLED: Colour = (205, 208, 214)
_INK: Colour = (18, 20, 26)
_FONT_WEIGHT = 520
_MAX_CAPTION = 40  # characters of a label


@dataclass(frozen=True)
class Mark:
    box: Floats
    caption: str
    colour: Colour
    evidence: Floats | None = None
    muted: bool = False

    @classmethod
    def of(
        cls,
        number: int,
        name: str,
        box: Floats,
        label: str | None,
        score: float | None,
        evidence: Floats | None,
    ) -> Mark:
        """A person's mark. `number` picks the colour, and `name` goes before the label."""
        if label is None:
            return cls(box, name, _UNLABELLED, muted=True)
        shown = label if len(label) <= _MAX_CAPTION else label[: _MAX_CAPTION - 1] + "…"
        caption = f"{name} {shown}" if score is None else f"{name} {shown} {score:.0%}"
        return cls(box, caption.strip(), _PALETTE[number % len(_PALETTE)], evidence)


def draw_marks(pixels: Pixels, marks: Sequence[Mark]) -> None:
    unit = max(1.0, float(np.sqrt(pixels.shape[0] * pixels.shape[1])) / 420)
    for mark in sorted(marks, key=lambda mark: not mark.muted):
        if mark.evidence is not None:
            _draw_evidence(pixels, mark.evidence, mark.colour, unit)
        width = round(unit * (1 if mark.muted else 1.7))
        outline = [_rounded(mark.box, 5 * unit)]
        cv2.polylines(pixels, outline, True, _INK, width + 1, cv2.LINE_AA)
        cv2.polylines(pixels, outline, True, mark.colour, width, cv2.LINE_AA)
    taken: list[Floats] = []
    for mark in sorted(marks, key=lambda mark: (mark.muted, -areas(mark.box))):
        if mark.caption:
            taken.append(_draw_caption(pixels, mark, unit, taken))


def draw_captions(pixels: Pixels, marks: Sequence[Mark], unit: float) -> None:
    """Down from the top left corner."""
    for row, mark in enumerate(marks):
        corner = np.array([5 * unit, 20 * unit * (row + 1.25), 0, 0])
        _draw_caption(pixels, replace(mark, box=corner), unit, [])


def draw_trails(pixels: Pixels, trails: Sequence[Floats]) -> None:
    """Each is (points, 2), and ends in a dot."""
    lines = [each.round().astype(np.int32) for each in trails if len(each)]
    for colour, width in ((_INK, 4), (_PALETTE[0], 2)):
        cv2.polylines(pixels, lines, False, colour, width, cv2.LINE_AA)
        for line in lines:
            cv2.circle(pixels, line[-1].tolist(), width // 2 + 2, colour, -1, cv2.LINE_AA)


def _draw_evidence(pixels: Pixels, box: Floats, colour: Colour, unit: float) -> None:
    """A tinted patch with bracketed corners, so that it is not taken for another person."""
    x1, y1, x2, y2 = box.round().clip(0).astype(int).tolist()
    patch = pixels[y1:y2, x1:x2]
    if not patch.size:
        return
    patch[:] = cv2.addWeighted(patch, 0.8, np.full_like(patch, colour), 0.2, 0)
    arm = round(min(10 * unit, (x2 - x1) / 3, (y2 - y1) / 3))
    brackets = [
        np.array([(x + across, y), (x, y), (x, y + down)], np.int32)
        for x, across in ((x1, arm), (x2, -arm))
        for y, down in ((y1, arm), (y2, -arm))
    ]
    cv2.polylines(pixels, brackets, False, colour, round(1.2 * unit), cv2.LINE_AA)


def _draw_caption(pixels: Pixels, mark: Mark, unit: float, taken: list[Floats]) -> Floats:
    """Above the box if that is free, else at the next free place down. Returns where it went."""
    font, size = cv2.FontFace("sans"), round(12 * unit)
    text_width = cv2.getTextSize((0, 0), mark.caption, (0, size), font, size, _FONT_WEIGHT)[2]
    width, height = text_width + size * 0.9, size * 1.55
    left = max(0, min(mark.box[0] - unit, pixels.shape[1] - width))
    tops = (mark.box[1] - height - 2 * unit + (height + unit) * np.arange(6)).clip(
        0, pixels.shape[0] - height
    )
    places = [np.array([left, top, left + width, top + height]) for top in tops]
    place = min(places, key=lambda place: sum(float(intersection(place, other)) for other in taken))
    cv2.fillPoly(pixels, [_rounded(place, 4 * unit)], mark.colour, cv2.LINE_AA)
    origin = round(left + size * 0.45), round(place[1] + size * 1.12)
    cv2.putText(pixels, mark.caption, origin, _INK, font, size, _FONT_WEIGHT)
    return place


def _rounded(box: Floats, radius: float) -> cv2.typing.MatLike:
    x1, y1, x2, y2 = box
    radius = min(radius, (x2 - x1) / 2, (y2 - y1) / 2)
    corners = [(x2 - radius, y2 - radius), (x1 + radius, y2 - radius), (x1 + radius, y1 + radius)]
    corners.append((x2 - radius, y1 + radius))
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, 6)) * np.pi / 2
    arcs = np.array(corners)[:, None] + radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    return arcs.reshape(-1, 2).round().astype(np.int32)
