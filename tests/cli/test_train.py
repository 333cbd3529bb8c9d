import json
import shutil

import pytest

pytestmark = pytest.mark.usefixtures("features_cached_apart")


def test_train_evaluate_predict_and_score_agree(command, street_labels, tmp_path):
    model, photos = tmp_path / "model", [street_labels.parent / name for name in ("128.jpg", "200.jpg")]
    assert (
        "Trained 2 actions on 6 photos"
        in command("train", street_labels, "--out", model, "--bounds", 0, 0.9).stdout
    )
    assert "already here" in command("train", street_labels, "--out", model, status=2).stderr
    evaluated = json.loads(
        command("evaluate", model, street_labels, "--json", "--out", tmp_path / "scores").stdout
    )
    assert (evaluated["map"], evaluated["accuracy"]) == (1, 1)
    assert json.loads((tmp_path / "scores" / "scores.json").read_text()) == evaluated

    unlisted = shutil.copy(photos[0], tmp_path / "unlisted.jpg")
    out = "--out", tmp_path / "out"
    done = command(
        "predict", *photos, unlisted, "--model", model, "--boxes", street_labels, *out, "--render", status=1
    )
    assert "unlisted.jpg: the labels that give the boxes do not list this photo" in done.stderr
    predicted, kept = (
        [json.loads(line) for line in (tmp_path / name / "predictions.jsonl").read_text().splitlines()]
        for name in ("out", "scores")
    )
    assert [row["box"] for row in predicted] == [[355, 5, 500, 270], [250, 0, 500, 265]]
    assert [row["score"] for row in predicted] == pytest.approx([row["score"] for row in kept], abs=1e-3)
    assert json.loads(command("score", street_labels, tmp_path / "out", "--json").stdout)["accuracy"] == 1
