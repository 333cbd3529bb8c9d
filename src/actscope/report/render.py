"""Annotated copies of a photo or a video."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from PIL import Image

from actscope.core.boxes import Pixels, centres
from actscope.core.errors import IncompleteVideoError
from actscope.core.results import Attributes, Person, Tube
from actscope.core.threads import read_ahead
from actscope.media.encode import write_mp4
from actscope.media.frame import Frame
from actscope.media.photo import read_photo
from actscope.media.video import Video
from actscope.report.drawing import Mark, draw_marks

_EVIDENCE_SECONDS = 0.75  # it is shown for this long on either side of its frame


def render_photo(source: Path, people: Sequence[Person | Attributes], target: Path) -> None:
    """Writes a JPEG without the source's metadata."""
    pixels = read_photo(source).pixels.copy()
    draw_marks(pixels, [_photo_mark(number, person) for number, person in enumerate(people)])
    Image.fromarray(pixels).save(target, "JPEG", quality=92, subsampling=0)


def render_video(source: Path, tubes: Sequence[Tube], target: Path) -> None:
    """Of a damaged video, the frames that can be read."""
    video = Video(source)
    with closing(read_ahead(_annotated(video, tubes), 2)) as frames:
        write_mp4(target, frames, video)


def _photo_mark(number: int, person: Person | Attributes) -> Mark:
    """Of several attributes, the likeliest one's evidence is shown."""
    score: float | None
    if isinstance(person, Person):
        label, score, evidence = person.label, person.score, person.evidence
    else:
        label, score = ", ".join(person.labels) or None, None
        evidence = person.evidence_by_label[person.labels[0]] if person.labels else None
    return Mark.of(number, "", np.array(person.box), label, score, np.array(evidence) if evidence else None)


def _annotated(video: Video, tubes: Sequence[Tube]) -> Iterator[tuple[Frame, Pixels]]:
    waiting = sorted(tubes, key=lambda tube: -tube.start_frame)
    showing: list[Tube] = []
    with suppress(IncompleteVideoError):
        for frame in video:
            while waiting and waiting[-1].start_frame <= frame.index:
                showing.append(waiting.pop())
            showing = [tube for tube in showing if frame.index < tube.stop_frame]
            pixels = frame.to_rgb(*frame.size)
            draw_marks(pixels, [_mark(tube, frame) for tube in showing])
            yield frame, pixels


def _mark(tube: Tube, frame: Frame) -> Mark:
    box, evidence = tube.boxes[frame.index - tube.start_frame], None
    if tube.evidence and tube.evidence_frame is not None:
        seconds_per_frame = (tube.end_seconds - tube.start_seconds) / len(tube.boxes)
        if abs(frame.index - tube.evidence_frame) * seconds_per_frame <= _EVIDENCE_SECONDS:
            moved = centres(box) - centres(tube.boxes[tube.evidence_frame - tube.start_frame])
            evidence = np.array(tube.evidence) + np.tile(moved, 2)
    return Mark.of(tube.person - 1, f"#{tube.person}", box, tube.label, tube.score, evidence)
