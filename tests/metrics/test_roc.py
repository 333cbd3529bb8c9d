import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from actscope.metrics.roc import Roc


@pytest.mark.parametrize("levels", [5, 10_000])
def test_the_area_agrees_with_scikit_learn(levels):
    generator = np.random.default_rng(0)
    correct = generator.random(200) < 0.3
    scores = (levels * (generator.random(200) + 0.3 * correct)).round()
    standardised = roc_auc_score(correct, scores, max_fpr=0.6)
    area = 0.18 + (2 * standardised - 1) * (0.6 - 0.18)  # undoes McClish's correction
    assert Roc.of(scores, correct, correct.sum()).area() == pytest.approx(area)
    assert Roc.of(scores, correct, 2 * correct.sum()).area() == pytest.approx(area / 2)


@pytest.mark.parametrize(
    ("correct", "area"), [([True], 0.6), ([True, False], 0.6), ([False, True], 0), ([], 0)]
)
def test_few_detections(correct, area):
    assert Roc.of(-np.arange(len(correct), dtype=float), np.array(correct, bool), 1).area() == pytest.approx(
        area
    )
