import pytest

from actscope.core.errors import FileError
from actscope.formats import read

PERSON = {"id": 1, "name": "person"}


def coco(*annotations, categories=(PERSON,)):
    base = {"image_id": 7, "category_id": 1}
    return {
        "images": [{"id": 7, "file_name": "a.jpg", "width": 100, "height": 50}],
        "categories": categories,
        "annotations": [
            base | {"id": n, "bbox": [10 * n, 5, 10, 20]} | each for n, each in enumerate(annotations)
        ],
    }


def test_splits_crowds_and_keypoints_across_files(write, rows):
    posed = coco({"keypoints": [3, 8, 2]}, categories=[PERSON | {"keypoints": ["nose"]}])
    root = write(
        {
            "annotations/instances_train2017.json": coco({}, {"iscrowd": 1}),
            "annotations/person_keypoints_train2017.json": posed,
            "annotations/instances_val2017.json": coco({"image_id": "7"}),
            "annotations/captions_val2017.json": {"images": [], "annotations": []},
            "train2017/a.jpg": (100, 50),
            "val2017/a.jpg": (100, 50),
        }
    )
    dataset = read(root)
    assert (dataset.format, dataset.task, dataset.problems) == ("coco", "objects", ())
    assert rows(dataset.subset("train")) == [
        ("a.jpg", (0, 5, 10, 25), "person"),
        ("a.jpg", (10, 5, 20, 25), "person"),
    ]
    assert [each.ignored for each in dataset.instances] == [False, True, False]
    assert (dataset.keypoint_names, dataset.instances[0].keypoints.tolist()) == (("nose",), [[3, 8, 2]])
    assert read(root / "annotations/instances_val2017.json").media[0].path == root / "val2017/a.jpg"


@pytest.mark.parametrize(
    ("attributes", "task", "classes", "targets"),
    [
        ([{"occluded": True}, {"rotation": 0.0}], "objects", ("person",), [[1], [1]]),
        ([{"action": "run", "hat": True}, {"action": "sit"}], "actions", ("run", "sit"), [[1, 0], [0, 1]]),
        (
            [{"hat": True, "top": "red"}, {"hat": None, "top": "blue"}],
            "attributes",
            ("hat", "top=blue", "top=red"),
            [[1, 0, 1], [-1, 1, 0]],
        ),
    ],
)
def test_attributes_decide_the_task(write, attributes, task, classes, targets):
    dataset = read(
        write({"a.json": coco(*({"attributes": each} for each in attributes)), "a.jpg": (100, 50)})
    )
    assert (dataset.task, dataset.classes, dataset.targets().tolist()) == (task, classes, targets)


def test_the_empty_parent_category_of_roboflow_is_no_class(write):
    parent = {"id": 0, "name": "project", "supercategory": "none"}
    content = coco({}, categories=[parent, PERSON | {"supercategory": "project"}])
    assert read(write({"train/_annotations.coco.json": content})).classes == ("person",)


def test_bad_annotations_are_named(write, problems):
    content = coco({}, {"category_id": 9}, {"image_id": 8}, {"bbox": [1, 2]})
    dataset = read(write({"a.json": content, "a.jpg": (100, 50)}))
    assert len(dataset.instances) == 1
    assert [place for _, place, _, _ in problems(dataset)] == [f"annotations[{n}]" for n in (1, 2, 3)]
    for problem, cause in zip(dataset.problems, ["category_id 9", "image_id 8", "bbox"], strict=True):
        assert cause in problem.cause


def test_broken_json_names_its_line(write):
    with pytest.raises(FileError, match=r"a\.json, line 2, column \d+: not valid JSON"):
        read(write({"a.json": '{"images": [],\n"categories": [}'}))
