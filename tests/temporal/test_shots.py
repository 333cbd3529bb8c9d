from itertools import pairwise

import pytest

from actscope.media.video import Video
from actscope.perception.flow import quick_flow
from actscope.temporal.shots import CutDetector


def cuts_in(path):
    detector = CutDetector()
    return [
        after.index
        for before, after in pairwise(Video(path))
        if detector.cut_between(
            before.thumbnail, after.thumbnail, quick_flow(before.thumbnail, after.thumbnail)
        )
    ]


def test_cuts_are_found_and_passing_traffic_is_not_one(street):
    assert cuts_in(street) == [30, 76, 137, 187, 242]


@pytest.mark.parametrize("name", ["test_video_structuralize.mp4", "demo_skeleton.mp4"])
def test_a_moving_camera_is_not_a_cut(shared, name):
    assert cuts_in(shared / "clips" / name) == []
