import numpy as np
import pytest
from sklearn.svm import LinearSVC

from actscope.learning.wsvm import Solver
from benchmarks.algorithm_1 import algorithm_1, objective

GROUPS = 8
SHAPES = {"wide": (60, 20), "tall": (200, 5)}


def problem(shape, seed=0):
    """Only the first two groups tell the three classes apart."""
    (count, width), random = SHAPES[shape], np.random.default_rng(seed)
    labels, features = np.arange(count) % 3, random.normal(1, 0.3, (count, GROUPS * width))
    features[:, : 2 * width] += random.normal(0, 0.25, (3, 2 * width))[labels]
    return features, np.where(np.arange(3)[:, None] == labels, 1, -1), width


def solved(features, signs, p, penalty=1.0, **options):
    solver = Solver(np.split(features, GROUPS, axis=1))
    solution = solver.solve(signs, p, penalty, **options)
    return solution, *solver.weights(solution)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("p", [2, 1.5, 1, 0.5])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_the_objective_is_that_of_algorithm_1(shape, p, kind):
    features, signs, width = problem(shape)
    solution, weights, biases = solved(features.astype(kind), signs, p)
    for row in range(3):
        ours = objective(features, signs[row], weights[row], biases[row], width, p)
        theirs = objective(features, signs[row], *algorithm_1(features, signs[row], width, p), width, p)
        assert ours == pytest.approx(solution.objectives[row], rel=1e-4)
        assert ours <= theirs * (1 + 1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_at_p_2_it_is_liblinear(shape):
    features, signs, _ = problem(shape)
    features -= features.mean(axis=0)
    _, weights, biases = solved(features, signs[:1], 2, penalty=2.0)
    peer = LinearSVC(C=0.25, dual=False, intercept_scaling=1000, tol=1e-10).fit(features, signs[0])
    assert weights == pytest.approx(peer.coef_, abs=1e-4)
    assert biases == pytest.approx(peer.intercept_, abs=1e-4)


@pytest.mark.parametrize("p", [1.5, 1, 0.5])
def test_no_round_raises_the_objective(p):
    features, signs, _ = problem("wide")
    objectives = [solved(features, signs, p, max_rounds=rounds)[0].objectives for rounds in range(1, 8)]
    assert (np.diff(objectives, axis=0) <= 1e-9).all()
    assert (objectives[-1] < objectives[0]).all()


def test_a_lower_p_gives_idle_groups_less_weight():
    features, signs, _ = problem("wide")
    norms = [solved(features, signs, p)[0].norms for p in (2, 1.5, 1)]
    idle_shares = [each[:, 2:].sum() / each.sum() for each in norms]
    assert idle_shares[0] > idle_shares[1] > 2 * idle_shares[2]


@pytest.mark.parametrize("shape", SHAPES)
def test_samples_without_a_sign_take_no_part_but_are_scored(shape):
    features, signs, _ = problem(shape)
    held = np.arange(len(features)) < 15
    solution, weights, biases = solved(features, signs * ~held, 1.5)
    _, without, _ = solved(features[~held], signs[:, ~held], 1.5)
    assert weights == pytest.approx(without, abs=1e-4)
    assert solution.outputs == pytest.approx((features @ weights.T + biases).T, abs=1e-6)


def test_empty_groups_and_one_sided_classes_are_solved():
    features, signs, width = problem("wide")
    features[:, -width:], signs[0] = 0, -1
    solution, weights, biases = solved(features, signs, 0.5)
    assert not weights[:, -width:].any()
    assert (solution.objectives[0], biases[0]) == pytest.approx((0, -1), abs=1e-4)
