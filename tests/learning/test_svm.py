import numpy as np
from sklearn.svm import SVC

from actscope.learning.svm import mine_svms


def test_mining_comes_close_to_an_svm_on_all_the_negatives():
    random = np.random.default_rng(0)
    positives, negatives = random.normal(2, 4, (60, 25)), random.normal(-1, 4, (12_000, 25))
    pictures = ((each, np.ones((len(each), 1), bool)) for each in np.split(negatives, 120))
    [weights], [bias] = mine_svms([positives], pictures)

    vectors = np.pad(np.vstack([positives, negatives]), ((0, 0), (0, 1)), constant_values=10)
    signs = np.repeat([1, -1], [60, 12_000])
    exact = SVC(kernel="linear", C=1e-3, class_weight={1: 2}).fit(vectors, signs)
    assert np.corrcoef(vectors[:, :-1] @ weights, exact.decision_function(vectors))[0, 1] > 0.98
    assert np.mean(negatives @ weights + bias < 0) > 0.995
    assert np.mean(positives @ weights + bias > 0) > 0.5
