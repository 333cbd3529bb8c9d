import json

import pytest

from actscope.core.errors import ActscopeError, FileError
from actscope.formats import read

PHOTO = (100, 50)


@pytest.mark.parametrize(
    ("layout", "split"),
    [("{}", None), ("set/{}", None), ("Test/{}", "test"), ("{}/val", "val"), ("images/train/{}", "train")],
)
def test_class_folders(write, layout, split):
    files = {f"{layout.format(name)}/1.jpg": PHOTO for name in ("run", "sit")}
    dataset = read(write(files | {"notes.txt": "taken in May", "__MACOSX/run/._1.jpg": "junk"}))
    assert (dataset.format, dataset.task, dataset.problems) == ("folders", "actions", ())
    assert [(each.label, each.media.split()) for each in dataset.instances] == [
        ("run", split),
        ("sit", split),
    ]


@pytest.mark.parametrize("top", ["", "test/", "labels/"])
def test_a_class_may_be_named_like_a_split(write, top):
    assert read(write({f"{top}training/1.jpg": PHOTO, f"{top}resting/1.jpg": PHOTO})).classes == (
        "resting",
        "training",
    )


def test_class_folders_name_what_they_leave_out(write, problems):
    files = {"run/clip/1.jpg": PHOTO, "sit/1.jpg": "not a photo", "sit/2.mp4": "", "loose.jpg": PHOTO}
    dataset = read(write(files))
    assert [(media.group, media.size) for media in dataset.media] == [("run/clip", PHOTO), (None, None)]
    assert [(name, lost) for name, *_, lost in problems(dataset)] == [
        ("loose.jpg", True),
        ("1.jpg", False),
        ("2.mp4", True),
    ]


def test_a_missing_photo_is_not_replaced_by_its_namesake(write):
    files = {"run/1.jpg": PHOTO, "sit/2.jpg": PHOTO, "run/2.jpg": PHOTO}
    dataset = read(write(files | {"labels.csv": "file,label\nsit/1.jpg,sit\n2.jpg,run\n"}))
    assert [media.size for media in dataset.media] == [None]
    assert "'2.jpg' could be" in dataset.problems[1].cause


def test_corrected_predictions(write, rows, problems):
    def dataset_of(*lines):
        text = "\n".join(
            json.dumps({"media": "photos/a.jpg", "box": [1, 2, 30, 40]} | line) for line in lines
        )
        return read(write({"out/predictions.jsonl": text, "photos/a.jpg": PHOTO}) / "out")

    scores = {"run": 0.9, "sit": 0.1}
    dataset = dataset_of({"label": "sit", "scores": scores}, {"label": None, "scores": scores})
    assert (dataset.format, dataset.task, dataset.classes) == ("predictions", "actions", ("run", "sit"))
    assert (rows(dataset), dataset.media[0].size) == ([("a.jpg", (1, 2, 30, 40), "sit")], PHOTO)
    assert problems(dataset) == [("predictions.jsonl", "line 2", "its label is null", True)]
    dataset = dataset_of({"labels": ["sit"], "scores": scores})
    assert (dataset.task, dataset.targets().tolist()) == ("attributes", [[0, 1]])


def test_format_and_task_can_be_given(write):
    root = write({"run/1.jpg": PHOTO, "sit/1.jpg": PHOTO, "labels.csv": "file,label\nrun/1.jpg,jog"})
    assert read(root).classes == ("jog",)
    assert read(root, "folders", "attributes").targets().tolist() == [[1, 0], [0, 1]]
    with pytest.raises(FileError, match="an object needs a box"):
        read(root, task="objects")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("absent", {}, "no such file or folder"),
        ("", {}, "no labels recognised"),
        ("", {"format": "excel"}, "unknown format 'excel'; choose from stanford40"),
        ("", {"task": "poses"}, "unknown task 'poses'; choose from actions"),
    ],
)
def test_what_cannot_be_read_says_why(write, name, options, message):
    with pytest.raises(ActscopeError, match=message):
        read(write({"a.jpg": PHOTO}) / name, **options)
