"""One picture of a sample of labelled photos or frames, to see at a glance that they were read right."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np
from PIL import Image, ImageDraw

from actscope.core.boxes import Floats
from actscope.core.dataset import UNKNOWN, YES, Dataset
from actscope.core.errors import FileError, MediaError
from actscope.core.video_labels import VideoLabels, videos_of
from actscope.media.frame_folder import open_frames
from actscope.media.photo import read_photo
from actscope.media.picture import Picture
from actscope.report.drawing import Mark, draw_marks

_COLUMNS, _MOST, _SIDE = 4, 12, 480
_FOOTER = 24
_EARLY_FRAMES = 3000  # a frame is reached by decoding all before it, so later ones are passed over

T = TypeVar("T")


def write_label_sheet(dataset: Dataset, target: Path) -> None:
    """Up to twelve photos or frames, evenly spaced through the set. `target`'s suffix picks the file type."""
    video = dataset.on_video
    cells = list(_frames(dataset) if video else _photos(dataset))
    if not cells:
        raise FileError(
            target, f"nothing to draw, since no labelled {'video' if video else 'photo'} can be read"
        )
    width = max(cell.width for cell in cells) if video else _SIDE
    height = max(cell.height for cell in cells) if video else _SIDE
    size = min(len(cells), _COLUMNS) * width, math.ceil(len(cells) / _COLUMNS) * height
    sheet = Image.new("RGB", size, "white")
    for position, cell in enumerate(cells):
        sheet.paste(cell, (position % _COLUMNS * width, position // _COLUMNS * height))
    try:
        sheet.save(target)
    except (OSError, ValueError) as error:
        raise FileError(target, f"cannot be written as a picture: {error}") from error


def _photos(dataset: Dataset) -> Iterator[Image.Image]:
    labelled = [(media, rows) for media, rows in dataset.rows_by_media().items() if media.size and rows]
    for media, rows in _spread(labelled, _MOST):
        picture = read_photo(media.path, _SIDE)
        marks = [
            _mark(
                picture, np.array(each.box or picture.whole), "", each.classes, dataset.classes, each.ignored
            )
            for each in (dataset.instances[row] for row in rows)
        ]
        yield _drawn(picture, marks)


def _frames(dataset: Dataset) -> Iterator[Image.Image]:
    videos = _spread([video for video in videos_of(dataset) if video.media.size and video.tracks], _MOST)
    for video in videos:
        wanted = _frames_to_show(video, _MOST // len(videos))
        with suppress(MediaError):  # what can be decoded of a damaged video is still worth seeing
            for frame in open_frames(video.media.path, video.footage.timing.rate):
                if frame.index in wanted:
                    yield _frame_cell(video, frame.index, frame.picture(_SIDE))
                if frame.index >= wanted[-1]:
                    break


def _frames_to_show(video: VideoLabels, count: int) -> list[int]:
    """Frames with a drawn box, and with an action where there is any."""
    acting = [track for instance, track in video.tracks if instance.label]
    tracks = acting or [track for _, track in video.tracks]
    frames = np.unique(np.concatenate([t.frames[t.drawn] if t.drawn.any() else t.frames for t in tracks]))
    frames = frames[frames < frames[0] + _EARLY_FRAMES]
    return _spread(frames[len(frames) // (2 * count) :].tolist(), count)


def _frame_cell(video: VideoLabels, frame: int, picture: Picture) -> Image.Image:
    people, marks = video.at(frame), []
    for person, box, targets in zip(people.persons, people.boxes, people.targets, strict=True):
        names = [video.classes[column] for column in np.flatnonzero(targets == YES)]
        prefix = f"#{person} ?" if (targets == UNKNOWN).all() else f"#{person} "
        marks.append(_mark(picture, box, prefix, names, video.classes, not names))
    drawn = _drawn(picture, marks)
    cell = Image.new("RGB", (drawn.width, drawn.height + _FOOTER), "white")
    cell.paste(drawn)
    path = video.media.path
    footer = f"frame {frame} of {'/'.join(path.parts[-2:]) if path.is_dir() else path.name}"
    ImageDraw.Draw(cell).text((4, drawn.height + 3), footer, "black", font_size=13)
    return cell


def _mark(
    picture: Picture, box: Floats, prefix: str, names: Sequence[str], classes: Sequence[str], muted: bool
) -> Mark:
    box = box * np.tile(np.divide(picture.pixels.shape[1::-1], picture.size), 2)
    colour = Mark.of(classes.index(names[0]) if names else 0, "", box, "" if names else None, 0, None).colour
    return Mark(box, (prefix + ", ".join(names)).strip(), colour, muted=muted)


def _drawn(picture: Picture, marks: Sequence[Mark]) -> Image.Image:
    pixels = picture.pixels.copy()
    draw_marks(pixels, marks)
    return Image.fromarray(pixels)


def _spread(items: Sequence[T], most: int) -> list[T]:
    count = min(len(items), most)
    return [items[position * len(items) // count] for position in range(count)]
