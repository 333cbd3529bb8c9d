import json
import re
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from actscope.media.video import Video
from tests.clips import write_video

LABELS = "--labels", "riding a bike,walking"


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def photo(street_stills, tmp_path):
    Image.fromarray(street_stills["walker"]).save(tmp_path / "walker.jpg")
    return tmp_path / "walker.jpg"


def test_the_demo(command, tmp_path):
    shown = command("demo", cwd=tmp_path).stdout
    assert re.search(r"person \d+ +cycling +\d.\d - 5.5 s", shown)
    assert re.search(r"person \d+ +walking +7.5 - 8.\d s", shown)
    assert sum(1 for _ in Video(tmp_path / "actscope-demo" / "annotated" / "bikes.mp4")) == 250
    for tube in rows(tmp_path / "actscope-demo" / "predictions.jsonl"):
        start, stop = tube["start_frame"], tube["start_frame"] + len(tube["boxes"])
        assert len(tube["frame_scores"]) == len(tube["boxes"])
        assert (tube["start_seconds"], tube["end_seconds"]) == pytest.approx((start / 25, stop / 25))
        assert start >= 30
        assert not any(start < cut < stop for cut in (76, 137, 187, 242))


def test_a_batch_finishes_the_good_files_and_lists_the_bad(command, photo, street_frames, tmp_path):
    inputs = tmp_path / "my médias"
    for name in ("a/Same.JPG", "b/same.jpg"):
        (inputs / name).parent.mkdir(parents=True)
        shutil.copy(photo, inputs / name)
    (inputs / "empty.png").touch()
    (inputs / "text.mp4").write_text("not a video")
    whole = write_video(tmp_path / "whole.mp4", street_frames[188:212], movflags="+faststart").read_bytes()
    (inputs / "cut.mp4").write_bytes(whole[: len(whole) * 3 // 4])

    done = command("predict", inputs, *LABELS, "--out", tmp_path / "out", "--render", status=1)
    for named in (
        "empty.png: the file is empty",
        "text.mp4: not a video",
        "cut.mp4: the video is incomplete",
    ):
        assert named in done.stderr
    found = {row["media"]: row["label"] for row in rows(tmp_path / "out" / "predictions.jsonl")}
    assert found.pop(str(inputs / "cut.mp4"))
    assert found == {str(inputs / name): "walking" for name in ("a/Same.JPG", "b/same.jpg")}
    assert len(rows(tmp_path / "out" / "problems.jsonl")) == 3
    assert {path.name for path in (tmp_path / "out" / "annotated").glob("[!.]*")} == {
        "Same.jpg",
        "same-2.jpg",
        "cut.mp4",
    }


def test_results_are_not_overwritten_unasked(command, photo, tmp_path):
    (earlier := tmp_path / "predictions.jsonl").write_text("earlier")
    assert "--overwrite" in command("predict", photo, *LABELS, "--out", tmp_path, status=2).stderr
    assert earlier.read_text() == "earlier"
    command("predict", photo, *LABELS, "--out", tmp_path, "--overwrite")
    assert set(rows(earlier)[0]) == {"media", "box", "label", "score", "scores", "evidence"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.jpg", *LABELS], "gone.jpg: no such file"),
        (["walker.jpg"], "either --labels"),
        (["walker.jpg", "--labels", ","], "No labels"),
        (["walker.jpg", "--model", "gone"], "no such model folder"),
        (["walker.jpg", *LABELS, "--device", "tpu"], "Unknown device"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(command, photo, arguments, message):
    assert message in command("predict", *arguments, "--out", "out", status=2, cwd=photo.parent).stderr
    assert not (photo.parent / "out").exists()


def test_help_imports_nothing_heavy():
    program = "import sys, actscope.cli; print(*{'numpy', 'torch', 'av', 'cv2', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
