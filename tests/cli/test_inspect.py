import json

import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from actscope.cli.inspect import inspect


@pytest.fixture
def run(tmp_path):
    Image.new("RGB", (20, 10)).save(tmp_path / "a.jpg")
    (tmp_path / "labels.csv").write_text(
        "file,label,split\na.jpg,[bold]run:smile:,train\nb.jpg,[/sit],test\n"
    )
    app = typer.Typer()
    app.command()(inspect)
    return lambda *options: CliRunner().invoke(app, [str(tmp_path), *options], catch_exceptions=False).stdout


def test_json(run):
    found = json.loads(run("--json"))
    assert (found["format"], found["task"], found["classes"]) == (
        "csv",
        "actions",
        ["[/sit]", "[bold]run:smile:"],
    )
    assert (found["media"], found["instances"], found["missing_media"]) == (2, 2, 1)
    assert found["per_class"]["[/sit]"] == {"train": 0, "test": 1}
    assert [(each["place"], each["left_out"]) for each in found["problems"]] == [("line 3", False)]


def test_text_shows_names_as_they_are_and_the_problems(run):
    lines = [line.split() for line in run().splitlines()]
    assert ["[bold]run:smile:", "1", "0"] in lines
    assert "labels.csv, line 3: photo 'b.jpg' is missing" in run()


def test_the_picture_draws_the_photos_that_can_be_read(run, tmp_path):
    run("--picture", str(tmp_path / "sheet.png"))
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert sheet.size == (480, 480)
        assert any(red != blue for _, (red, _, blue) in sheet.getcolors(480 * 480))  # the photo is black


def test_the_task_can_be_given(run):
    assert json.loads(run("--task", "attributes", "--json"))["task"] == "attributes"
