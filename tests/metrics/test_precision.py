from fractions import Fraction

import numpy as np
import pytest
from sklearn.metrics import precision_recall_curve

from actscope.metrics.precision import Ranking, average_precision


def sample(seed):
    generator = np.random.default_rng(seed)
    correct = generator.permutation(np.arange(60) < 20)
    return (generator.normal(size=60) + correct).round(seed % 3), correct  # rounding makes ties


@pytest.mark.parametrize("seed", range(9))
def test_both_forms_agree_with_the_curve_of_scikit_learn(seed):
    scores, correct = sample(seed)
    precision, recall, _ = precision_recall_curve(correct, scores)
    curve = [(Fraction(r).limit_denominator(20), p) for r, p in zip(recall[:-1], precision[:-1], strict=True)]

    def mean_best_precision(recalls):
        return np.mean([max(p for r, p in curve if r >= level) for level in recalls])

    all_points = mean_best_precision(Fraction(found, 20) for found in range(1, 21))
    eleven_points = mean_best_precision(Fraction(tenths, 10) for tenths in range(11))
    assert average_precision(scores, correct) == pytest.approx(all_points)
    assert average_precision(scores, correct, form="voc2007") == pytest.approx(eleven_points)


@pytest.mark.parametrize("form", ["voc2007", "voc2010"])
@pytest.mark.parametrize("seed", range(3))
def test_weights_count_like_repeats(form, seed):
    scores, correct = sample(seed)
    weights = np.random.default_rng(seed).integers(3, size=60)
    repeated = average_precision(scores.repeat(weights), correct.repeat(weights), form=form)
    assert Ranking(scores, correct).average_precision(weights[correct].sum(), form, weights) == pytest.approx(
        repeated
    )


def test_truths_never_found_lower_recall():
    scores, correct = np.array([0.9, 0.8, 0.7]), np.array([True, False, True])
    assert average_precision(scores, correct, positives=4) == pytest.approx((1 + 2 / 3) / 4)
    assert average_precision(scores, correct, positives=4, form="voc2007") == pytest.approx(
        (3 + 3 * 2 / 3) / 11
    )


@pytest.mark.parametrize("form", ["voc2007", "voc2010"])
def test_nothing_predicted_is_zero_and_nothing_to_find_is_undefined(form):
    assert average_precision(np.zeros(0), np.zeros(0, bool), positives=2, form=form) == 0
    assert np.isnan(average_precision(np.ones(2), np.zeros(2, bool), form=form))
