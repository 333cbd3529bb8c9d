import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actscope.core.boxes import iou
from actscope.core.settings import Settings
from actscope.learning.context import PeopleFeatures, eligible_regions
from actscope.learning.heads import ContextHead, Weights


def random_boxes(random, *shape):
    corners = random.uniform(0, 40, (*shape, 2))
    return np.concatenate([corners, corners + random.uniform(20, 60, (*shape, 2))], axis=-1)


def random_case(seed):
    random = np.random.default_rng(seed)
    regions = random_boxes(random, 4, 6)
    regions[0], regions[1, 3:] = np.nan, np.nan
    vectors = random.normal(size=(4, 5)), random.normal(size=(4, 5)), random.normal(size=(4, 6, 5))
    features = PeopleFeatures(random_boxes(random, 4), *vectors, regions, -random.random((4, 6)))
    return features, Weights(
        *random.normal(size=(3, 3, 5)), random.normal(size=3), np.array([2.0]), np.zeros(3)
    )


@given(st.integers(0, 10_000), st.sampled_from([(0, 1), (0.2, 0.75), (0, 0.3)]), st.integers(1, 3))
def test_the_head_is_the_papers_formula(seed, bounds, count):
    (features, weights), (low, high) = random_case(seed), bounds
    settings = Settings(bounds=bounds, secondary_regions=count)
    verdicts = ContextHead(("a", "b", "c"), "logistic", weights, settings)(features)
    for person, regions in enumerate(features.regions):
        for action in range(3):
            logit = weights.person[action] @ features.person[person] + weights.bias[action]
            logit += weights.scene[action] @ features.scene[person]
            terms = features.context[person] @ weights.context[action] + 2 * features.priors[person]
            chosen = []
            for _ in range(count):
                anchors = [features.boxes[person], *regions[chosen]]
                left = [
                    at
                    for at in range(6)
                    if at not in chosen and all(low <= iou(regions[at], box) <= high for box in anchors)
                ]
                chosen += [max(left, key=terms.__getitem__)] if left else []
            logit += terms[chosen].sum()
            assert verdicts.probabilities[person, action] == pytest.approx(1 / (1 + np.exp(-logit)))
            np.testing.assert_array_equal(
                verdicts.evidence[person, action], regions[chosen[0]] if chosen else np.nan
            )


def test_the_baselines_leave_one_region_or_none():
    features, _ = random_case(0)
    random = eligible_regions(features.boxes, features.regions, Settings(context="random"))
    assert random.sum(axis=1).tolist() == [0, 1, 1, 1]
    alone = eligible_regions(features.boxes[3:], features.regions[3:], Settings(context="random"))
    np.testing.assert_array_equal(alone[0], random[3])
    assert not eligible_regions(features.boxes, features.regions, Settings(context="none")).any()


@pytest.mark.parametrize(("cutoff", "applying"), [(-np.inf, 4), (100.0, 0)])
def test_a_softmax_sums_to_one_whether_or_not_a_class_applies(cutoff, applying):
    features, weights = random_case(0)
    weights.cutoffs[:] = cutoff
    verdicts = ContextHead(("a", "b", "c"), "softmax", weights, Settings())(features)
    np.testing.assert_allclose(verdicts.probabilities.sum(axis=1), 1)
    assert verdicts.applies.sum() == applying
