"""`inspect` and `score` on video."""

import json

import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from actscope.cli.inspect import inspect
from actscope.cli.score import score
from actscope.core.errors import FileError
from tests.clips import write_video

BOX = [10, 5, 30, 45]
TUBE = {"media": "/elsewhere/a.mp4", "label": "Run", "score": 0.9, "start_frame": 20, "boxes": [BOX] * 35}


@pytest.fixture
def run(tmp_path):
    """On AVA labels of one person who runs at seconds 1 and 2."""
    (tmp_path / "set").mkdir()
    write_video(tmp_path / "set/a.mp4", np.zeros((60, 50, 100, 3), np.uint8))
    (tmp_path / "set/val.csv").write_text("a,1,.1,.1,.3,.9,7,0\na,2,.1,.1,.3,.9,7,0\n")
    (tmp_path / "set/list.pbtxt").write_text('item { name: "run" id: 7 }')

    def run(command, *options, predictions=None, name="p.jsonl"):
        if predictions is not None:
            (tmp_path / name).write_text(
                predictions if isinstance(predictions, str) else json.dumps(predictions)
            )
            options = (str(tmp_path / name), *options)
        app = typer.Typer()
        app.command()(command)
        return CliRunner().invoke(app, [str(tmp_path / "set"), *options], catch_exceptions=False).stdout

    return run


def test_inspect_counts_frames_and_draws_them(run, tmp_path):
    found = json.loads(run(inspect, "--json", "--picture", str(tmp_path / "sheet.png")))
    keys = (
        "task",
        "classes",
        "media",
        "instances",
        "people",
        "frames",
        "labelled_frames",
        "everybody_labelled",
    )
    assert [found[key] for key in keys] == ["tubes", ["run"], 1, 1, 1, 60, 2, 1]
    assert "Videos: 1\n" in run(inspect)
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert sheet.width == 200
        assert [sheet.getpixel((x, 40))[0] > 200 for x in (10, 20, 110, 120)] == [True, False, True, False]


@pytest.mark.parametrize(
    ("name", "predictions"),
    [
        ("p.jsonl", TUBE),
        (
            "p.jsonl",
            "\n".join(json.dumps({"media": "a", "frame": n, "box": BOX, "label": "run"}) for n in (25, 50)),
        ),
        ("p.csv", "a,1,.1,.1,.3,.9,7,0.8\na,2,.1,.1,.3,.9,7,0.9\n"),
        ("p.csv", "video;time;class;conf;x;y;w;h\na.avi;1;run;0,8;10;5;20;40\na.avi;2;run;0,9;10;5;20;40\n"),
    ],
)
def test_score_reads_tubes_and_other_tools_boxes(run, name, predictions):
    scores = json.loads(run(score, "--json", predictions=predictions, name=name))
    assert [scores[key] for key in ("frame_map", "video_map", "accuracy", "per_class")] == [
        1,
        1,
        1,
        {"run": 1},
    ]
    assert (scores["video_map_by_iou"]["0.75"], "map" in scores) == (1, False)
    assert scores["protocol"].endswith("on the val split")


def test_score_as_text(run):
    lines = run(score, predictions=TUBE | {"boxes": [BOX] * 10}).splitlines()
    assert ["run", "50.0%", "100.0%"] in [line.split() for line in lines]
    assert "  by IoU: 100.0% at 0.2, 100.0% at 0.5, 0.0% at 0.75, 10.0% at 0.5:0.95" in lines


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (TUBE | {"frame_scores": [1]}, "line 1: it has 35 boxes but 1 frame_scores"),
        (TUBE | {"start_frame": 10**9}, "past the limit"),
        (TUBE | {"boxes": [[9, 9, 1, 1]]}, "ends before it starts"),
        (TUBE | {"score": float("nan")}, "not a finite number"),
        ({"media": "a.jpg", "box": BOX, "label": "run"}, "needs `start_frame` and `boxes`"),
        (TUBE | {"media": "b.mp4"}, "no row is about a video in the val split"),
    ],
)
def test_bad_predictions_are_refused(run, row, message):
    with pytest.raises(FileError, match=message):
        run(score, predictions=row)


def test_without_the_video_only_like_units_can_be_compared(run, tmp_path):
    (tmp_path / "set/a.mp4").unlink()
    assert (
        json.loads(run(score, "--json", predictions="a,1,.1,.1,.3,.9,7,0.8", name="p.csv"))["frame_map"]
        == 0.5
    )
    with pytest.raises(FileError, match="comparing seconds and frames needs it"):
        run(score, predictions=TUBE)


def test_labels_that_name_no_video_are_about_the_one_predicted(run, tmp_path):
    (tmp_path / "set/a.mp4").unlink()
    (tmp_path / "set/val.csv").write_text("frame,label,x1,y1,x2,y2\n25,run,10,5,30,45\n")
    assert json.loads(run(score, "--json", predictions=TUBE))["video_map"] == 1
