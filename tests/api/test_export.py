import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from scipy.special import softmax

import actscope
from actscope.methods.spotlight.head import forward, head_inputs
from actscope.perception.photos import Request, describe

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "run_exported.py"
STORED = Path(__file__).parents[1] / "store"


def run(file, **inputs):
    feed = {name: np.asarray(each, np.float32) for name, each in inputs.items()}
    return onnxruntime.InferenceSession(file).run(None, feed)


@pytest.fixture(scope="module")
def exported(model, tmp_path_factory):
    return actscope.export(model, tmp_path_factory.mktemp("exported"))[0].parent


def test_the_head_gives_the_models_scores_and_evidence(model, exported, street_stills):
    person, *_ = model.predict(street_stills["cyclist"])
    [seen] = describe(model.describer, [Request(street_stills["cyclist"])])
    priors = np.where(np.isnan(seen.regions[..., 0]), -1e9, seen.priors)
    inputs = {"person": seen.person, "scene": seen.scene, "regions": seen.context, "priors": priors}
    (logits, *_), (evidence, *_) = run(exported / "head.onnx", **inputs, extras=np.zeros((len(priors), 0)))
    assert softmax(logits)[:-1] == pytest.approx(list(person.scores.values()), abs=1e-4)
    assert seen.regions[0, evidence[model.classes.index(person.label)]] == pytest.approx(person.evidence)


def test_the_example_runs_without_actscope(exported, street_labels):
    blocked = (
        "import runpy, sys; sys.modules['actscope'] = None; del sys.argv[0]; runpy.run_path(sys.argv[0])"
    )
    for frame, label in ((128, "riding a bike"), (190, "walking")):
        line = [sys.executable, "-c", blocked, EXAMPLE, exported, street_labels.parent / f"{frame}.jpg"]
        assert subprocess.check_output(line, text=True).startswith(label)


def test_the_head_for_objects_takes_any_number_of_boxes(command, street_stills, tmp_path):
    command("export", STORED / "format_2_tower", "--out", tmp_path)
    model = actscope.load(STORED / "format_2_tower")
    [seen] = model.describer.each([Request(street_stills["cyclist"])])
    inputs = head_inputs(seen, np.arange(len(seen.boxes)), model.stored.tensors, model.settings)
    [logits] = run(
        tmp_path / "head.onnx", **{name: each for name, each in vars(inputs).items() if name != "absent"}
    )
    assert logits == pytest.approx(forward(model.stored.tensors, inputs, "tower", np)[0], abs=1e-3)
    assert "already here" in command("export", STORED / "format_2_tower", "--out", tmp_path, status=2).stderr


def test_the_head_for_clips_and_what_cannot_be_exported(tmp_path):
    model = actscope.load(STORED / "format_2_saliency")
    actscope.export(model, tmp_path)
    signature = np.random.default_rng(0).random((1, model.head.weights.by_feature.shape[1]))
    assert run(tmp_path / "head.onnx", features=signature)[0][0] == pytest.approx(
        model.head.logits(list(signature)), abs=1e-2
    )
    with pytest.raises(actscope.ActscopeError, match="cannot be exported"):
        actscope.export(actscope.load(STORED / "format_2_parts"), tmp_path)
