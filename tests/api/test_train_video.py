import shutil
from itertools import product

import numpy as np
import pytest
from PIL import Image

import actscope
from actscope import formats
from actscope.core.boxes import share_inside
from actscope.formats.predictions import to_line
from actscope.methods.tubes import footage, published
from actscope.perception.watching import FrozenWatcher
from tests.clips import write_video
from tests.puppets import gliding

pytestmark = pytest.mark.usefixtures("features_cached_apart")

BY_MOTION = {"actors": "motion", "streams": "motion"}


def best(results):
    return max(results, key=lambda each: each.score)


@pytest.fixture
def looked_at(monkeypatch):
    moments, find = [], FrozenWatcher.find
    monkeypatch.setattr(
        FrozenWatcher, "find", lambda self, moment, **how: moments.append(1) or find(self, moment, **how)
    )
    return moments


def test_real_footage_with_labels_on_every_fifth_frame(street, tmp_path):
    shutil.copy(street, tmp_path / "street.mp4")
    rows = [f"{frame},cyclist,ride,355,5,500,270" for frame in range(110, 136, 5)]
    rows += [f"{190 + 5 * at},walker,walk,{60 + 97 * at},0,{240 + 120 * at},260" for at in range(4)]
    (tmp_path / "labels.csv").write_text("\n".join(["frame,person,label,x1,y1,x2,y2", *rows]))
    model = actscope.train(tmp_path / "labels.csv")

    tubes = list(model.predict(street))
    riding = best(tube for tube in tubes if tube.start_frame <= 125 < tube.stop_frame)
    walking = best(tube for tube in tubes if tube.start_frame <= 200 < tube.stop_frame)
    assert (riding.label, walking.label) == ("ride", "walk")
    assert riding.evidence
    assert "TRAINED ON" in model.evaluate(tmp_path / "labels.csv").protocol
    with pytest.raises(actscope.ActscopeError, match="takes videos"):
        list(model.predict(np.zeros((64, 64, 3), np.uint8)))


@pytest.mark.parametrize("classifier", ["logistic", "svm"])
def test_actors_that_no_detector_knows_are_told_apart_by_motion(gliding_labels, tmp_path, classifier):
    actscope.train(gliding_labels, out=tmp_path / "model", classifier=classifier, **BY_MOTION)
    model = actscope.load(tmp_path / "model")
    scores = model.evaluate(gliding_labels)
    assert (scores.accuracy, scores.video_map, scores.instances) == (1, 1, 2)


def test_looking_for_the_wrong_actors_says_so(gliding_labels):
    with pytest.raises(actscope.ActscopeError, match=r"None of the 6 labelled actors.*'giraffe'"):
        actscope.train(gliding_labels, actors="Giraffe", streams="motion", key_seconds=2)
    with pytest.raises(actscope.ActscopeError, match=r"no class 'yeti'.*dog"):
        actscope.train(gliding_labels, actors="yeti")


def test_evaluation_from_the_cache_gives_what_prediction_does(
    gliding_labels, tmp_path, monkeypatch, looked_at
):
    monkeypatch.setattr(footage, "PART_FRAMES", 17)
    model = actscope.train(gliding_labels, **BY_MOTION)
    model.evaluate(gliding_labels)
    looked_at.clear()
    model.evaluate(gliding_labels, out=tmp_path)
    actscope.train(gliding_labels, **BY_MOTION)
    assert not looked_at
    videos = [gliding_labels.parent / name for name in ("hop/hop3.mp4", "slide/slide3.mp4")]
    assert (tmp_path / "predictions.jsonl").read_text() == "".join(map(to_line, model.predict(videos)))


def test_an_interrupted_training_goes_on_within_a_video(gliding_labels, monkeypatch, looked_at):
    monkeypatch.setattr(footage, "PART_FRAMES", 30)
    follow = footage._follow

    def stopping(frames, stop, *rest):
        if stop > 30:
            raise KeyboardInterrupt
        return follow(frames, stop, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(footage, "_follow", stopping)
        actscope.train(gliding_labels, **BY_MOTION)
    resumed, key_frames = actscope.train(gliding_labels, **BY_MOTION), len(looked_at)
    monkeypatch.setattr(footage, "PART_FRAMES", 1000)
    looked_at.clear()
    assert actscope.train(gliding_labels, **BY_MOTION).fingerprint == resumed.fingerprint
    assert len(looked_at) == key_frames


def test_a_folder_of_frames_is_a_video_and_another_frame_rate_is_understood(gliding_labels, tmp_path):
    model, (pictures, _) = actscope.train(gliding_labels, **BY_MOTION), gliding("hop", 9)
    (tmp_path / "in" / "frames").mkdir(parents=True)
    for at, pixels in enumerate(pictures):
        Image.fromarray(pixels).save(tmp_path / "in" / "frames" / f"{at}.png")
    summary = actscope.Batch([tmp_path / "in"], tmp_path / "out").run(model, render=True)
    assert (summary.videos, summary.annotated[0].name, summary.problems) == (1, "frames.mp4", [])
    assert best(model.predict(tmp_path / "in")).label == "hop"
    slow = write_video(tmp_path / "slow.mp4", pictures[::2], milliseconds=range(0, 1600, 80))
    assert best(model.predict(slow)).label == "hop"


def test_whole_frames_from_class_folders(gliding_labels, tmp_path):
    shutil.copytree(gliding_labels.parent, tmp_path / "clips", ignore=shutil.ignore_patterns("*.csv"))
    model = actscope.train(tmp_path / "clips", method="frames", streams="motion")
    [clip] = model.predict(write_video(tmp_path / "new.mp4", gliding("slide", 9)[0]))
    assert (model.task, clip.label, sum(clip.scores.values())) == ("clips", "slide", pytest.approx(1))
    scores = model.evaluate(gliding_labels, out=tmp_path / "out")
    assert scores.accuracy == actscope.score(gliding_labels, tmp_path / "out", task="clips").accuracy == 1


def test_two_actions_at_once(tmp_path):
    rows = ["video,frame,person,label,x1,y1,x2,y2"]
    for action, seed in product(("hop", "slide", "hop;slide"), range(3)):
        pictures, boxes = gliding(action, seed)
        name = write_video(tmp_path / f"{len(rows)}.mp4", pictures).name
        rows += [f"{name},{frame},1,{action},{','.join(map(str, box))}" for frame, box in enumerate(boxes)]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    model = actscope.train(tmp_path / "labels.csv", **BY_MOTION)
    for action in ("slide", "hop;slide"):
        tubes = model.predict(write_video(tmp_path / "new.mp4", gliding(action, 9)[0]))
        assert {tube.label for tube in tubes} - {None} == set(action.split(";"))


def test_the_paper_preset_scores_the_right_action_higher(gliding_labels, tmp_path, monkeypatch):
    monkeypatch.setattr(published, "BATCH", 8)
    few = formats.read(gliding_labels).where(lambda media: media.path.stem[-1] == "0")
    actscope.train(few, out=tmp_path, preset="paper", streams="motion", steps=2, key_seconds=2)
    pictures, boxes = gliding("slide", 3, count=3)
    tubes = list(actscope.load(tmp_path).predict(write_video(tmp_path / "new.mp4", pictures)))
    assert [(tube.start_frame, tube.stop_frame) for tube in tubes] == [(0, 3)] * len(tubes)
    assert best(tubes).label == "slide"
    assert share_inside(best(tubes).boxes[:1], boxes[:1]) > 0.4


def test_the_published_baseline_weighs_flow_twice(gliding_labels, monkeypatch):
    monkeypatch.setattr(published, "BATCH", 8)
    model = actscope.train(gliding_labels, method="frames", preset="paper", steps=1, key_seconds=2)
    assert model.head.weights.extra == pytest.approx(2 * model.head.weights.person)
    [clip] = model.predict(gliding_labels.parent / "hop" / "hop3.mp4")
    assert 0.5 <= clip.score <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "rstar"}, "cannot be 'rstar'. Choose tubes"),
        ({"people": "detected"}, "not a setting of the method tubes"),
        ({"steps": 5}, "only the published networks"),
        ({"actors": "selective-search"}, "or the published networks"),
    ],
)
def test_settings_that_would_do_nothing_are_refused(gliding_labels, options, message):
    with pytest.raises(actscope.ActscopeError, match=message):
        actscope.train(gliding_labels, **options)
