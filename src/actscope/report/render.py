"""Annotated copies of a photo or a video."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np
from PIL import Image

from actscope.core.boxes import Pixels, centres
from actscope.core.errors import IncompleteVideoError
from actscope.core.results import Attributes, Clip, Person, Result, Tube
from actscope.core.threads import read_ahead
from actscope.media.encode import write_mp4
from actscope.media.frame import Frame
from actscope.media.frame_folder import FrameFolder, open_frames
from actscope.media.photo import read_photo
from actscope.media.video import Video
from actscope.report.drawing import Mark, draw_marks

_EVIDENCE_SECONDS = 0.75  # it is shown for this long on either side of its frame


def render_photo(source: Path, results: Sequence[Result], target: Path) -> None:
    """Writes a JPEG without the source's metadata."""
    people = [each for each in results if isinstance(each, Person | Attributes)]
    pixels = read_photo(source).pixels.copy()
    draw_marks(pixels, [_photo_mark(number, person) for number, person in enumerate(people)])
    Image.fromarray(pixels).save(target, "JPEG", quality=92, subsampling=0)


def render_video(source: Path, results: Sequence[Result], target: Path) -> None:
    """Of a damaged video, the frames that can be read."""
    video = open_frames(source)
    with closing(read_ahead(_annotated(video, results), 2)) as frames:
        write_mp4(target, frames, video if isinstance(video, Video) else None)


def _photo_mark(number: int, person: Person | Attributes) -> Mark:
    """Of several attributes, the likeliest one's evidence is shown."""
    score: float | None
    if isinstance(person, Person):
        label, score, evidence = person.label, person.score, person.evidence
    else:
        label, score = ", ".join(person.labels) or None, None
        evidence = person.evidence_by_label[person.labels[0]] if person.labels else None
    return Mark.of(number, "", np.array(person.box), label, score, np.array(evidence) if evidence else None)


def _annotated(video: Video | FrameFolder, results: Sequence[Result]) -> Iterator[tuple[Frame, Pixels]]:
    clips = [each for each in results if isinstance(each, Clip)]
    # An SVM's tubes go on far below the score at which their action applies.
    tubes = [each for each in results if isinstance(each, Tube) and each.score >= 0]
    waiting = sorted(tubes, key=lambda tube: -tube.start_frame)
    showing: list[Tube] = []
    with suppress(IncompleteVideoError):
        for frame in video:
            while waiting and waiting[-1].start_frame <= frame.index:
                showing.append(waiting.pop())
            showing = [tube for tube in showing if frame.index < tube.stop_frame]
            pixels = frame.to_rgb(*frame.size)
            whole = np.array([0.0, 0, *frame.size])
            marks = [Mark.of(0, "", whole, each.label, each.score, None) for each in clips]
            by_person = groupby(
                sorted(showing, key=lambda tube: (tube.person, -tube.score)), attrgetter("person")
            )
            draw_marks(pixels, marks + [_mark(list(same), frame) for _, same in by_person])
            yield frame, pixels


def _mark(tubes: list[Tube], frame: Frame) -> Mark:
    """One person's, best first. Of several actions at once, the likeliest one's evidence is shown."""
    tube, labels = tubes[0], [each.label for each in tubes if each.label]
    box, evidence = tube.boxes[frame.index - tube.start_frame], None
    if tube.evidence and tube.evidence_frame is not None:
        seconds_per_frame = (tube.end_seconds - tube.start_seconds) / len(tube.boxes)
        if abs(frame.index - tube.evidence_frame) * seconds_per_frame <= _EVIDENCE_SECONDS:
            moved = centres(box) - centres(tube.boxes[tube.evidence_frame - tube.start_frame])
            evidence = np.array(tube.evidence) + np.tile(moved, 2)
    return Mark.of(
        tube.person - 1,
        f"#{tube.person}",
        box,
        ", ".join(labels) or None,
        tube.score if len(tubes) == 1 else None,
        evidence,
    )
