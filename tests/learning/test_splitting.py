import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from actscope.learning.splitting import assign_folds, hold_out


def one_hot(labels):
    return np.eye(max(labels) + 1, dtype=bool)[labels]


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1, max_size=80), st.integers(0, 99)
)
def test_groups_stay_whole_and_no_class_is_starved(rows, seed):
    labels, groups = np.array(rows).T
    held, folds = hold_out(one_hot(labels), groups, 0.2, seed), assign_folds(one_hot(labels), groups, 5, seed)
    for group in groups:
        assert len(set(held[groups == group])) == len(set(folds[groups == group])) == 1
    for label in labels:
        assert (~held[labels == label]).sum() >= min(2, (labels == label).sum())


def test_each_class_is_divided_in_proportion():
    labels = np.repeat([0, 1, 2], [50, 10, 4])
    assert np.bincount(labels[hold_out(one_hot(labels), np.arange(64), 0.2, 0)], minlength=3).tolist() == [
        10,
        2,
        0,
    ]
    folds = assign_folds(one_hot(labels), np.arange(64), 5, 0)
    assert [np.bincount(folds[labels == label]).max() for label in range(3)] == [10, 2, 1]
