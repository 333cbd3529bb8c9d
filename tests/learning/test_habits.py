from collections import Counter

import numpy as np
import pytest
from scipy.special import expit

from actscope.learning.habits import fit_corrections, fit_prominence
from actscope.learning.reservoir import Reservoir


def test_a_habit_of_drawing_is_learned_despite_some_wrong_boxes():
    random = np.random.default_rng(0)
    cues = random.normal(size=(500, 2))
    corrections = np.array([0, -0.1, 0, 0.2]) + 0.05 * cues[:, :1]
    corrections[:40] += 1
    assert fit_corrections(cues, corrections) == pytest.approx(
        np.array([[0.05] * 4, [0] * 4, [0, -0.1, 0, 0.2]]), abs=0.01
    )


@pytest.mark.parametrize(("shift", "low", "high"), [(0, 0.9, 1), (-3, 0, 0.2)])
def test_bystanders_rank_lower_only_if_they_differ_from_the_labelled(shift, low, high):
    labelled, bystanders = np.random.default_rng(0).normal(size=(2, 400, 3))
    *weights, bias, in_full = fit_prominence(labelled, bystanders + shift)
    assert low < np.minimum(1, expit((bystanders + shift) @ weights + bias) / in_full).mean() <= high


def test_a_reservoir_keeps_a_rare_kind_whole_and_samples_all_of_a_common_one():
    reservoir = Reservoir(200, seed=0)
    for at in range(10_000):
        reservoir.offer(at, at % 500 == 499)
    kept = reservoir.items()
    assert kept == sorted(kept)
    assert Counter(at % 500 == 499 for at in kept) == {True: 20, False: 180}
    assert 4000 < np.mean(kept) < 6000
