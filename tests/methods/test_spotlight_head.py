from types import SimpleNamespace

import numpy as np
import pytest

from actscope.core.boxes import corrected, corrections, iou
from actscope.core.settings import Settings
from actscope.methods.spotlight.examples import SKIPPED, Answers, Example
from actscope.methods.spotlight.features import BoxFeatures, Proposed
from actscope.methods.spotlight.judging import Verdicts, classified, detected, judge_frozen
from actscope.methods.spotlight.train import train_frozen

CLASSES = ("mouse", "soap")
LEFT, RIGHT = np.array([[10.0, 40, 20, 50], [80, 40, 90, 50]])
TOKENS = np.array([[0.0, 0, 100, 100], [0, 0, 30, 30], [70, 0, 100, 30]])


def desk_and_sink(seed):
    """Two objects that look alike. The mouse is the one under the desk, on either side."""
    random = np.random.default_rng(seed)
    sides = random.permutation(2)
    tokens = np.vstack([np.zeros(4), np.eye(4)[sides]]) + random.normal(0, 0.05, (3, 4))
    regions, nothing = random.normal(0, 0.05, (2, 4)), np.empty((0, 4))
    boxes = np.array([LEFT, RIGHT])
    features = BoxFeatures(
        np.full(2, 100.0), boxes, nothing, nothing, nothing, regions.astype("f4"), tokens.astype("f4"), TOKENS
    )
    return features, Example(None, sides, nothing)


@pytest.mark.parametrize(
    ("method", "accuracies"), [("tower", (1, 1)), ("spotlight", (1, 1)), ("region", (0.2, 0.8))]
)
def test_only_a_spotlight_tells_look_alikes_apart_by_their_neighbours(method, accuracies):
    settings, photos = Settings.of("default", method), [desk_and_sink(seed) for seed in range(60)]
    describer = SimpleNamespace(
        proposer=SimpleNamespace(settings=settings, detector_weights=None),
        backbone=SimpleNamespace(checkpoint=SimpleNamespace(reads_text=False)),
        cached=lambda requests: enumerate(features for features, _ in photos[:40]),
    )
    weights, _ = train_frozen(describer, [each for _, each in photos[:40]], CLASSES, method, lambda *_: None)
    right = []
    for features, example in photos[40:]:
        things = list(
            classified(None, CLASSES, judge_frozen(weights, features, method, settings, given=True))
        )
        right += [thing.label == CLASSES[label] for thing, label in zip(things, example.labels, strict=True)]
        assert all((thing.evidence is None) == (method == "region") for thing in things)
    assert accuracies[0] <= np.mean(right) <= accuracies[1]


def test_proposals_learn_their_nearest_truth_and_crowds_teach_nothing():
    proposals = np.array([LEFT + 1, LEFT + 6, RIGHT])
    found = Proposed(np.full(2, 100.0), LEFT[None], proposals, None, None)
    answers = Answers.of(Example(None, np.array([1]), np.array([[70.0, 0, 100, 100]])), found, 2)
    assert answers.labels.tolist() == [1, 1, 2, SKIPPED]
    assert corrected(proposals[0], answers.corrections[1]) == pytest.approx(LEFT)


def test_detections_are_corrected_and_then_suppressed():
    boxes = np.array([LEFT + 5, LEFT, RIGHT, RIGHT + 20])
    logits = np.log([[0.8, 0.01, 0.19], [0.6, 0.01, 0.39], [0.01, 0.7, 0.29], [0.01, 0.01, 0.98]])
    moves = np.repeat(corrections(boxes, np.array([LEFT, LEFT, RIGHT, RIGHT]))[:, None], 2, axis=1)
    things = list(detected("a.jpg", CLASSES, Verdicts(np.full(2, 100.0), boxes, logits, moves), 0.5))
    assert [(each.label, round(each.score, 2)) for each in things] == [("mouse", 0.8), ("soap", 0.7)]
    assert iou(np.array(things[0].box), LEFT) == pytest.approx(1)
