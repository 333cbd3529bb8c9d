import pytest

import actscope
from actscope.api import batch

pytestmark = pytest.mark.usefixtures("features_cached_apart")


@pytest.fixture
def job(gliding_labels, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "BOOKMARK_SECONDS", 0)
    model = actscope.train(gliding_labels, actors="motion", streams="motion")
    (tmp_path / "empty.mp4").touch()

    def run(out, stop_at=None, inputs=("hop/hop0.mp4", "slide/slide1.mp4", "hop/hop2.mp4"), **options):
        seen = []

        def on_progress(path, done):
            seen.append(done)
            if stop_at is not None and done >= stop_at:
                raise KeyboardInterrupt

        files = [tmp_path / "empty.mp4", *(gliding_labels.parent / name for name in inputs)]
        return actscope.Batch(files, tmp_path / out, **options).run(
            model, render=True, on_progress=on_progress
        ), seen

    return run


def contents(folder):
    return {
        str(path.relative_to(folder)): path.suffix != ".mp4" and path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


@pytest.mark.parametrize("stop_at", [0.3, 1.6, 2])
def test_a_stopped_job_goes_on_and_gives_the_same_files(job, tmp_path, stop_at):
    whole, _ = job("whole")
    with pytest.raises(KeyboardInterrupt):
        job("parts", stop_at)
    with (tmp_path / "parts" / "predictions.jsonl").open("a") as file:
        file.write('{"media": "half a row')
    resumed, seen = job("parts")
    assert seen[0] >= stop_at
    assert contents(tmp_path / "parts") == contents(tmp_path / "whole")
    assert (resumed.rows, resumed.videos, len(resumed.problems)) == (whole.rows, 3, 1)
    with pytest.raises(actscope.FileError, match="already here"):
        job("parts")


def test_another_job_does_not_take_over_an_unfinished_one(job, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        job("out", 1.5)
    before = contents(tmp_path / "out")
    with pytest.raises(actscope.FileError, match="another job's unfinished results"):
        job("out", inputs=["hop/hop1.mp4"])
    assert contents(tmp_path / "out") == before
    assert job("out", inputs=["hop/hop1.mp4"], overwrite=True)[0].videos == 1
