import math

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, gaussian_filter1d, laplace
from scipy.stats import spearmanr

from actscope.perception.saliency import saliency_maps
from actscope.perception.saliency.corners import cornerness
from actscope.perception.saliency.surround import WINDOWS, against_surround


def window_by_window(bins, count, sigma):
    def shares(counts):
        smooth = gaussian_filter1d(counts.astype(float), sigma, mode="nearest", truncate=2)
        return smooth / max(smooth.sum(), 1e-9)

    result, longer = np.zeros(bins.shape), max(bins.shape)
    for height, width, step in WINDOWS:
        height, width, step = round(height * longer), round(width * longer), math.ceil(step * longer)
        ring = round(0.1 * max(height, width))
        for top in range(0, max(0, bins.shape[0] - height) + step, step):
            for left in range(0, max(0, bins.shape[1] - width) + step, step):
                inner = np.s_[top : top + height, left : left + width]
                outer = bins[
                    max(top - ring, 0) : top + height + ring, max(left - ring, 0) : left + width + ring
                ]
                own, both = (np.bincount(each.ravel(), minlength=count) for each in (bins[inner], outer))
                inside, around = 0.2 * shares(own)[bins[inner]], 0.8 * shares(both - own)[bins[inner]]
                result[inner] = np.maximum(result[inner], inside / (inside + around))
    return result


@pytest.mark.parametrize(("shape", "count", "sigma"), [((47, 73), 60, 5), ((110, 41), 16, 1)])
def test_centre_surround_equals_the_definition(shape, count, sigma):
    smooth = gaussian_filter(np.random.default_rng(0).random(shape), 3)
    bins = cv2.normalize(smooth, None, 0, count - 1, cv2.NORM_MINMAX).astype(np.uint8)
    assert against_surround(bins, count, sigma) == pytest.approx(
        window_by_window(bins, count, sigma), abs=1e-3
    )


def test_cornerness_ranks_patches_as_the_definition_does(street_frames):
    grey = cv2.cvtColor(street_frames[125], cv2.COLOR_RGB2GRAY).astype(np.float32) / 255
    responses, laplacians = [], []
    for scale in 1.4 ** np.arange(6):
        y, x = np.multiply(np.gradient(gaussian_filter(grey, 0.7 * scale)), 0.7 * scale)
        xx, yy, xy = (gaussian_filter(each, scale) for each in (x * x, y * y, x * y))
        responses.append((xx * yy - xy**2 - 0.04 * (xx + yy) ** 2).clip(0))
        laplacians.append(scale**2 * np.abs(laplace(gaussian_filter(grey, scale))))
    expected = np.take_along_axis(np.array(responses), np.argmax(laplacians, axis=0)[None], axis=0)[0]
    patches = [cv2.blur(each, (5, 5))[::5, ::5].ravel() for each in (cornerness(grey), expected)]
    assert spearmanr(*patches).statistic > 0.95


def test_each_map_marks_its_own_cue():
    pixels, flow = np.full((120, 160, 3), 60, np.uint8), np.zeros((2, 120, 160), np.float32)
    pixels[20:50, 20:35], flow[0, 70:100, 110:125] = 230, 6
    corners, light, motion = saliency_maps(pixels, flow)
    assert corners[21, 21] > 100 * corners[85, 118]
    assert light[35, 28] > 0.9 > 0.3 > light[85, 118]
    assert motion[85, 118] > 0.9 > 0.3 > motion[35, 28]


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (17, 3)])
def test_any_size_has_maps(shape):
    maps = saliency_maps(np.zeros((*shape, 3), np.uint8), np.zeros((2, *shape), np.float32))
    assert maps.shape == (3, *shape)
    assert np.isfinite(maps).all()
