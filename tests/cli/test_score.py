import json

import pytest
import typer
from typer.testing import CliRunner

from actscope.cli.score import score
from actscope.core.errors import ActscopeError

LEFT, RIGHT = [0, 0, 10, 20], [30, 0, 40, 20]
PEOPLE = """file,label,x1,y1,x2,y2,split
day/a.jpg,riding_a_bike,0,0,10,20,train
night/a.jpg,riding_a_bike,0,0,10,20,test
night/a.jpg,[sit],30,0,40,20,test
"""


def person(box, riding, media="/elsewhere/night/a.jpg"):
    return {
        "media": media,
        "box": box,
        "label": None,
        "scores": {"Riding a bike": riding, "[sit]": 1 - riding},
    }


@pytest.fixture
def run(tmp_path):
    def run(labels, rows, *options):
        (tmp_path / "labels.csv").write_text(labels)
        (tmp_path / "predictions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        app = typer.Typer()
        app.command()(score)
        arguments = [str(tmp_path / "labels.csv"), str(tmp_path), *options]
        output = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
        return json.loads(output) if "--json" in options else output

    return run


def test_people_are_matched_by_path_box_and_class_name(run):
    rows = [person([31, 1, 40, 20], 0.2), person(LEFT, 0.9), person(LEFT, 0, "day\\a.jpg")]
    result = run(PEOPLE, rows, "--json")
    assert (result["map"], result["accuracy"], result["instances"], result["notes"]) == (1, 1, 2, [])
    assert result["per_class"] == {"[sit]": 1, "riding_a_bike": 1}
    assert result["protocol"].startswith("VOC 2010 AP")
    assert result["protocol"].endswith("on the test split")


def test_a_missed_person_ranks_last_and_is_reported(run):
    result = run(PEOPLE, [person(LEFT, 0.9)], "--json")
    assert (result["per_class"], result["accuracy"]) == ({"[sit]": 0.5, "riding_a_bike": 1}, 0.5)
    assert "no prediction" in result["notes"][0]


def test_text(run):
    text = run(PEOPLE, [person(LEFT, 0.9), person(RIGHT, 0.6)])
    assert ["[sit]", "100.0%", "riding_a_bike", "(1)"] in [line.split() for line in text.splitlines()]
    assert "Accuracy: 50.0%" in text


def test_a_photo_label_takes_the_best_of_its_people_and_the_fold_is_followed(run):
    labels = "file,label,fold\na.jpg,riding_a_bike,1\nb.jpg,[sit],2\n"
    rows = [person(LEFT, 0.3, "a.jpg"), person(RIGHT, 0.9, "a.jpg"), person(LEFT, 0.9, "b.jpg")]
    assert [run(labels, rows, "--json", "--fold", fold)["accuracy"] for fold in "12"] == [1, 0]


def test_a_best_class_that_the_labels_lack_is_wrong(run):
    rows = [{"media": "a.jpg", "scores": {"run": 0.3, "fly": 0.7}}]
    result = run("file,label\na.jpg,run\n", rows, "--json")
    assert (result["accuracy"], result["notes"]) == (0, ["Predicted classes that the labels lack: fly."])


def test_attributes(run):
    rows = [{"media": f"{n}.jpg", "labels": [], "scores": {"hat": n / 10}} for n in (1, 2, 3)]
    result = run("file,hat\n1.jpg,yes\n2.jpg,no\n3.jpg,\n", rows, "--json")
    assert (result["map"], "accuracy" in result) == (0.5, False)


def test_one_of_several_models(run):
    rows = [person(LEFT, 0.9) | {"model": "good"}, person(LEFT, 0.1) | {"model": "bad"}]
    assert run(PEOPLE, rows, "--json", "--model", "bad")["accuracy"] == 0
    with pytest.raises(ActscopeError, match="several models"):
        run(PEOPLE, rows)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "holds no predictions"),
        ([person(LEFT, 1, "a.jpg")], "'a.jpg' could be for"),
        ([person(LEFT, 1, "x/night/a.jpg"), person(LEFT, 1, "y/night/a.jpg")], "equally well"),
        ([person(LEFT, 1, "day/a.jpg")], "no row is about a photo in the test split"),
        ([person(LEFT, 1), person(LEFT, float("nan"))], "line 2: a score or a coordinate is not a finite"),
        ([person([30, 0, 10, 20], 1)], "line 1: box .* ends before it starts"),
        ([{"box": LEFT}], "line 1: .*`media`"),
        ([{"media": "night/a.jpg", "label": "fly"}], r"none of its classes \(fly\)"),
    ],
)
def test_unusable_predictions_say_why(run, rows, message):
    with pytest.raises(ActscopeError, match=message):
        run(PEOPLE, rows)
