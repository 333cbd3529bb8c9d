from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from actscope.core.dataset import UNKNOWN
from actscope.core.settings import Settings
from actscope.learning.context import PeopleFeatures
from actscope.learning.fitting import fit_head
from actscope.learning.heads import ContextHead
from actscope.learning.objective import Objective

WIDTH, REGIONS, CLASSES = 16, 5, ("a", "b", "c")
DIRECTIONS = np.eye(3, WIDTH, dtype=np.float32)


def people(counts, seed, *, in_person=0.0, in_region=0.0):
    """Noise, with each class's direction added to the person, or to one region. Also returns which."""
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(3), counts)
    count, telling = len(labels), random.integers(REGIONS, size=len(labels))
    person, scene = random.normal(size=(2, count, WIDTH)).astype(np.float32)
    context = random.normal(size=(count, REGIONS, WIDTH)).astype(np.float32)
    context[np.arange(count), telling] += in_region * DIRECTIONS[labels]
    regions = np.tile([[at, 0, at + 10, 10.0] for at in range(REGIONS)], (count, 1, 1))
    boxes = np.tile([0, 0, 20, 20.0], (count, 1))
    person += in_person * DIRECTIONS[labels]
    features = PeopleFeatures(boxes, person, scene, context, regions, np.zeros((count, REGIONS), np.float32))
    return features, np.eye(3, dtype=np.int8)[labels], telling


def fitted(features, targets, link="softmax", names=None, groups=None, **options):
    settings, groups = Settings(**options), np.arange(len(targets)) if groups is None else groups
    fit = fit_head(features, targets, groups, link, names, settings)
    return ContextHead(CLASSES, link, fit.weights, settings), fit


def right(head, features, targets):
    return head(features).probabilities.argmax(axis=1) == targets.argmax(axis=1)


def objective(link, count=1):
    features, targets, _ = people(20, 0, in_person=1, in_region=2)
    offsets = np.zeros((3, 60, REGIONS))
    offsets[:, :5], offsets[:, 5:10, 1:] = -np.inf, -np.inf
    primary = np.pad(features.person, ((0, 0), (1, 0)), constant_values=1)
    settings = Settings(secondary_regions=count)
    return Objective(
        link,
        settings,
        targets,
        np.ones((60, 1)),
        primary,
        np.zeros((60, 3)),
        features.context,
        offsets,
        features.regions,
    )


@pytest.mark.parametrize(("link", "count"), [("softmax", 1), ("logistic", 1), ("softmax", 2)])
def test_the_gradient_is_that_of_the_loss(link, count):
    problem = objective(link, count)
    at, direction = np.random.default_rng(0).normal(size=(2, 1 + 2 * WIDTH, 3))
    change = (problem.loss(at + 1e-6 * direction)[0] - problem.loss(at - 1e-6 * direction)[0]) / 2e-6
    assert (problem.loss(at)[1] * direction).sum() == pytest.approx(change, rel=1e-5)


def test_without_context_it_is_scikit_learns_logistic_regression():
    problem = objective("softmax").with_context_fixed()
    expected = LogisticRegression(C=0.5, tol=1e-8).fit(problem.primary[:, 1:], problem.goals.argmax(axis=1))
    np.testing.assert_allclose(problem.minimise(2.0)[1:], expected.coef_.T, atol=0.02)


def test_the_telling_region_is_found_without_being_pointed_out():
    train, (features, targets, telling) = people(80, 0, in_region=5)[:2], people(100, 1, in_region=5)
    head, _ = fitted(*train)
    assert right(head, features, targets).mean() > 0.9
    assert (head(features).evidence[targets == 1][:, 0] == telling).mean() > 0.9
    assert right(fitted(*train, context="none")[0], features, targets).mean() < 0.5
    assert right(fitted(*train, context="random")[0], features, targets).mean() < 0.7


def test_names_are_trusted_only_when_they_help():
    train, test = people(4, 0, in_person=2.5)[:2], people(100, 1, in_person=2.5)[:2]
    (named, helpful), (_, misleading) = (
        fitted(*train, names=3 * each) for each in (DIRECTIONS, np.roll(DIRECTIONS, 1, 0))
    )
    assert helpful.trust >= 1
    assert misleading.trust == 0
    assert right(named, *test).mean() > right(fitted(*train)[0], *test).mean() + 0.05


def test_scores_are_calibrated():
    head, _ = fitted(*people(200, 0, in_person=1.2)[:2])
    features, targets, _ = people(1000, 1, in_person=1.2)
    assert head(features).probabilities.max(axis=1).mean() == pytest.approx(
        right(head, features, targets).mean(), abs=0.04
    )


def test_a_rare_class_is_not_ignored():
    head, _ = fitted(*people([300, 300, 15], 0, in_person=2)[:2])
    assert right(head, *people([0, 0, 200], 1, in_person=2)[:2]).mean() > 0.55


def test_a_rare_attribute_gets_a_threshold_that_finds_it():
    head, _ = fitted(*people([300, 300, 30], 0, in_person=2)[:2], link="logistic")
    features, targets, _ = people([1000, 1000, 100], 1, in_person=2)
    verdicts = head(features)
    assert (
        verdicts.applies[targets[:, 2] == 1, 2].mean()
        > (verdicts.probabilities[targets[:, 2] == 1, 2] > 0.5).mean()
    )
    assert verdicts.applies[targets[:, 2] == 0, 2].mean() < 0.1


def test_unknown_attributes_are_not_taken_for_no():
    features, targets, _ = people(100, 0, in_person=4)
    targets[:80, 0] = UNKNOWN
    head, _ = fitted(features, targets, link="logistic")
    assert head(people([100, 0, 0], 1, in_person=4)[0]).probabilities[:, 0].mean() > 0.7


@pytest.mark.parametrize(("count", "groups"), [(2, None), (1, None), (5, np.zeros(15, int))])
def test_the_fewest_examples_are_enough(count, groups):
    head, fit = fitted(*people(count, 0, in_person=12)[:2], groups=groups)
    assert right(head, *people(20, 1, in_person=12)[:2]).mean() > 0.9
    assert len(fit.checked) == (6 if count == 2 else 0)


def test_people_without_any_region_can_be_trained_on():
    features, targets, _ = people(10, 0, in_person=5)
    bare = replace(features, regions=np.full_like(features.regions, np.nan))
    assert right(fitted(bare, targets)[0], bare, targets).all()
