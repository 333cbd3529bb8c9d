import numpy as np
import pytest

from actscope import ActscopeError
from actscope.formats.mpii import JOINTS
from actscope.learning.poselets import cluster_poses, part_boxes, part_members


def test_parts_take_the_papers_keypoints():
    assert [np.flatnonzero(row).tolist() for row in part_members((), 17)] == [
        [0, 1, 2, 5, 6],
        [5, 6, 11, 12],
        [11, 12, 13, 14, 15, 16],
    ]
    assert part_members(JOINTS, len(JOINTS)).sum(axis=1).tolist() == [4, 4, 6]
    with pytest.raises(ActscopeError, match="5 without names"):
        part_members((), 5)


def test_a_part_is_the_enlarged_square_hull_of_all_its_points():
    points, members = np.array([[0, 0], [10, 4], [np.nan, np.nan]]), np.array([[1, 1, 0], [0, 1, 1]], bool)
    whole, lacking = part_boxes(points, members)
    assert (whole.tolist(), np.isnan(lacking).all()) == ([-1, -4, 11, 8], True)


def test_poses_cluster_whatever_their_place_and_size():
    random = np.random.default_rng(0)
    shapes, kinds = random.normal(size=(3, 5, 2)), np.repeat([0, 1, 2], [150, 40, 3])
    points = (shapes[kinds] + random.normal(0, 0.05, (193, 5, 2))) * random.uniform(5, 50, (193, 1, 1))
    clusters = cluster_poses(points + random.uniform(0, 500, (193, 1, 2)), 0)
    assert [(set(kinds[each]), len(each)) for each in clusters] == [({0}, 100), ({1}, 40)]
