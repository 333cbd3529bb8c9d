import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, confusion_matrix

from actscope.core.errors import ActscopeError
from actscope.metrics.bootstrap import bootstrap_interval
from actscope.metrics.scores import score_actions, score_attributes

CLASSES = ["a", "b", "c"]


def test_accuracy_and_confusion_agree_with_scikit_learn():
    generator = np.random.default_rng(0)
    truths = generator.choice(3, size=200, p=[0.6, 0.3, 0.1])
    targets = np.eye(3, dtype=np.int8)[truths]
    scores = generator.normal(size=(200, 3)) + targets
    guesses = scores.argmax(axis=1)
    result = score_actions(targets, scores, CLASSES, resamples=50)
    assert result.accuracy == pytest.approx(accuracy_score(truths, guesses))
    assert result.mean_class_accuracy == pytest.approx(balanced_accuracy_score(truths, guesses))
    counts = [[result.confusion[truth].get(guess, 0) for guess in CLASSES] for truth in CLASSES]
    assert counts == confusion_matrix(truths, guesses).tolist()
    assert result.intervals["map"][0] < result.map < result.intervals["map"][1]
    assert result == score_actions(targets, scores, CLASSES, resamples=50)
    assert result.intervals != score_actions(targets, scores, CLASSES, resamples=50, seed=1).intervals


def test_any_of_several_actions_is_right_and_no_guess_is_wrong():
    targets = np.array([[1, 1, 0], [1, 0, 0]], dtype=np.int8)
    result = score_actions(targets, np.array([[0, 1, 0], [-np.inf] * 3]), CLASSES, resamples=10)
    assert (result.accuracy, result.confusion) == (0.5, {"a": {"": 1}, "b": {"b": 1}})


def test_unknown_labels_and_classes_without_positives_do_not_count():
    targets = np.array([[-1, 0, 1], [1, 0, 0], [0, 0, 0]], dtype=np.int8)
    scores = np.array([[3.0] * 3, [2.0] * 3, [1.0] * 3])
    result = score_attributes(targets, scores, CLASSES, unscored=["c"], resamples=10)
    assert (result.per_class, result.notes) == ({"a": 1}, ("No positive example, so not in the mean: b.",))
    with pytest.raises(ActscopeError, match="no class has a positive"):
        score_attributes(targets[2:], scores[2:], CLASSES)


def test_the_interval_of_a_proportion_is_the_textbook_one():
    right = np.arange(400) < 320
    interval = bootstrap_interval(lambda drawn: drawn @ right / 400, 400, resamples=2000)
    margin = 1.96 * np.sqrt(0.8 * 0.2 / 400)
    assert interval == pytest.approx((0.8 - margin, 0.8 + margin), abs=0.005)


def test_copies_within_one_unit_do_not_narrow_the_interval():
    targets = np.eye(3, dtype=np.int8)[np.arange(30) % 3]
    scores = np.random.default_rng(0).normal(size=(30, 3)) + targets
    once = score_actions(targets, scores, CLASSES, resamples=50)
    copied = targets.repeat(4, axis=0), scores.repeat(4, axis=0)
    assert (
        score_actions(*copied, CLASSES, units=np.arange(30).repeat(4), resamples=50).intervals
        == once.intervals
    )
