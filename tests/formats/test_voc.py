import pytest

from actscope.core.errors import FileError
from actscope.formats import read


def annotation(filename, *objects, size=(100, 50)):
    head = f"<filename>{filename}</filename><size><width>{size[0]}</width><height>{size[1]}</height></size>"
    return "\n".join([f"<annotation>{head}", *objects, "</annotation>"])


def thing(name, box=(1, 1, 10, 20), extra=""):
    corners = "".join(
        f"<{tag}>{at}</{tag}>" for tag, at in zip(["xmin", "ymin", "xmax", "ymax"], box, strict=True)
    )
    return f"<object><name>{name}</name>{extra}<bndbox>{corners}</bndbox></object>"


def test_voc_corners_splits_and_difficult(write, rows):
    files = {
        "Annotations/a.xml": annotation(
            "a.jpg", thing("cat"), thing("dog", extra="<difficult>1</difficult>")
        ),
        "Annotations/b.xml": annotation("stale.jpg", thing("cat", (91, 41, 100, 50))),
        "JPEGImages/a.jpg": (100, 50),
        "SegmentationClass/a.png": (100, 50),
        "JPEGImages/b.JPG": (100, 50),
        "ImageSets/Main/train.txt": "a\n",
        "ImageSets/Main/val.txt": "\r\nb\r\n",
        "ImageSets/Main/trainval.txt": "a\nb\n",
        "ImageSets/Main/train_val.txt": "a -1\n",
    }
    dataset = read(write(files))
    assert (dataset.format, dataset.task, dataset.problems) == ("voc", "objects", ())
    assert rows(dataset) == [
        ("a.jpg", (0, 0, 10, 20), "cat"),
        ("a.jpg", (0, 0, 10, 20), "dog"),
        ("b.JPG", (90, 40, 100, 50), "cat"),
    ]
    assert [each.ignored for each in dataset.instances] == [False, True, False]
    assert [media.split() for media in dataset.media] == ["train", "val"]


def test_bad_boxes_and_files_are_named_and_the_rest_is_read(write, rows, problems):
    boxes = [(1, 1, 130, 20), (200, 1, 210, 20), (9, 1, 3, 20), (1, "top", 3, 20)]
    files = {"a.xml": annotation("a.jpg", *(thing("cat", box) for box in boxes)), "a.jpg": (100, 50)}
    dataset = read(write(files | {"b.xml": "<annotation>\n<object>"}))
    assert rows(dataset) == [("a.jpg", (0, 0, 100, 20), "cat")]
    assert problems(dataset)[:4] == [
        ("a.xml", "line 2", "box [0, 0, 130, 20] reaches outside the 100x50 picture; clipped", False),
        ("a.xml", "line 3", "box [199, 0, 210, 20] lies outside the 100x50 picture", True),
        ("a.xml", "line 4", "box [8, 0, 3, 20] has no area", True),
        ("a.xml", "line 5", "ymin is 'top', not a number", True),
    ]
    assert "b.xml: not valid XML" in str(dataset.problems[4])


def test_boxes_follow_a_resized_photo_but_not_a_turned_one(write, rows):
    files = {"a.jpg": (200, 100), "b.jpg": (50, 100)}
    dataset = read(write(files | {f"{name}.xml": annotation(f"{name}.jpg", thing("cat")) for name in "ab"}))
    assert rows(dataset) == [("a.jpg", (0, 0, 20, 40), "cat")]
    assert [each.left_out for each in dataset.problems] == [False, True]


def test_entities_are_not_expanded(write):
    text = '<!DOCTYPE annotation [<!ENTITY e "cat">]>' + annotation("a.jpg", thing("&e;"))
    with pytest.raises(FileError, match="XML entities"):
        read(write({"a.xml": text, "a.jpg": (100, 50)}))


def test_stanford40(write, rows, problems):
    files = {"ImageSplits/train.txt": "a.jpg\nb.jpg\n", "ImageSplits/test.txt": "b.jpg\nc.jpg\nd.jpg\n"}
    for name, action in zip("abc", ["phoning", "reading", "reading"], strict=True):
        person = thing("person", extra=f"<action>{action}</action>")
        files |= {
            f"XMLAnnotations/{name}.xml": annotation(f"{name}.jpg", person),
            f"JPEGImages/{name}.jpg": (100, 50),
        }
    dataset = read(write(files))
    assert (dataset.format, dataset.task, dataset.classes) == (
        "stanford40",
        "actions",
        ("phoning", "reading"),
    )
    assert rows(dataset.subset("test")) == [("c.jpg", (0, 0, 10, 20), "reading")]
    assert problems(dataset) == [
        ("train.txt", "line 2", "b.jpg is in both test and train; kept in train", False),
        ("test.txt", "line 3", "d has no annotation file", True),
    ]


def test_voc_action(write):
    def person(box, *flags):
        actions = "".join(
            f"<{name}>{on}</{name}>" for name, on in zip(["other", "jumping", "phoning"], flags, strict=True)
        )
        return thing("person", box, f"<actions>{actions}</actions>")

    people = [person((1, 1, 9, 9), 0, 1, 1), person((11, 1, 19, 9), 1, 0, 0)]
    root = write(
        {
            "Annotations/a.xml": annotation("a.jpg", *people),
            "JPEGImages/a.jpg": (100, 50),
            "ImageSets/Action/val.txt": "a",
            "ImageSets/Action/phoning_val.txt": "a  1  1\na  2  0\n",
        }
    )
    dataset = read(root)
    assert (dataset.format, dataset.task, dataset.unscored) == ("voc_action", "actions", ("other",))
    assert dataset.classes == ("jumping", "phoning", "other")
    assert [each.label for each in dataset.instances] == ["jumping", "other"]
    assert dataset.subset("val").targets().tolist() == [[1, 1, 0], [0, -1, 1]]
    assert read(root, task="objects").classes == ("person",)
