import numpy as np
import pytest
from PIL import Image

from actscope import formats
from actscope.api.labelled import readable
from actscope.api.partition import partition

pytestmark = pytest.mark.usefixtures("empty_cache")


def write_photos(folder, seeds_by_name):
    for name, seed in seeds_by_name.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        pixels = np.random.default_rng(seed).integers(0, 256, (8, 8, 3), np.uint8)
        side = 200 if "large" in name else 100
        Image.fromarray(pixels).resize((side, side), Image.Resampling.BICUBIC).save(folder / name)


def sides(folder, seed=0):
    dataset = formats.read(folder)
    _, split = partition(dataset, readable(dataset.media)[0], 1, 0.2, seed)
    return [each.name for each in split.train], [each.name for each in split.held_out]


@pytest.mark.parametrize(
    "pattern", ["{}_frame_{:03}.png", "{}_mp4-{}_jpg.rf.00ab.png", "{}.rf.{:08x}.png", "{}/{}.png"]
)
def test_a_source_stays_on_one_side(tmp_path, pattern):
    names = [
        f"{label}/{pattern.format(f'{label}{source}', frame)}"
        for label in "ab"
        for source in range(5)
        for frame in range(3)
    ]
    write_photos(tmp_path / "set", {name: seed for seed, name in enumerate(names)})
    train, held = sides(tmp_path / "set")
    assert len(held) == 6
    assert not {name[:4] for name in train} & {name[:4] for name in held}
    assert sides(tmp_path / "set") == (train, held) != sides(tmp_path / "set", seed=1)


def test_a_resized_copy_stays_with_its_photo(tmp_path):
    names = {
        f"{label}/{seed}{end}": seed + ord(label) * 10
        for label in "ab"
        for seed in range(10)
        for end in (".png", " large.jpg")
    }
    write_photos(tmp_path / "set", names)
    train, held = sides(tmp_path / "set")
    assert len(held) == 8
    assert not {name[:3] for name in train} & {name[:3] for name in held}


def test_duplicates_across_given_splits_are_warned_of(tmp_path, caplog):
    write_photos(
        tmp_path / "set", {"train/a/1.png": 1, "train/b/2.png": 2, "test/a/large.jpg": 1, "test/b/3.png": 3}
    )
    assert sides(tmp_path / "set")[1] == ["test/a/large.jpg", "test/b/3.png"]
    assert "duplicate a training file: 1 (large.jpg and 1.png)" in caplog.text
