import pytest

from actscope.core.errors import FileError
from actscope.formats import read

PHOTOS = {"photos/a.jpg": (100, 50), "photos/b.jpg": (100, 50)}


@pytest.fixture
def table(write):
    return lambda text, **options: read(write(PHOTOS | {"labels.csv": text}), **options)


@pytest.mark.parametrize(
    "text",
    [
        "file,label,x1,y1,x2,y2\na.jpg,run,10.5,5,30,25\nb.jpg,sit,,,,\n",
        "\ufeffFile Name;Class;XMin;YMin;XMax;YMax\r\nA.JPG;run;10,5;5;30;25\r\n;;;;;\r\nb.jpg;sit\r\n",
        "My labels\n\nlabel\timage\tx\ty\tw\th\nrun\tphotos\\a.jpg\t10.5\t5\t19.5\t20\nsit\tb\n",
        'file, label, x1, y1, x2, y2\n"C:\\old\\a.jpg", "run", 0.105, 0.1, 0.3, 0.5\nb.jpg, sit\n',
        "filename,width,height,class,xmin,ymin,xmax,ymax\na.jpg,100,50,run,10.5,5,30,25\nb.jpg,100,50,sit",
    ],
)
def test_the_same_table_as_people_save_it(table, rows, text):
    dataset = table(text)
    assert (dataset.format, dataset.task, dataset.problems) == ("csv", "actions", ())
    assert rows(dataset) == [("a.jpg", (10.5, 5, 30, 25), "run"), ("b.jpg", None, "sit")]


@pytest.mark.parametrize("cell", ["1230.5", "1230,5", "1,230.5", "1.230,5", "1\u202f230,5", "1'230.5"])
def test_numbers_as_spreadsheets_write_them(table, cell):
    assert table(f"file;label;x1;y1;x2;y2\nc.jpg;run;1.125;2;{cell};9").instances[0].box == (
        1.125,
        2,
        1230.5,
        9,
    )


def test_boxes_of_one_class_are_objects_but_a_bad_row_does_not_make_them_so(table):
    text = "file,label,x1,y1,x2,y2\na.jpg,raccoon,1,1,9,9\n"
    assert table(text).task == "objects"
    assert table(text + "b.jpg,fox,9,9,1,1\n").task == "actions"


def test_two_columns_need_no_header(table, rows):
    assert rows(table("a.jpg,run\nb.jpg,sit")) == [("a.jpg", None, "run"), ("b.jpg", None, "sit")]


def test_splits_folds_and_groups(table):
    dataset = table("file,label,split,group\na.jpg,run,Training,x\nb.jpg,sit,VALID,\n")
    assert [(media.splits, media.group) for media in dataset.media] == [(("train",), "x"), (("val",), None)]
    dataset = table("file,label,fold\na.jpg,run,10\nb.jpg,sit,9\n")
    assert [media.splits for media in dataset.media] == [("train", "test"), ("test", "train")]


def test_yes_no_columns_are_attributes(table):
    text = "file,hat,bag,remark\na.jpg,yes,,blurred\nb.jpg,0,TRUE,\n"
    dataset = table(text)
    assert (dataset.task, dataset.classes) == ("attributes", ("hat", "bag"))
    assert dataset.targets().tolist() == [[1, -1], [0, 1]]
    assert [each.label for each in table(text, task="actions").instances] == ["hat", "bag"]


@pytest.mark.parametrize("labels", ["a.jpg,hat;bag\n", "a.jpg,hat\na.jpg,bag\n"])
def test_several_labels_on_one_photo_are_attributes(table, labels):
    dataset = table(f"file,label\n{labels}b.jpg,hat\n")
    assert (dataset.task, dataset.classes) == ("attributes", ("bag", "hat"))
    assert dataset.targets().tolist() == [[1, 1], [0, 1]]


def test_spellings_of_a_class_are_merged_and_reported(table, problems):
    dataset = table("file,label\na.jpg,riding\xa0a  bike\nb.jpg,Riding_a_bike\n")
    assert dataset.classes == ("riding a bike",)
    assert problems(dataset) == [
        ("labels.csv", "line 3", "class 'Riding_a_bike' is read as 'riding a bike'", False)
    ]


def test_bad_rows_are_named(table, problems):
    lines = ["a.jpg,run,", "gone.jpg,sit,", "b.jpg,sit,later", "b.jpg,sit,test,more", "b.jpg,,"]
    dataset = table("\n".join(["file,label,split", *lines]))
    assert [media.size for media in dataset.media] == [(100, 50), None, (100, 50)]
    assert [(place, cause[:17], lost) for _, place, cause, lost in problems(dataset)] == [
        ("line 3", "photo 'gone.jpg' ", False),
        ("line 4", "split 'later' is ", True),
        ("line 5", "4 cells under 3 c", True),
        ("line 6", "b.jpg has no acti", True),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.jpg,run,1,2,3,4", "line 1: no header names the columns"),
        ("file,remark\na.jpg,nice", "line 1: no `label` column"),
        ("file,label,x1,y1\na.jpg,run,1,2", "line 1: a box needs"),
        (
            "file;label;x1;y1;x2;y2\na.jpg;run;1;2;1,234;9",
            "line 2: x2 is '1,234', which can be read two ways",
        ),
        ("file,label\na.jpg,caf\xe9".encode("cp1252"), "line 2: not UTF-8"),
        ("file,label\n", "holds no labels"),
        ("", "the file is empty"),
    ],
)
def test_unusable_tables_say_why(table, text, message):
    with pytest.raises(FileError, match=message):
        table(text)
