import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import actscope
from actscope.store import folder as store
from tests.clips import write_video
from tests.puppets import doll, gliding

FORMAT_1 = Path(__file__).with_name("format_1")
TUBES_1 = Path(__file__).with_name("format_1_tubes")


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "model")


def edit(folder, change):
    index = json.loads((folder / "model.json").read_text())
    change(index)
    (folder / "model.json").write_text(json.dumps(index))


def test_a_model_of_format_1_opens_whole_and_gives_its_answers(street_frames):
    model = actscope.load(FORMAT_1, device="cpu")
    assert (model.classes, len(model.split.train), len(model.split.held_out)) == (
        ("riding a bike", "walking"),
        6,
        2,
    )
    expected = json.loads(FORMAT_1.with_suffix(".json").read_text())
    for case in expected:
        [person] = model.predict(street_frames[case["frame"]], boxes=[case["box"]])
        logit = np.log(person.scores["walking"] / person.scores["riding a bike"])
        assert logit == pytest.approx(case["logit"], abs=0.3)  # int8 differs a little between CPUs


def test_a_model_for_tubes_of_format_1_gives_its_answers(tmp_path):
    [tube] = actscope.load(TUBES_1).predict(write_video(tmp_path / "a.mp4", gliding("hop", 9)[0]))
    expected = json.loads(TUBES_1.with_suffix(".json").read_text())
    assert (tube.label, tube.score) == ("hop", pytest.approx(expected["score"], abs=0.05))
    assert tube.boxes[13] == pytest.approx(expected["box"], abs=4)


def test_models_of_format_2_give_their_answers(street_frames, tmp_path):
    expected = json.loads(FORMAT_1.with_name("format_2.json").read_text())
    tower, saliency, parts = (actscope.load(FORMAT_1.with_name(f"format_2_{name}")) for name in expected)
    thing, *_ = tower.predict(street_frames[125])
    [clip] = saliency.predict(write_video(tmp_path / "a.mp4", gliding("hop", 9, 25)[0]))
    pixels, _, box = doll(99, hat=True)
    [person] = parts.predict(pixels, boxes=box)
    assert (thing.label, clip.label, person.labels) == ("riding a bike", "hop", ["hat"])
    scores = [each["score"] for each in expected.values()]
    assert [thing.score, clip.score, person.scores["hat"]] == pytest.approx(scores, abs=0.1)
    assert [*thing.box, *person.parts["head"]] == pytest.approx(
        expected["tower"]["box"] + expected["parts"]["head"], abs=12
    )


def test_a_model_from_words_is_saved_like_any(model, street_stills, tmp_path):
    model.save(tmp_path)
    [before], [after] = (
        each.predict(street_stills["walker"]) for each in (model, actscope.load(tmp_path, device="cpu"))
    )
    assert after.scores == pytest.approx(before.scores, abs=1e-5)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "model.json").unlink(), "it has no model.json"),
        (lambda folder: (folder / "model.json").write_text('{"format": 1, '), "model.json: damaged"),
        (lambda folder: edit(folder, lambda index: index.update(format=99)), "format 99.*Upgrade"),
        (lambda folder: edit(folder, lambda index: index["files"].update(head="../x")), "not the name of"),
        (lambda folder: edit(folder, lambda index: index["model"]["classes"].pop()), "one name for each"),
        (
            lambda folder: edit(folder, lambda index: index["model"]["backbone"].update(signature="0")),
            "not the weights",
        ),
        (lambda folder: next(folder.glob("head-*")).write_bytes(b"\x80\x04."), "safetensors: damaged"),
        (lambda folder: next(folder.glob("split-*")).unlink(), "Copy the whole model folder"),
    ],
)
def test_damage_is_named(copy, damage, message):
    damage(copy)
    with pytest.raises(actscope.ActscopeError, match=message):
        actscope.load(copy)


def changed(folder):
    stored = store.read_model(folder)
    return replace(stored, tensors=stored.tensors | {"bias": stored.tensors["bias"] + 1})


def test_overwriting_needs_asking_and_removes_only_the_old_model(copy):
    new, old_head = changed(copy), next(copy.glob("head-*"))
    (copy / "notes.txt").write_text("mine")
    with pytest.raises(actscope.FileError, match="already here"):
        store.write_model(copy, new)
    store.write_model(copy, new, overwrite=True)
    np.testing.assert_array_equal(store.read_model(copy).tensors["bias"], new.tensors["bias"])
    assert (old_head.exists(), (copy / "notes.txt").exists()) == (False, True)


def test_a_save_that_fails_midway_leaves_the_old_model(copy):
    before = store.read_model(copy).tensors["bias"]
    with pytest.raises(actscope.FileError, match="cannot write"):
        store.write_model(copy, replace(changed(copy), tuned=copy / "gone"), overwrite=True)
    np.testing.assert_array_equal(store.read_model(copy).tensors["bias"], before)
