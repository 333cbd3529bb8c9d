import numpy as np
import pytest

from actscope.core.boxes import iou, pairwise_iou
from actscope.core.settings import Settings
from actscope.media.picture import Picture
from actscope.perception.detector import Detections
from actscope.perception.proposals import selective_search
from actscope.perception.regions import Scene, candidates

PERSON, NEIGHBOUR = [100, 100, 200, 400], [210, 100, 310, 400]
HELD, DOUBTFUL, NEIGHBOURS, FAR = (
    [150, 200, 190, 240],
    [110, 300, 150, 340],
    [230, 200, 270, 240],
    [700, 10, 750, 60],
)


def scene():
    things = np.array([NEIGHBOURS, FAR, HELD, DOUBTFUL], float)
    found = Detections(
        np.array([PERSON, NEIGHBOUR], float), np.ones(2), things, np.diag([1, 1, 0.9, 0.2]), False
    )
    return Scene(Picture.of(np.zeros((500, 800, 3), np.uint8)), np.array([PERSON], float), found)


def test_a_sure_thing_in_hand_leads_and_other_peoples_things_are_left_out():
    nearby = candidates(scene(), np.array(PERSON, float), Settings())
    assert nearby.boxes[np.argsort(-nearby.priors)[:2]].tolist() == [HELD, DOUBTFUL]
    assert nearby.priors.max() == 0
    assert NEIGHBOURS not in nearby.boxes.tolist()
    assert FAR not in nearby.boxes.tolist()


def test_the_grid_covers_the_person():
    boxes = candidates(scene(), np.array(PERSON, float), Settings(proposals="grid")).boxes
    assert (boxes.min(axis=0)[:2] <= PERSON[:2]).all()
    assert (boxes.max(axis=0)[2:] >= PERSON[2:]).all()


def test_searched_regions_are_those_within_bounds():
    settings = Settings.of("paper", bounds=(0.05, 0.75))
    boxes = candidates(scene(), np.array(PERSON, float), settings).boxes
    assert boxes.tolist() == [HELD, DOUBTFUL]
    assert iou(boxes, np.array(PERSON)) == pytest.approx(1600 / 30000)


def test_selective_search_proposes_the_walker_in_full_size_pixels_and_always_alike(street_stills):
    picture = Picture(street_stills["walker"][::2, ::2].copy(), (640, 272))
    boxes = selective_search(picture)
    assert pairwise_iou(boxes, np.array([[215.0, 0, 440, 260]])).max() > 0.6
    np.testing.assert_array_equal(boxes, selective_search(picture))
