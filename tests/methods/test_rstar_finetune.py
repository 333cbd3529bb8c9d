import numpy as np
import pytest
from safetensors.numpy import load_file

import actscope
from actscope.core.boxes import iou
from actscope.core.settings import Settings
from actscope.methods.rstar.batches import Batches
from actscope.perception.describer import Describer
from actscope.perception.photos import Example, Request
from actscope.perception.runtime import Runtime

pytestmark = pytest.mark.usefixtures("features_cached_apart")


def test_the_papers_batches(street_labels):
    truth = np.array([250.0, 0, 500, 265])
    example = Example(
        Request(street_labels.parent / "200.jpg", truth[None], content="walker"), np.array([[0, 1]]), 0
    )
    batches = Batches(
        Describer.of(Settings.of("paper"), Runtime("cpu", "fast")), [example], "softmax", lambda *_: None
    )
    samples, flips = [sample for step in range(4) for sample in batches(step)], set()
    assert len(samples) == 8
    for sample in samples:
        primaries, overlaps = sample.plan.boxes, iou(sample.plan.regions, sample.plan.boxes[:, None])
        assert overlaps.shape == (15, 10)
        assert 0.199 <= np.nanmin(overlaps) < np.nanmax(overlaps) <= 0.751
        size = primaries[:, 2:] - primaries[:, :2]
        centre = primaries[:, :2] + size * (0.5 + sample.corrections[:, :2])
        corrected = np.hstack(
            [centre + sign * size * np.exp(sample.corrections[:, 2:]) / 2 for sign in (-1, 1)]
        )
        flips.add(flipped := bool(corrected[0, 0] < 200))
        np.testing.assert_allclose(
            corrected, np.tile([140, 0, 390, 265] if flipped else truth, (15, 1)), atol=1e-6
        )
        assert iou(primaries, corrected).min() >= 0.5
        assert sample.plan.passes[0][0].shape[1] == pytest.approx(1000, abs=16)
    assert flips == {False, True}


def test_the_paper_preset_trains_saves_and_predicts(street_labels, tmp_path):
    actscope.train(street_labels, preset="paper", steps=2, image_side=64, out=tmp_path)
    model = actscope.load(tmp_path)
    tuned = load_file(model.describer.backbone_weights.tuned)
    original = load_file(model.describer.backbone_weights.folder / "model.safetensors")
    assert "model.features.7.weight" not in tuned  # conv2_2 stays frozen
    assert not np.array_equal(tuned["model.features.10.weight"], original["features.10.weight"])
    [person] = model.predict(street_labels.parent / "200.jpg", boxes=street_labels)
    assert 0.199 <= iou(np.array(person.evidence), np.array(person.box)) <= 0.751
    assert sum(person.scores.values()) == pytest.approx(1)


def test_fine_tuning_from_a_random_head_learns(street_labels):
    options = {
        "backbone": "timm/resnet18.a1_in1k",
        "image_side": 96,
        "proposals": "grid",
        "learning_rate": 3e-3,
    }
    model = actscope.train(street_labels, steps=30, random_head=True, **options)
    assert model.training.last_loss < model.training.first_loss / 2
    assert model.evaluate(street_labels).accuracy == 1
