import json
import shutil

import numpy as np
import pytest
from PIL import Image

import actscope
from actscope.core.boxes import iou
from actscope.perception import photos
from actscope.perception.cpu import CompiledNetwork
from tests.clips import write_video
from tests.conftest import STREET_PEOPLE
from tests.puppets import gliding

pytestmark = pytest.mark.usefixtures("features_cached_apart")

SMALL = {"backbone": "timm/resnet18.a1_in1k", "image_side": 96, "proposals": "detector"}


@pytest.fixture(scope="module")
def saved(street_labels, session_cache, tmp_path_factory):
    """The classes are a rider and a walker, for which the detector has only one."""
    folder = tmp_path_factory.mktemp("models")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ACTSCOPE_CACHE", str(session_cache))
        actscope.train(street_labels, task="objects", out=folder / "objects")
        actscope.train(street_labels, out=folder / "actions")
    return folder


def test_the_default_detects_classes_that_the_detector_lacks(saved, street_labels, command, tmp_path):
    scores = json.loads(command("evaluate", saved / "objects", street_labels, "--json").stdout)
    assert scores["map"] == scores["coco"]["ap50"] == 1
    model = actscope.load(saved / "objects")
    assert model.evaluate(street_labels, people="true").accuracy == 1
    best, *_ = model.predict(street_labels.parent / "128.jpg")
    assert (type(best), best.label) == (actscope.Thing, "riding a bike")
    assert iou(np.array(best.box), np.array(STREET_PEOPLE["riding a bike"][128])) > 0.5
    assert iou(np.array(best.box), np.array(best.evidence)) < 0.6
    actscope.Batch([street_labels.parent], tmp_path).run(model)
    assert actscope.score(street_labels, tmp_path, task="objects").map == 1


def test_blank_tiny_and_bad_inputs(saved, tmp_path):
    model = actscope.load(saved / "objects")
    for pixels in (np.zeros((200, 300, 3), np.uint8), np.zeros((1, 1, 3), np.uint8)):
        assert all(np.isfinite(each.box).all() for each in model.predict(pixels))
    assert not list(model.predict(np.zeros((50, 50, 3), np.uint8), boxes=[]))
    with pytest.raises(actscope.MediaError, match="takes photos, not video"):
        list(model.predict(write_video(tmp_path / "a.mp4", gliding("hop", 0, 2)[0])))


@pytest.mark.parametrize(
    ("options", "loss_left"),
    [
        ({"method": "tower"}, 0.8),
        ({"method": "spotlight"}, 0.97),  # it has to learn its injections first
        ({"method": "region", "warp": True, "learning_rate": 0.02}, 0.8),
    ],
)
def test_the_published_networks_learn_and_are_saved(street_labels, tmp_path, options, loss_left):
    trained = actscope.train(
        street_labels,
        preset="paper",
        steps=10,
        max_proposals=3,
        out=tmp_path,
        **SMALL,
        **options,
    )
    assert trained.training.last_loss < loss_left * trained.training.first_loss
    photo, boxes = street_labels.parent / "200.jpg", [[250, 0, 500, 265], [0, 0, 90, 90]]
    before, after = (list(each.predict(photo, boxes=boxes)) for each in (trained, actscope.load(tmp_path)))
    assert [each.scores for each in before] == [each.scores for each in after]
    assert before[0].scores != before[1].scores
    assert 0 <= trained.evaluate(street_labels).map <= 1


def test_several_models_decode_a_photo_once_and_name_their_rows(saved, street_labels, tmp_path, monkeypatch):
    twin = shutil.copytree(saved / "actions", tmp_path / "twin")
    photo, reads, passes = street_labels.parent / "128.jpg", [], []
    monkeypatch.setattr(
        photos, "read_photo", lambda *given, real=photos.read_photo: reads.append(1) or real(*given)
    )
    run = CompiledNetwork.__call__
    monkeypatch.setattr(
        CompiledNetwork, "__call__", lambda self, examples: passes.extend(examples) or run(self, examples)
    )
    alone = list(actscope.load(saved / "actions").predict(photo))
    needed, passes[:], reads[:] = len(passes), [], []
    both = list(actscope.load_together([saved / "actions", twin]).predict(photo))
    assert (len(reads), len(passes)) == (1, needed)
    assert [each.model for each in both] == [str(saved / "actions")] * len(alone) + [str(twin)] * len(alone)
    assert [each.score for each in both] == pytest.approx([each.score for each in alone] * 2, abs=1e-4)


def test_the_command_runs_objects_and_actions_together(
    saved, street_labels, street_frames, command, tmp_path
):
    (tmp_path / "bad.jpg").write_text("no")
    video = write_video(tmp_path / "a.mp4", street_frames[120:130])
    inputs = street_labels.parent / "128.jpg", tmp_path / "bad.jpg", video
    models = "--model", "objects", "--model", "actions"
    done = command("predict", *inputs, *models, "--out", tmp_path / "out", "--render", status=1, cwd=saved)
    rows = map(json.loads, (tmp_path / "out" / "predictions.jsonl").read_text().splitlines())
    assert {(row["model"], row["media"][-3:]) for row in rows} == {
        ("objects", "jpg"),
        ("actions", "jpg"),
        ("actions", "mp4"),
    }
    assert done.stderr.count("bad.jpg") == 1
    assert Image.open(tmp_path / "out" / "annotated" / "128.jpg").size == (640, 272)
