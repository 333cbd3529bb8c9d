import json

import pytest
from PIL import Image


@pytest.fixture
def write(tmp_path):
    """Writes {name: content} under a fresh folder, which it returns. A (width, height) is a photo."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, tuple):
                Image.new("RGB", content).save(path)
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
