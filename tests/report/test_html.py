import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import actscope
from actscope.api.scoring import score_results
from actscope.core.dataset import Dataset, Instance, Media
from actscope.report.html.evaluation import write_evaluation
from actscope.report.html.predictions import write_predictions
from tests.clips import write_video

HOSTILE = "<img src=x onerror=alert(1)>\"'&{{7*7}}"


def evaluation(target, photos, guesses, classes):
    """Photo n is labelled as class n, in turn."""
    media = [Media(path, (640, 272), group=str(at)) for at, path in enumerate(photos)]
    box = (250.0, 0.0, 500.0, 265.0)
    instances = [Instance(each, box, classes[at % len(classes)]) for at, each in enumerate(media)]
    data = Dataset("csv", "actions", classes, tuple(media), tuple(instances))
    results = [
        actscope.Person(
            str(path), box, label, score, dict.fromkeys(classes, 0.01) | {label: score}, (0, 0, 99, 99)
        )
        for path, (label, score) in zip(photos, guesses, strict=True)
    ]
    write_evaluation(target, data, results, score_results(data, results, "all", ap="voc2010", seed=0))
    return target


def test_a_confusion_cell_opens_its_examples_and_text_stays_text(street_labels, opened, tmp_path):
    photos = [
        shutil.copy(street_labels.parent / "200.jpg", tmp_path / f"{at}&lt;b&gt;'#.jpg") for at in range(4)
    ]
    guesses = [("walk", 0.9), ("walk", 0.99), ("walk", 0.8), ("walk", 0.6)]
    page = opened(evaluation(tmp_path / "report.html", photos, guesses, ("walk", HOSTILE)))
    assert page.locator(".headlines div", has_text="Accuracy").locator("b").inner_text() == "50.0%"
    assert page.locator("svg.curve").count() == 2
    doubted, mistaken = page.locator("body > .gallery figcaption").all_inner_texts()
    assert doubted.split("\n") == [f"walk (99%), labelled {HOSTILE}", photos[1].name]
    assert photos[3].name in mistaken
    page.locator("td.wrong > button").click()
    assert page.locator("dialog[open] small").all_inner_texts() == [photos[1].name, photos[3].name]
    page.wait_for_function("() => document.querySelector('dialog[open] img').naturalWidth == 260")


def test_a_large_set_makes_a_report_of_bounded_size(street_labels, tmp_path):
    classes, random = tuple(f"class {n}" for n in range(25)), np.random.default_rng(0)
    photos = [Path(f"missing/{n}.jpg") for n in range(3000)]
    guesses = [(classes[random.integers(25)], random.random()) for _ in photos]
    assert (
        400
        <= evaluation(tmp_path / "report.html", photos, guesses, classes).read_text().count("<figure>")
        <= 448
    )


def test_a_click_on_a_timeline_seeks(opened, tmp_path):
    video = write_video(tmp_path / "a #1?.mp4", np.zeros((100, 48, 64, 3), np.uint8))
    tubes = [(1, "run", 0, 1), (1, HOSTILE, 2, 3), (2, None, 0.5, 2)]
    keys = ("person", "label", "start_seconds", "end_seconds")
    rows = [dict(zip(keys, each, strict=True)) | {"media": str(video), "score": 0.7} for each in tubes]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    write_predictions(tmp_path / "out" / "report.html", tmp_path / "rows.jsonl", {}, [])
    page = opened(tmp_path / "out" / "report.html")
    page.wait_for_function("() => document.querySelector('video').duration == 4")
    assert page.locator(".lane > span").all_inner_texts() == ["person 1", "person 2"]
    bar, lane = page.locator(".lane button").nth(1), page.locator(".lane div").first
    assert (bar.inner_text(), bar.bounding_box()["width"]) == (
        HOSTILE,
        pytest.approx(lane.bounding_box()["width"] / 4, abs=1),
    )
    bar.click()
    assert page.evaluate("document.querySelector('video').currentTime") == 2
    lane.click(position={"x": lane.bounding_box()["width"] * 0.9, "y": 5})
    assert page.evaluate("document.querySelector('video').currentTime") == pytest.approx(3.6, abs=0.05)


def test_each_command_writes_its_report(model, street_labels, gliding_labels, command, opened, tmp_path):
    command("inspect", gliding_labels, "--report", tmp_path / "labels.html")
    assert opened(tmp_path / "labels.html").locator("figure img").count() == 8
    model.evaluate(street_labels, out=tmp_path / "scores")
    assert opened(tmp_path / "scores" / "report.html").locator(".matrix td > button").count() >= 2
    (tmp_path / "bad.jpg").write_text("no")
    summary = actscope.Batch([street_labels.parent / "128.jpg", tmp_path / "bad.jpg"], tmp_path / "out").run(
        model
    )
    page = opened(summary.report)
    assert page.locator("figure img").count() == summary.rows
    assert "bad.jpg" in page.locator("li").inner_text()


def test_a_report_replaces_nothing_of_the_users(street_labels, tmp_path):
    with pytest.raises(actscope.FileError, match=r"must end in \.html"):
        actscope.inspect(street_labels, report=street_labels)
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(actscope.FileError, match="already here"):
        actscope.Batch([street_labels.parent], tmp_path)
