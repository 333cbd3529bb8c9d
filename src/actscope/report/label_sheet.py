"""One picture of a sample of labelled photos, to see at a glance that they were read right."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from PIL import Image

from actscope.core.dataset import Dataset
from actscope.core.errors import FileError
from actscope.media.photo import read_photo
from actscope.report.drawing import Mark, draw_marks

_COLUMNS, _MOST, _SIDE = 4, 12, 480


def write_label_sheet(dataset: Dataset, target: Path) -> None:
    """Up to twelve photos, evenly spaced through the set. The suffix of `target` picks the file type."""
    labelled = [(media, rows) for media, rows in dataset.rows_by_media().items() if media.size and rows]
    if not labelled:
        raise FileError(target, "nothing to draw, since no labelled photo can be read")
    count = min(len(labelled), _MOST)
    sheet = Image.new("RGB", (min(count, _COLUMNS) * _SIDE, math.ceil(count / _COLUMNS) * _SIDE), "white")
    for cell in range(count):
        media, rows = labelled[cell * len(labelled) // count]
        picture = read_photo(media.path, _SIDE)
        pixels, marks = picture.pixels.copy(), []
        for instance in (dataset.instances[row] for row in rows):
            box = np.array(instance.box or picture.whole) * pixels.shape[1] / picture.size[0]
            names = instance.classes
            colour = Mark.of(dataset.classes.index(names[0]) if names else 0, "", box, "", 0, None).colour
            marks.append(Mark(box, ", ".join(names), colour, muted=instance.ignored))
        draw_marks(pixels, marks)
        sheet.paste(Image.fromarray(pixels), (cell % _COLUMNS * _SIDE, cell // _COLUMNS * _SIDE))
    try:
        sheet.save(target)
    except (OSError, ValueError) as error:
        raise FileError(target, f"cannot be written as a picture: {error}") from error
