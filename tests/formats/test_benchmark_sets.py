import numpy as np
import pytest
from scipy.io import savemat

from actscope.core.errors import FileError
from actscope.formats import read


@pytest.mark.parametrize("name", ["train/labels.txt", "train_label.txt"])
def test_berkeley(write, problems, name):
    text = "1.jpg 10 5 20.5 30 1 -1  0 -1 -1 1 0 -1 1\n1.jpg NaN NaN NaN NaN 1 1 1 1 1 1 1 1 1\n"
    dataset = read(write({name: text, "train/1.jpg": (100, 50), "test/1.jpg": (9, 9)}))
    assert (dataset.format, dataset.task, dataset.classes[:2]) == (
        "berkeley",
        "attributes",
        ("male", "long hair"),
    )
    assert dataset.subset("train").instances[0].box == (10, 5, 30.5, 35)
    assert dataset.targets().tolist() == [[1, 0, -1, 0, 0, 1, -1, 0, 1]]
    assert [problem[1:] for problem in problems(dataset)] == [("line 2", "x is 'NaN', not a number", True)]


def structs(*entries):
    """A MATLAB struct array, in which every element has every field."""
    fields = dict.fromkeys(name for entry in entries for name in entry)
    array = np.empty(len(entries), dtype=[(name, object) for name in fields])
    for position, entry in enumerate(entries):
        array[position] = tuple(entry.get(name, np.empty((0, 0))) for name in fields)
    return array


def test_mpii(write, rows):
    joints = structs({"id": 0, "x": 10.5, "y": 20.5, "is_visible": 0}, {"id": 9, "x": 5.5, "y": 1.5})
    person = {"objpos": {"x": 50.5, "y": 20.5}, "scale": 0.25}
    photos = [
        {
            "image": {"name": "a.jpg"},
            "vididx": 4,
            "annorect": structs(person | {"annopoints": {"point": joints}}, {"x1": 1}),
        },
        {"image": {"name": "b.jpg"}, "annorect": person},
        {"image": {"name": "c.jpg"}},
    ]
    acts = [{"act_name": "rowing", "act_id": 1}, {"act_name": "yoga", "act_id": 2}, {"act_id": -1}]
    root = write({"images/a.jpg": (100, 50), "images/b.jpg": (100, 50)})
    release = {"annolist": structs(*photos), "act": structs(*acts), "img_train": [1, 1, 0]}
    savemat(root / "mpii_human_pose.mat", {"RELEASE": release})

    dataset = read(root)
    assert (dataset.format, dataset.task) == ("mpii", "actions")
    assert rows(dataset.subset("train")) == [
        ("a.jpg", (25, 0, 75, 45), "rowing"),
        ("b.jpg", (25, 0, 75, 45), "yoga"),
    ]
    assert [media.group for media in dataset.media] == ["4", None]
    keypoints = dict(zip(dataset.keypoint_names, dataset.instances[0].keypoints.tolist(), strict=True))
    assert (keypoints["right_ankle"], keypoints["head_top"], keypoints["pelvis"]) == (
        [10, 20, 1],
        [5, 1, 2],
        [0, 0, 0],
    )
    assert [problem.place for problem in dataset.problems] == ["annolist(1).annorect(2)", None]


def test_a_damaged_matlab_file_is_named(write):
    with pytest.raises(FileError, match=r"mpii\.mat: not a readable MATLAB file"):
        read(write({"mpii.mat": "not MATLAB"}))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("stanford40_mini", ("stanford40", "actions", 10, 260, 260)),
        ("coco_mini", ("coco", "objects", 80, 20, 315)),
        ("formats/roboflow_coco", ("coco", "objects", 2, 3, 4)),
        ("formats/roboflow_yolo", ("yolo", "objects", 2, 3, 4)),
        ("formats/voc_action", ("voc_action", "actions", 11, 1, 1)),
        ("formats/berkeley_attributes", ("berkeley", "attributes", 9, 5, 5)),
        ("formats/cvat_images", ("cvat", "objects", 20, 100, 273)),
        ("formats/label_studio_images/test_export_yolo/data_obb.json", ("label_studio", "objects", 1, 3, 25)),
    ],
)
def test_real_samples(shared, path, expected):
    dataset = read(shared / path)
    counts = map(len, (dataset.classes, dataset.media, dataset.instances))
    assert (dataset.format, dataset.task, *counts) == expected
