import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actscope.core.boxes import iou
from actscope.media.picture import Picture
from actscope.methods.tubes.published import flipped
from actscope.perception.flow import fine_flow, flow_image
from actscope.perception.motion import mirrored, motion_histograms
from actscope.perception.moving import moving_regions, salient
from actscope.perception.tube_network import TubeNetwork, warped
from tests.puppets import RED, draw, figure

SIZE, BOX = (320, 240), np.array([120.0, 60, 200, 180])


def flow_of(seed=None, pixels=(0, 0)):
    flow = np.zeros((120, 160, 2), np.float32)
    flow[30:90, 60:100] = pixels if seed is None else np.random.default_rng(seed).normal(0, 2, (60, 40, 2))
    return flow / np.array(SIZE, np.float32)


def histograms(*flows):
    return motion_histograms(flows, np.tile(BOX, (len(flows), 1, 1)), SIZE)[0]


@given(st.integers(0, 1000))
def test_mirrored_is_what_a_mirror_gives(seed):
    flow = flow_of(seed)
    in_mirror = histograms(flow[:, ::-1] * np.array([-1, 1], np.float32))
    assert mirrored(histograms(flow)) == pytest.approx(in_mirror, abs=1e-4)


def test_a_panning_and_zooming_camera_changes_nothing():
    x, y = np.meshgrid(np.linspace(0, 1, 160), np.linspace(0, 1, 120))
    camera = np.stack([0.02 + 0.01 * x, -0.01 + 0.01 * y], axis=-1).astype(np.float32)
    still = histograms(flow_of(0))
    assert np.abs(histograms(flow_of(0) + camera) - still).sum() < 0.03 * still.sum()


def test_twice_the_frame_rate_gives_the_same():
    assert histograms(flow_of(0) / 2, flow_of(0) / 2) == pytest.approx(histograms(flow_of(0)), abs=1e-4)


@pytest.mark.parametrize(
    ("form", "passed"), [("mean", [1, 0, 0, 1]), ("mask", [1, 0, 1, 0]), ("none", [1] * 4)]
)
def test_the_two_forms_of_the_motion_filter(form, passed):
    boxes = np.array([BOX, [0, 0, 100, 100], [0, 0, 320, 240], [130, 70, 150, 90]])
    assert salient(boxes, flow_of(pixels=(8, 0)), SIZE, form).tolist() == passed
    assert salient(boxes[1:2], flow_of(pixels=(8, 0)), SIZE, form).all()


def test_a_figure_that_moves_against_a_moving_background_is_a_region():
    before, after = draw([(RED, figure(100))]), np.roll(draw([(RED, figure(105))]), 2, axis=0)
    assert iou(moving_regions(fine_flow(before, after), SIZE)[0], figure(100)) > 0.5
    assert not len(moving_regions(fine_flow(before, before), SIZE))


def test_the_flow_image_and_its_flip():
    flow = np.tile(np.array([3 / 160, -4 / 120], np.float32), (120, 160, 1))
    image = flow_image(flow)
    assert image[0, 0].tolist() == [128 + 48, 128 - 64, 128 + 80]
    [crop] = warped(Picture(image, SIZE), BOX[None], "motion")
    assert flipped(crop, "motion")[100, 100].tolist() == [-48, -64, 80]


def test_a_warped_crop_has_16_pixels_of_context_and_zero_outside():
    pixels = np.zeros((240, 320, 3), np.uint8)
    pixels[:195, :195] = 255
    [crop] = warped(Picture.of(pixels), np.array([[0.0, 0, 195, 195]]), "motion")
    assert crop[100, :, 0].tolist() == [0] * 16 + [127] * 195 + [-128] * 16


def test_the_network_has_the_listed_layers():
    shapes = [
        tuple(each.shape) for name, each in TubeNetwork(22).named_parameters() if name.endswith("weight")
    ]
    assert shapes == [
        *[(96, 3, 7, 7), (384, 48, 5, 5), (512, 384, 3, 3), (512, 256, 3, 3), (384, 256, 3, 3)],
        *[(4096, 384 * 36), (4096, 4096), (22, 4096)],
    ]
