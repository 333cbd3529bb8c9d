from pathlib import Path

import numpy as np

from actscope.core.dataset import Instance, Media
from actscope.core.settings import Settings
from actscope.core.tracks import Footage, FrameSet, Timing, Track
from actscope.core.video_labels import VideoLabels
from actscope.learning.context import PeopleFeatures
from actscope.methods.tubes.lessons import lessons_in
from actscope.perception.motion import MOTION_SIZE
from actscope.perception.watching import Glimpse
from actscope.temporal.tracking import Stretch

ACTOR, BYSTANDER = np.array([10.0, 10, 50, 110]), np.array([200.0, 10, 240, 110])


def taught(actions, labelled=((0, 60),), everybody=False):
    """What is taught of the actor and of a bystander, on frames 0, 10, ... 50."""
    media = Media(
        Path("a.mp4"), (320, 240), footage=Footage(Timing(20), FrameSet.of_spans(labelled), everybody)
    )
    instances = [
        Instance(
            media,
            label=label,
            track=Track(person, np.array(ends), np.tile(ACTOR + 4, (2, 1)), np.ones(2, bool)),
        )
        for person, label, ends in actions
    ]
    stretches = [
        Stretch(
            person,
            frame,
            np.empty((0, 6)),
            Glimpse(
                frame, frame / 20, (320, 240), 1, PeopleFeatures.plain(box[None]), np.ones((1, MOTION_SIZE))
            )
            if frame < 60
            else None,
        )
        for frame in range(0, 70, 10)
        for person, box in enumerate((ACTOR, BYSTANDER))
    ]
    lessons = sorted(
        lessons_in(VideoLabels(media, instances, "ab"), stretches, Settings()), key=lambda each: each.seconds
    )
    return [
        [
            None if each.targets is None else each.targets.tolist()
            for each in lessons
            if each.follows == person
        ]
        for person in (0, 1)
    ], lessons


def test_the_actor_is_idle_outside_the_action_and_a_bystander_is_unknown():
    (actor, bystander), lessons = taught([(1, "a", [18, 33])])
    assert actor == [[0, 0], [0, 0], [1, 0], [1, 0], [0, 0], [0, 0]]
    assert bystander == [None] * 6
    corrections = [each.correction for each in lessons if each.correction is not None]
    assert np.allclose(corrections, [[0.1, 0.04, 0.1, 0.04]] * 2)


def test_where_everybody_is_labelled_a_bystander_is_idle():
    assert taught([(1, "a", [18, 33])], everybody=True)[0][1] == [[0, 0]] * 6


def test_two_tracks_on_one_person_teach_both_actions():
    assert taught([(1, "a", [0, 59]), (2, "b", [25, 59])])[0][0] == [[1, 0]] * 3 + [[1, 1]] * 3


def test_nothing_is_learned_far_from_a_labelled_frame():
    (actor, bystander), _ = taught([(1, "b", [22, 22])], labelled=[(22, 23), (48, 49)])
    assert (actor, bystander) == ([[0, 1], [0, 0]], [None, None])
