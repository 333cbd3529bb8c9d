from pathlib import Path

import pytest

from actscope.core.dataset import Dataset, Instance, Media, Problem
from actscope.core.errors import ActscopeError

A = Media(Path("a.jpg"), splits=("train", "test"))
B = Media(Path("b.jpg"), splits=("val", "train"))
EMPTY = Media(Path("c.jpg"), splits=("test", "train"))
INSTANCES = (
    Instance(A, label="sit"),
    Instance(B, attributes={"run": True}),
    Instance(A, label="run", ignored=True),
)
DATASET = Dataset("csv", "actions", ("run", "sit"), (A, B, EMPTY), INSTANCES)


def test_subset_follows_the_fold():
    assert DATASET.subset("train").instances == (INSTANCES[0], INSTANCES[2])
    assert DATASET.subset("train", fold=2).media == (B, EMPTY)


@pytest.mark.parametrize("fold", [0, 3])
def test_a_fold_that_does_not_exist_is_refused(fold):
    with pytest.raises(ActscopeError, match="folds 1 to 2"):
        DATASET.subset("test", fold=fold)


def test_a_test_split_without_labels_is_not_the_one_to_score():
    assert (DATASET.held_out_split(1), DATASET.held_out_split(2)) == ("val", "test")
    assert DATASET.subset("train").held_out_split() is None


def test_targets():
    assert DATASET.targets().tolist() == [[0, 1], [1, -1], [-1, -1]]


def test_rows_by_media_keeps_photos_without_instances():
    assert DATASET.rows_by_media() == {A: [0, 2], B: [1], EMPTY: []}


def test_a_problem_reads_as_file_place_and_cause():
    assert (
        str(Problem(Path("a.csv"), "line 3", "no label", left_out=True))
        == "a.csv, line 3: no label; left out"
    )
