import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from actscope import RankPooler, SoftAssignmentCoder, WeightedSVC
from actscope.learning.pooling import grid_cells, rank_cells


@parametrize_with_checks([WeightedSVC(), SoftAssignmentCoder(5, n_neighbors=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_groups_must_cover_the_columns():
    with pytest.raises(ValueError, match="does not divide the 7 feature"):
        WeightedSVC(3).fit(np.eye(7), np.arange(7) % 2)
    assert WeightedSVC([3, 4]).fit(np.eye(7), np.arange(7) % 3).group_norms_.shape == (3, 2)


def test_codes_are_a_softmax_over_the_nearest_words():
    descriptors = np.random.default_rng(0).random((300, 12))
    coder = SoftAssignmentCoder(40, random_state=0).fit(descriptors)
    squares = cdist(normalize(descriptors), coder.words_, "sqeuclidean")
    expected = np.exp(-10 * squares) * (squares <= np.sort(squares)[:, 9:10])
    assert coder.transform(descriptors).toarray() == pytest.approx(normalize(expected, "l1"), abs=1e-5)


def test_words_fit_about_as_well_as_scikit_learns():
    samples = normalize(np.random.default_rng(0).normal(size=(2000, 6)))
    words = SoftAssignmentCoder(30, random_state=0).fit(samples).words_
    peer = KMeans(30, n_init=1, random_state=0).fit(samples)
    assert cdist(samples, words, "sqeuclidean").min(axis=1).sum() < 1.05 * peer.inertia_


@given(st.integers(0, 40), st.integers(1, 4))
def test_cells_hold_the_papers_runs_of_ranks(count, levels):
    saliency = np.random.default_rng(count).random(count)
    by_rank = rank_cells(saliency, levels)[:, np.argsort(-saliency)]
    for level, cells in enumerate(by_rank):
        n = 2**level
        assert cells.tolist() == [
            n - 1 + k for k in range(n) for _ in range(k * count // n, (k + 1) * count // n)
        ]


def test_grids_go_by_x_then_y_then_time():
    assert grid_cells(np.array([[0.9, 0.1, 0.4], [0, 0.6, 1]]), (2, 3)).tolist() == [[4, 3], [27, 13]]


def test_each_cell_is_the_unit_peak_of_its_codes():
    codes = np.array([[1, 0, 0], [0, 0.6, 0.4], [0, 0.2, 0.8], [0.5, 0.5, 0]])
    [row] = RankPooler(2).transform([(codes, [0.1, 0.9, 0.8, 0.2])])
    assert row.reshape(3, 3) == pytest.approx(normalize([[1, 0.6, 0.8], [0, 0.6, 0.8], [1, 0.5, 0]]))
    assert not RankPooler().transform([(np.zeros((0, 3)), np.zeros((0, 2)))]).any()


def test_rank_tells_apart_what_a_bag_of_features_cannot():
    random, labels = np.random.default_rng(0), np.arange(40) % 2
    words = np.tile([0, 1], 10)
    videos = [(np.eye(2)[words], (words == label) + random.normal(0, 0.2, 20)) for label in labels]
    bag, ranked = (
        cross_val_score(make_pipeline(RankPooler(levels), WeightedSVC(2)), videos, labels).mean()
        for levels in (1, 3)
    )
    assert (bag, ranked) == (0.5, 1)
