import io

import numpy as np
import pytest

from actscope import ActscopeError, Frame
from actscope.core.boxes import iou
from actscope.formats.predictions import to_line
from tests.puppets import BLUE, RATE, RED, draw, figure, frames, predictor, tubes_of


def crossing(count=80):
    return [draw([(RED, figure(20 + 3 * at)), (BLUE, figure(260 - 3 * at))]) for at in range(count)]


@pytest.mark.parametrize("lag", [0, 2, None])
def test_identities_survive_a_crossing(lag):
    red, blue = tubes_of(crossing(), lag=lag)
    for tube, start, step in ((red, 20, 3), (blue, 260, -3)):
        assert (tube.start_frame, tube.stop_frame, tube.label) == (0, 80, "standing")
        assert iou(tube.boxes, np.array([figure(start + step * at) for at in range(80)])).mean() > 0.85


def test_a_tube_starts_and_ends_between_key_frames_when_the_person_does():
    [tube] = tubes_of([draw([(RED, figure(100))] if 14 <= at < 57 else []) for at in range(100)])
    assert (tube.start_frame, tube.stop_frame) == (14, 57)
    assert (tube.start_seconds, tube.end_seconds) == pytest.approx((14 / RATE, 57 / RATE))


def test_a_change_of_action_splits_the_tube_and_keeps_the_person():
    first, second = tubes_of([draw([(RED, figure(100, sitting=at >= 45))]) for at in range(100)])
    assert (first.label, second.label, first.person) == ("standing", "sitting", second.person)
    assert first.stop_frame == second.start_frame == pytest.approx(45, abs=5)
    assert second.start_frame <= second.evidence_frame < second.stop_frame


def test_no_tube_runs_across_a_cut():
    pictures = [draw([(RED, figure(100 if at < 33 else 130))], scenery=int(at >= 33)) for at in range(60)]
    assert [(tube.person, tube.start_frame, tube.stop_frame) for tube in tubes_of(pictures)] == [
        (1, 0, 33),
        (2, 33, 60),
    ]


def test_a_cut_in_half_the_picture_spares_the_person_in_the_other_half():
    still = draw([(RED, figure(40))])
    pictures = [np.hstack([still[:, :160], draw([], scenery=5 * (at >= 33))[:, 160:]]) for at in range(60)]
    assert [(tube.start_frame, tube.stop_frame) for tube in tubes_of(pictures)] == [(0, 60)]


def test_tubes_come_out_before_the_video_ends():
    stream = predictor()
    pictures = [draw([(RED, figure(100))] if at < 30 else []) for at in range(100)]
    assert [tube.stop_frame for frame in frames(pictures) for tube in stream.push(frame)] == [30]
    assert stream.flush() == []


@pytest.mark.parametrize("stop", [1, 37, 40])
def test_a_restored_predictor_gives_the_same_tubes(stop):
    every, first, second, state = (
        frames(crossing()),
        *(predictor() for _ in "12"),
        io.BytesIO(),
    )
    tubes = [tube for frame in every[:stop] for tube in first.push(frame)]
    first.save(state)
    state.seek(0)
    second.restore(state)
    tubes += [tube for frame in every[stop:] for tube in second.push(frame)] + second.flush()
    assert list(map(to_line, tubes)) == list(map(to_line, tubes_of(crossing())))


def test_frames_out_of_order_are_refused():
    stream = predictor()
    stream.push(Frame.of(draw([]), 0, 0, 0.05))
    with pytest.raises(ActscopeError, match=r"Frame 2 .* cannot follow frame 0"):
        stream.push(Frame.of(draw([]), 2, 0.1, 0.05))
