from pathlib import Path

import numpy as np
import pytest

from actscope.api.scoring import score_tubes
from actscope.core.boxes import iou
from actscope.core.dataset import Dataset, Instance, Media
from actscope.core.results import Tube
from actscope.core.tracks import Footage, FrameSet, Timing, Track
from actscope.metrics.precision import average_precision


def boxes(xs):
    return np.array([[x, 0, x + 20, 20] for x in xs], dtype=float)


def truth(*tubes, labelled=(0, 100), videos="a"):
    """Each tube is (video, label, start, left edges); a label that ends in ? is ignored."""
    footage = Footage(Timing(), FrameSet.of_spans(labelled))
    media = {name: Media(Path(f"{name}.avi"), (200, 20), footage=footage) for name in videos}
    instances = [
        Instance(
            media[video],
            label=label.strip("?") or None,
            ignored=label.endswith("?"),
            track=Track(person, start + np.arange(len(xs)), boxes(xs), np.ones(len(xs), bool)),
        )
        for person, (video, label, start, xs) in enumerate(tubes)
    ]
    return Dataset("csv", "tubes", ("run", "sit"), tuple(media.values()), tuple(instances))


def tube(video, label, start, xs, score=0.5, frame_scores=None):
    frame_scores = np.full(len(xs), score) if frame_scores is None else frame_scores
    scores = {"run": 0.1, "sit": 0.2}
    return Tube(f"{video}.mp4", 0, label, score, scores, start, 0, 0, boxes(xs), frame_scores, None, None)


RUNNER = ("a", "run", 10, [0] * 10)


def test_perfect_tubes_and_none():
    scores = score_tubes(truth(RUNNER), [tube(*RUNNER)])
    assert (scores.frame_map, scores.video_map, scores.agnostic_video_map, scores.accuracy) == (1, 1, 1, 1)
    assert (scores.auc["0.5"], set(scores.roc["0.2"])) == (pytest.approx(0.6), {1})
    scores = score_tubes(truth(RUNNER), [])
    assert (scores.frame_map, scores.video_map, scores.accuracy, scores.auc["0.2"]) == (0, 0, 0, 0)


def test_frames_without_truth_count_for_false_positives_and_half_a_span_just_passes():
    scores = score_tubes(truth(RUNNER), [tube("a", "run", 10, [0] * 20)])
    assert scores.frame_map == 0.5
    assert scores.video_map_by_iou == {"0.2": 1, "0.5": 1, "0.75": 0, "0.5:0.95": 0.1}
    elsewhere = [tube(*RUNNER), tube("b", "run", 0, [0] * 10, 0.9)]
    scores = score_tubes(truth(RUNNER, videos="ab"), elsewhere)
    assert (scores.frame_map, scores.video_map, scores.auc["0.5"]) == (0.5, 0.5, 0)


def test_unlabelled_frames_do_not_count():
    dataset = truth(("a", "run", 10, [0] * 11), labelled=[[10, 11], [20, 21], [30, 31]])
    scores = score_tubes(dataset, [tube("a", "run", 5, [0] * 21), tube("a", "run", 40, [0] * 5, 0.9)])
    assert (scores.frame_map, scores.video_map_by_iou["0.5:0.95"]) == (1, 1)
    assert "not labelled, so not counted: 24." in scores.notes[-1]


def test_a_swap_of_people_costs_video_ap_but_not_the_agnostic_form():
    dataset = truth(("a", "run", 0, [0] * 9), ("a", "run", 0, [50] * 9), ("a", "run", 0, [100] * 9))
    swapped = [tube("a", "run", 0, np.repeat(np.roll([0, 50, 100], n), 3)) for n in range(3)]
    scores = score_tubes(dataset, swapped)
    assert (scores.frame_map, scores.video_map, scores.agnostic_video_map) == (1, 0, 1)


def test_a_person_who_is_not_judged_costs_nothing_but_one_who_does_nothing_does():
    tubes = [tube(*RUNNER), tube("a", "run", 20, [50] * 10, 0.9)]
    scores = score_tubes(truth(RUNNER, ("a", "?", 0, [50] * 90)), tubes)
    assert (scores.frame_map, scores.video_map, scores.instances) == (1, 1, 1)
    assert score_tubes(truth(RUNNER, ("a", "", 0, [50] * 90)), tubes).video_map == 0.5


def test_accuracy_takes_the_best_tube_and_an_unlabelled_one_as_a_last_resort():
    dataset = truth(RUNNER, ("b", "sit", 0, [0]), ("c", "sit", 0, [0]), videos="abc")
    tubes = [tube(*RUNNER, 0.1), tube("a", None, 0, [0], 0.9), tube("b", None, 0, [0])]
    scores = score_tubes(dataset, [*tubes, tube("c", "sit", 0, [0], 0.3), tube("c", "run", 0, [0], 0.4)])
    assert scores.confusion == {"run": {"run": 1}, "sit": {"run": 1, "sit": 1}}
    assert scores.intervals.keys() == {"frame_map", "video_map", "accuracy"}
    assert scores.intervals["accuracy"][0] < scores.accuracy == 2 / 3 < scores.intervals["accuracy"][1]


def test_roc_sees_three_tubes_a_class_and_video():
    false = [tube("a", "run", 50, [0], score) for score in (0.9, 0.3, 0.2, 0.1, 0.05)]
    assert score_tubes(truth(RUNNER), [tube(*RUNNER), *false]).auc["0.5"] == pytest.approx(0.1)


def plain_ap(found, true, overlap, min_iou):
    """VOC's loop, over (score, item) pairs."""
    found, claimed, correct = sorted(found, key=lambda pair: -pair[0]), set(), []
    for _, item in found:
        overlaps = [overlap(item, other) for other in true]
        best = int(np.argmax(overlaps))
        correct.append(overlaps[best] >= min_iou - 1e-9 and best not in claimed)
        claimed |= {best} if correct[-1] else set()
    return average_precision(np.array([score for score, _ in found]), np.array(correct), positives=len(true))


@pytest.mark.parametrize("seed", range(3))
def test_random_tubes_agree_with_plain_loops(seed):
    random = np.random.default_rng(seed)

    def some(count):
        spans = zip(
            random.choice(["a", "b"], count),
            random.integers(0, 5, count),
            random.integers(4, 9, count),
            strict=True,
        )
        return [
            (video, "run", start, random.normal(random.choice([5, 15]), 2, n)) for video, start, n in spans
        ]

    def by_frame(video, _, start, xs):
        return {(video, start + n): box for n, box in enumerate(boxes(xs))}

    def overlap(a, b):
        return sum(iou(a[key], b[key]) for key in a.keys() & b.keys()) / len(a.keys() | b.keys())

    true, found = some(5), some(14)
    tubes = [tube(*each, random.random(), random.random(len(each[3]))) for each in found]
    scores = score_tubes(truth(*true, videos="ab"), tubes)
    whole = [(each.score, by_frame(*made)) for each, made in zip(tubes, found, strict=True)]
    for threshold in (0.2, 0.5):
        expected = plain_ap(whole, [by_frame(*each) for each in true], overlap, threshold)
        assert scores.video_map_by_iou[str(threshold)] == pytest.approx(expected)
    single = [{key: box} for _, frames in whole for key, box in frames.items()]
    true_boxes = [{key: box} for each in true for key, box in by_frame(*each).items()]
    frame_scores = np.concatenate([each.frame_scores for each in tubes])
    assert scores.frame_map == pytest.approx(
        plain_ap(zip(frame_scores, single, strict=True), true_boxes, overlap, 0.5)
    )
