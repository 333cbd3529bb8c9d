import numpy as np
import pytest

from actscope.temporal.labelling import Manner
from actscope.temporal.timeline import Sighting
from tests.puppets import RED, draw, figure, tubes_of

STILL = [draw([(RED, figure(100))])] * 200


class Scripted:
    def __init__(self, scores_at, **manner):
        self.manner, self._scores_at, self.windows = Manner(("a", "b"), **manner), scores_at, []

    def __call__(self, window):
        self.windows.append([each.frame for each in window.glimpses])
        scores, frame = np.array(self._scores_at(window.centre.frame)), window.centre.frame
        none = np.full(2, 1 - scores.sum()) if self.manner.exclusive else 1 - scores
        return Sighting(
            frame, (320, 240), scores, none, np.full((2, 4), np.nan), correction=np.array([0, 0, 0.5, 0])
        )


def test_one_person_does_two_things_at_once():
    judge = Scripted(
        lambda frame: [0.01 + 0.98 * (45 <= frame < 125), 0.01 + 0.98 * (frame >= 85)], exclusive=False
    )
    spans = {tube.label: (tube.start_frame, tube.stop_frame) for tube in tubes_of(STILL, judge=judge)}
    assert spans == {
        None: (0, pytest.approx(45, abs=2)),
        "a": pytest.approx((45, 125), abs=2),
        "b": pytest.approx((85, 200), abs=2),
    }


def test_runners_up_are_given_on_request_and_boxes_are_corrected():
    judge = Scripted(lambda frame: [0.7, 0.2])
    [only] = tubes_of(STILL[:30], judge=judge)
    assert only.boxes[7] == pytest.approx([100, 80, 160, 200], abs=1)
    tubes = tubes_of(STILL[:30], judge=judge, runners_up=0.1)
    assert [(tube.label, tube.score) for tube in tubes] == [
        ("a", pytest.approx(0.7)),
        ("b", pytest.approx(0.2)),
    ]


def test_a_window_reaches_as_many_seconds_to_each_side():
    judge = Scripted(lambda frame: [0.7, 0.2], reach_seconds=1)
    tubes_of(STILL[:51], judge=judge)
    assert judge.windows == [
        list(range(max(0, at - 20), min(50, at + 20) + 1, 10)) for at in range(0, 51, 10)
    ]


def test_linking_by_action_gives_each_action_the_published_score_within_each_shot():
    pictures = STILL[:5] + [draw([(RED, figure(200))], scenery=1)] * 4
    tubes = tubes_of(pictures, judge=Scripted(lambda frame: [0.7, 0.2]), linking="action", key_seconds=0)
    assert [(tube.label, tube.start_frame, tube.stop_frame) for tube in tubes] == [
        ("a", 0, 5),
        ("b", 0, 5),
        ("a", 5, 9),
        ("b", 5, 9),
    ]
    assert tubes[0].score == pytest.approx(4 * (0.7 + 0.7 + 1) / 5)
