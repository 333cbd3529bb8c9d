import numpy as np
import torch
import torchvision.ops
from hypothesis import given
from hypothesis import strategies as st

from actscope.core.boxes import nms, pairwise_iou, share_inside


def random_boxes(random, count):
    corners = random.uniform(0, 50, (count, 2))
    return np.hstack([corners, corners + random.uniform(1, 40, (count, 2))])


@given(st.integers(0, 10**6), st.integers(0, 20), st.floats(0.1, 0.9))
def test_iou_and_nms_agree_with_torchvision(seed, count, threshold):
    random = np.random.default_rng(seed)
    boxes, others, scores = random_boxes(random, count), random_boxes(random, 5), random.random(count)
    expected = torchvision.ops.box_iou(torch.tensor(boxes), torch.tensor(others))
    np.testing.assert_allclose(pairwise_iou(boxes, others), expected, atol=1e-9)
    kept = torchvision.ops.nms(torch.tensor(boxes), torch.tensor(scores), threshold)
    assert nms(boxes, scores, threshold).tolist() == kept.tolist()


def test_share_inside_is_not_symmetric():
    boxes = np.array([[0.0, 0, 10, 10], [0, 0, 20, 20]])
    assert share_inside(boxes, boxes).tolist() == [[1, 1], [0.25, 1]]
