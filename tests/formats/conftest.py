import json

import numpy as np
import pytest
from PIL import Image

from tests.clips import write_video


@pytest.fixture
def write(tmp_path):
    """Writes {name: content} under a fresh folder, which it returns. A (width, height) is a photo,
    and a number is a video of that many frames, 100x50 at 25 frames a second."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, tuple):
                Image.new("RGB", content).save(path)
            elif isinstance(content, int):
                write_video(path, np.zeros((content, 50, 100, 3), np.uint8))
            else:
                text = json.dumps(content) if isinstance(content, dict | list) else content
                path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path

    return write


@pytest.fixture
def rows():
    """Each instance as (photo's name, box, label)."""
    return lambda dataset: [
        (each.media.path.name, each.box and tuple(round(value, 3) for value in each.box), each.label)
        for each in dataset.instances
    ]


@pytest.fixture
def problems():
    """Each problem as (file's name, place, cause, left out)."""
    return lambda dataset: [
        (each.path.name, each.place, each.cause, each.left_out) for each in dataset.problems
    ]


@pytest.fixture
def tubes():
    """Each instance as (person, label, start frame, stop frame); the label of an ignored one ends in ?."""
    return lambda dataset: [
        (
            each.track.person,
            f"{each.label or ''}?" if each.ignored else each.label,
            each.track.start_frame,
            each.track.stop_frame,
        )
        for each in dataset.instances
    ]
