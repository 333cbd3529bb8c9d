from pathlib import Path

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from actscope.core.dataset import Instance, Media
from actscope.core.pairing import chain_boxes
from actscope.core.tracks import Footage, FrameSet, Timing, Track
from actscope.core.video_labels import VideoLabels


def track(person, x):
    return Track(
        person, np.array([0, 10]), np.array([[x, 0, x + 50, 9], [x + 10, 0, x + 60, 9.0]]), np.ones(2, bool)
    )


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=6))
def test_a_frame_set_agrees_with_a_plain_set(spans):
    frames, plain = FrameSet.of_spans(spans), {n for span in spans for n in range(*span)}
    probes = np.arange(-2, 34)
    assert (len(frames), frames.within().tolist()) == (len(plain), sorted(plain))
    assert frames.holds(probes).tolist() == [n in plain for n in probes]
    assert frames.count_before(probes).tolist() == [sum(each < n for each in plain) for n in probes]
    assert frames.within(7, 20).tolist() == sorted(plain & set(range(7, 20)))


def test_a_time_gives_the_nearest_frame_and_goes_on_past_the_end():
    timing = Timing(10, np.array([0, 0.1, 0.5]))
    assert timing.frame_at([0, 0.05, 0.09, 0.29, 0.31, 0.7]).tolist() == [0, 0, 1, 1, 2, 4]
    assert Timing().frame_at([0.03, 2]).tolist() == [1, 60]


def test_part_of_a_track_has_boxes_on_its_ends():
    part = track(0, 0).between(4, 11)
    assert (part.frames.tolist(), part.boxes[:, 0].tolist(), part.drawn.tolist()) == (
        [4, 10],
        [4, 10],
        [False, True],
    )


def test_people_on_a_frame():
    media = Media(Path("a.mp4"), footage=Footage(Timing(), FrameSet.of_spans([0, 11])))
    instances = [
        Instance(media, label="sit", track=track(0, 0)),
        Instance(media, label="eat", track=track(0, 0)),
        Instance(media, label="talk", track=track(1, 1)),  # most likely the same person
        Instance(media, track=track(2, 100)),
        Instance(media, track=track(3, 200), ignored=True),
    ]
    video = VideoLabels(media, instances, ["sit", "eat", "talk"])
    people = video.at(5)
    assert (people.persons.tolist(), people.boxes[:, 0].tolist()) == ([0, 1, 2, 3], [5, 6, 105, 205])
    assert people.targets.tolist() == [[1, 1, -1], [-1, -1, 1], [0, 0, 0], [-1, -1, -1]]
    assert video.at(11).targets.shape == (0, 3)


def test_chains_follow_overlap_and_end_at_a_skipped_step():
    boxes = np.array([[x, 0, x + 10, 10.0] for x in (0, 50, 51, 1, 1)])
    assert chain_boxes(np.array([0, 0, 1, 1, 3]), boxes, 0.3).tolist() == [0, 1, 1, 0, 4]
