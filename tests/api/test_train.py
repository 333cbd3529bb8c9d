import shutil

import numpy as np
import pytest
from PIL import Image

import actscope
from actscope import formats
from actscope.perception.describer import Describer

pytestmark = pytest.mark.usefixtures("features_cached_apart")


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def described(monkeypatch):
    """How many photos have gone through the backbone."""
    counts, describe = [], Describer.describe
    monkeypatch.setattr(
        Describer, "describe", lambda self, scenes: counts.append(len(scenes)) or describe(self, scenes)
    )
    return counts


def rewritten(labels, folder, change):
    shutil.copytree(labels.parent, folder)
    (folder / labels.name).write_text(change(labels.read_text()))
    return folder / labels.name


def test_train_save_load_and_evaluate(street_labels, street_stills, tmp_path):
    trained = actscope.train(street_labels, out=tmp_path / "model")
    loaded = actscope.load(tmp_path / "model")
    assert (loaded.task, loaded.classes, loaded.training.media) == (
        "actions",
        ("riding a bike", "walking"),
        6,
    )
    [before], [after] = (each.predict(street_stills["walker"]) for each in (trained, loaded))
    assert after.label == "walking"
    assert after.scores == pytest.approx(before.scores, abs=1e-5)

    scores = loaded.evaluate(street_labels, out=tmp_path / "out")
    assert (scores.accuracy, scores.instances) == (1, 2)
    assert "the test split, with the true boxes" in scores.protocol
    assert actscope.score(street_labels, tmp_path / "out").per_class == scores.per_class
    assert "the detected boxes" in loaded.evaluate(street_labels, people="detected").protocol
    assert "best score a class" in loaded.evaluate(street_labels, per_photo=True).protocol


def test_the_same_seed_gives_the_same_files_and_no_photo_is_looked_at_twice(
    street_labels, tmp_path, described
):
    actscope.train(street_labels, out=tmp_path / "first")
    described.clear()
    actscope.train(rewritten(street_labels, tmp_path / "moved", str), out=tmp_path / "second")
    assert files_of(tmp_path / "first") == files_of(tmp_path / "second")
    assert not described


def test_an_interrupted_training_resumes(street_labels, tmp_path, described):
    shifted = rewritten(
        street_labels, tmp_path / "shifted", lambda text: text.replace(",0,", ",1,").replace(",5,", ",6,")
    )

    def interrupt(stage, done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        actscope.train(shifted, out=tmp_path / "model", on_progress=interrupt)
    assert not (tmp_path / "model").exists()
    described.clear()
    actscope.train(shifted)
    assert sum(described) == 2


def test_a_score_on_training_photos_says_so(street_labels, tmp_path):
    unsplit = rewritten(street_labels, tmp_path / "unsplit", lambda text: text.replace(",test", ",train"))
    scores = actscope.train(unsplit, holdout=0).evaluate(unsplit)
    assert "8 were TRAINED ON" in scores.protocol
    assert "may be too high" in scores.notes[0]
    fresh = actscope.train(street_labels).evaluate(unsplit)
    assert (fresh.instances, "TRAINED ON" in fresh.protocol) == (2, False)


def test_class_folders_with_two_photos_each_and_meaningless_names(street_frames, street_stills, tmp_path):
    for name, frames in {"class_1": (116, 134), "class_2": (195, 205)}.items():
        (tmp_path / name).mkdir()
        for frame in frames:
            Image.fromarray(street_frames[frame]).save(tmp_path / name / f"{frame}.png")
    model = actscope.train(tmp_path)
    assert [person.label for person in model.predict(street_stills["walker"])] == ["class_2"]
    assert [person.box for person in model.predict(street_stills["nobody"])] == [(0, 0, 640, 272)]


def test_attributes_with_unknown_labels(street_labels, street_stills, street, tmp_path):
    def as_attributes(text):
        text = text.replace("label", "helmet,suit,indoors").replace("riding a bike", "yes,no,no")
        return text.replace("190.jpg,walking", "190.jpg,,yes,no").replace("walking", "no,yes,no")

    model = actscope.train(labels := rewritten(street_labels, tmp_path / "attributes", as_attributes))
    assert (model.task, model.classes) == ("attributes", ("helmet", "suit"))
    [walker] = model.predict(street_stills["walker"])
    assert (walker.labels, list(walker.evidence_by_label)) == (["suit"], ["suit"])
    assert model.evaluate(labels).map == 1
    assert {tube.label for tube in model.predict(street) if tube.start_frame <= 195 < tube.stop_frame} == {
        "suit"
    }


@pytest.mark.parametrize(
    "options",
    [
        {"proposals": "grid", "secondary_regions": 2, "people": "detected"},
        {"backbone": "timm/resnet18.a1_in1k", "context": "random"},
    ],
)
def test_other_settings_learn_too(street_labels, options):
    assert actscope.train(street_labels, **options).evaluate(street_labels).accuracy == 1


def test_missing_and_damaged_photos_are_named_and_the_rest_is_used(street_labels, tmp_path, caplog):
    labels = rewritten(street_labels, tmp_path / "set", str)
    (labels.parent / "116.jpg").unlink()
    (labels.parent / "190.jpg").write_bytes((labels.parent / "190.jpg").read_bytes()[:3000])
    assert actscope.train(labels).training.media == 4
    assert "labels.csv, line 2" in caplog.text
    assert "190.jpg: the photo is damaged" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "tubes"}, "method for actions cannot be 'tubes'"),
        ({"bounds": (0.8, 0.2)}, "bounds cannot be"),
        ({"stepz": 3}, "Unknown option 'stepz'"),
        ({"fold": 2}, "no fold 2"),
        ({"task": "objects", "method": "rstar"}, "pass --task actions"),
    ],
)
def test_bad_options_are_explained(street_labels, options, message):
    with pytest.raises(actscope.ActscopeError, match=message):
        actscope.train(street_labels, **options)


def test_one_class_is_not_enough(street_labels):
    only_walking = formats.read(street_labels).where(lambda media: int(media.path.stem) > 150)
    with pytest.raises(actscope.ActscopeError, match="at least two classes"):
        actscope.train(only_walking)


def test_corrected_predictions_can_be_trained_on(model, street_labels, tmp_path):
    actscope.Batch([street_labels.parent], tmp_path, boxes=street_labels).run(model)
    file = tmp_path / "predictions.jsonl"
    file.write_text(file.read_text().replace("riding a bike", "cycling"))
    trained = actscope.train(file)
    assert trained.classes == ("cycling", "walking")
    assert np.isfinite(trained.head.weights.person).all()
