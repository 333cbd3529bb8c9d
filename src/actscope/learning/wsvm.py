"""The weighted SVM of Ballas et al. 2013: squared hinge loss, plus λ times the sum of each group's |w|^p.

Each round bounds the penalty by a quadratic, which leaves an ordinary SVM on rescaled groups, and solves
that by Newton's method from the round before. With more features than samples this needs only each group's
Gram matrix, which all classes and all folds share.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, get_blas_funcs, get_lapack_funcs
from scipy.sparse.linalg import LinearOperator, cg

from actscope.core.boxes import Floats, Indices

_GRAM_BYTES, _KERNEL_BYTES = 4e9, 4e8
_SMALLEST_SQUARE = 1e-12  # of a group's norm, so that a group at zero can come back
_NEWTON_STEPS, _HALVINGS = 60, 30


@dataclass(frozen=True, eq=False)
class Solution:
    """A row for each class. `Solver.weights` turns `coefficients` into weights."""

    coefficients: Floats
    costs: Floats  # (C, G): the last bound's factor on each group's squared norm
    outputs: Floats  # (C, N), also for the samples that took no part
    intercepts: Floats  # (C,), for centred features
    norms: Floats  # (C, G)
    objectives: Floats  # (C,)
    rounds: Indices  # (C,)


class Solver:
    """`groups` are (N, D_g) blocks of columns. Work is in single precision unless they are double."""

    def __init__(self, groups: Sequence[Floats]) -> None:
        self._groups, self._type = groups, np.result_type(groups[0].dtype, np.float32)
        self._means = [group.mean(axis=0, dtype=self._type) for group in groups]
        count, widths = len(groups[0]), [group.shape[1] for group in groups]
        gram_bytes = len(groups) * count**2 / 2 * self._type.itemsize
        wide = count <= 2 * sum(widths) and gram_bytes <= _GRAM_BYTES
        self._space: _Space = (_Samples if wide else _Features)(self._centred(), count, widths, self._type)

    @cached_property
    def spreads(self) -> Floats:
        """Each group's root-mean-square distance from its mean."""
        return np.array([np.linalg.norm(group) / np.sqrt(len(group)) for group in self._centred()], float)

    def solve(
        self,
        signs: NDArray[np.integer],
        p: float,
        penalty: float,
        *,
        scales: Floats | None = None,
        offsets: Floats | None = None,
        tolerance: float = 1e-5,
        max_rounds: int = 200,
    ) -> Solution:
        """`signs` is (C, N): 1 for a class's samples, -1 for those against it, and 0 for the rest.

        The groups count as if multiplied by `scales`, and `offsets` are added to the outputs.
        """
        classes, space = len(signs), self._space
        scales = np.ones(len(self._groups)) if scales is None else scales
        offsets = np.zeros(signs.shape) if offsets is None else offsets
        costs, norms = np.tile(scales**-2, (classes, 1)), np.zeros((classes, len(scales)))
        coefficients, outputs = np.zeros((classes, space.size)), np.zeros(signs.shape)
        intercepts, objectives = np.zeros(classes), np.full(classes, np.inf)
        rounds, waiting = np.zeros(classes, np.intp), np.arange(classes)
        while len(waiting):
            for row, problem in zip(waiting, space.problems(costs[waiting]), strict=True):
                coefficients[row], intercepts[row], outputs[row] = _newton(
                    problem,
                    signs[row],
                    signs[row] - offsets[row],
                    penalty,
                    coefficients[row],
                    intercepts[row],
                )
            norms[waiting] = space.norms(coefficients[waiting], costs[waiting])
            before, rounds[waiting] = objectives, rounds[waiting] + 1
            objectives = _loss(signs, signs - offsets, outputs) + penalty * ((norms / scales) ** p).sum(
                axis=1
            )
            going = (before - objectives > tolerance * objectives) & (rounds < max_rounds) & (p != 2)
            waiting = np.flatnonzero(going)
            squares = (norms[waiting] / scales) ** 2 + _SMALLEST_SQUARE
            costs[waiting] = p / 2 * squares ** (p / 2 - 1) / scales**2
        return Solution(coefficients, costs, outputs + offsets, intercepts, norms, objectives, rounds)

    def weights(self, solution: Solution) -> tuple[Floats, Floats]:
        """(C, D) weights and (C,) biases, for features as they were given."""
        weights = solution.coefficients
        if isinstance(self._space, _Samples):
            by_group = zip(self._centred(), solution.costs.T, strict=True)
            weights = np.hstack([(weights / cost[:, None]).astype(self._type) @ x for x, cost in by_group])
        return weights, solution.intercepts - weights @ np.concatenate(self._means)

    def _centred(self) -> Iterator[Floats]:
        """The bias is free, so this changes no answer, and it saves precision."""
        return (group - mean for group, mean in zip(self._groups, self._means, strict=True))


class _Problem(Protocol):
    """One class's ordinary SVM."""

    def outputs(self, coefficients: Floats) -> Floats: ...

    def bound(self, coefficients: Floats, outputs: Floats) -> float: ...

    def regress(self, rows: Indices, goals: Floats, penalty: float, start: Floats) -> tuple[Floats, float]:
        """Penalised least squares on those samples."""


class _Space(Protocol):
    size: int

    def problems(self, costs: Floats) -> Iterator[_Problem]: ...

    def norms(self, coefficients: Floats, costs: Floats) -> Floats: ...


def _loss(signs: NDArray[np.integer], goals: Floats, outputs: Floats) -> Floats:
    return ((signs * (goals - outputs)).clip(0) ** 2).sum(axis=-1)


def _newton(
    problem: _Problem,
    signs: NDArray[np.integer],
    goals: Floats,
    penalty: float,
    coefficients: Floats,
    bias: float,
) -> tuple[Floats, float, Floats]:
    """Regress on the samples inside the margin until they stay the same (Keerthi and DeCoste 2005)."""

    def objective(coefficients: Floats, bias: float, outputs: Floats) -> float:
        return float(_loss(signs, goals, outputs + bias)) + penalty * problem.bound(coefficients, outputs)

    def inside(bias: float, outputs: Floats) -> Indices:
        return np.flatnonzero(signs * (goals - outputs - bias) > 0)

    outputs = problem.outputs(coefficients)
    for _ in range(_NEWTON_STEPS):
        rows, current = inside(bias, outputs), objective(coefficients, bias, outputs)
        goal, goal_bias = (
            problem.regress(rows, goals[rows], penalty, coefficients)
            if len(rows)
            else (0 * coefficients, bias)
        )
        goal_outputs = problem.outputs(goal)
        if np.array_equal(rows, inside(goal_bias, goal_outputs)):
            return goal, goal_bias, goal_outputs + goal_bias
        for share in 0.5 ** np.arange(_HALVINGS):
            tried = (
                coefficients + share * (goal - coefficients),
                bias + share * (goal_bias - bias),
                outputs + share * (goal_outputs - outputs),
            )
            if objective(*tried) < current:
                coefficients, bias, outputs = tried
                break
        else:
            break
    return coefficients, bias, outputs + bias


class _Samples:
    """A coefficient for each sample. Symmetric matrices are kept as LAPACK packs their upper halves."""

    def __init__(self, groups: Iterator[Floats], count: int, widths: list[int], kind: np.dtype) -> None:
        self.size = count
        self._grams = np.empty((len(widths), count * (count + 1) // 2), kind)
        pack = get_lapack_funcs("trttp", dtype=kind)
        for gram, group in zip(self._grams, groups, strict=True):
            gram[:] = pack((group @ group.T).T)[0]
        self._at_once = max(1, int(_KERNEL_BYTES // self._grams[0].nbytes))

    def problems(self, costs: Floats) -> Iterator[_Problem]:
        for start in range(0, len(costs), self._at_once):
            kernels = (1 / costs[start : start + self._at_once]).astype(self._grams.dtype) @ self._grams
            yield from (_Kernel(packed, self.size) for packed in kernels)

    def norms(self, coefficients: Floats, costs: Floats) -> Floats:
        add_outer = get_blas_funcs("spr", dtype=self._grams.dtype)
        diagonal, squares = np.cumsum(np.arange(1, self.size + 1)) - 1, []
        for start in range(0, len(costs), self._at_once):
            some = coefficients[start : start + self._at_once]
            outers = np.zeros((len(some), self._grams.shape[1]), self._grams.dtype)
            for outer, each in zip(outers, some, strict=True):
                add_outer(self.size, 2.0, each, outer, overwrite_ap=True)
            outers[:, diagonal] /= 2
            squares.append(outers @ self._grams.T)
        return np.sqrt(np.concatenate(squares).clip(0)) / costs


class _Kernel:
    def __init__(self, packed: Floats, count: int) -> None:
        self._upper = get_lapack_funcs("tpttr", dtype=packed.dtype)(count, packed)[0]
        self._times = get_blas_funcs("symv", dtype=packed.dtype)

    def outputs(self, coefficients: Floats) -> Floats:
        return self._times(1.0, self._upper, coefficients).astype(float)

    def bound(self, coefficients: Floats, outputs: Floats) -> float:
        return float(coefficients @ outputs)

    def regress(self, rows: Indices, goals: Floats, penalty: float, start: Floats) -> tuple[Floats, float]:
        system = self._upper.T.take(rows, axis=0).take(rows, axis=1).T.astype(float)
        # Rounding in the kernel must not outweigh the ridge.
        floor = 8 * np.finfo(self._upper.dtype).eps * system.trace() / np.sqrt(len(rows))
        system[np.diag_indices(len(rows))] += max(penalty, floor)
        factor = cho_factor(system, overwrite_a=True, check_finite=False)
        fitted, ones = cho_solve(factor, np.column_stack([goals, np.ones(len(rows))]), check_finite=False).T
        bias, coefficients = fitted.sum() / ones.sum(), np.zeros(len(start))
        coefficients[rows] = fitted - bias * ones
        return coefficients, float(bias)


class _Features:
    """The weights themselves, for data whose Gram matrices would be the larger."""

    def __init__(self, groups: Iterator[Floats], count: int, widths: list[int], kind: np.dtype) -> None:
        self._widths, self._starts, self.size = widths, np.cumsum([0, *widths[:-1]]), sum(widths)
        self._features = np.empty((count, self.size), kind)
        for start, group in zip(self._starts, groups, strict=True):
            self._features[:, start : start + group.shape[1]] = group

    def problems(self, costs: Floats) -> Iterator[_Problem]:
        return (_Ridge(self._features, np.repeat(each, self._widths)) for each in costs)

    def norms(self, coefficients: Floats, costs: Floats) -> Floats:
        return np.sqrt(np.add.reduceat(coefficients**2, self._starts, axis=1))


@dataclass(frozen=True, eq=False)
class _Ridge:
    features: Floats
    costs: Floats

    def outputs(self, coefficients: Floats) -> Floats:
        return (self.features @ coefficients.astype(self.features.dtype)).astype(float)

    def bound(self, coefficients: Floats, outputs: Floats) -> float:
        return float(self.costs @ coefficients**2)

    def regress(self, rows: Indices, goals: Floats, penalty: float, start: Floats) -> tuple[Floats, float]:
        features = self.features if len(rows) == len(self.features) else self.features[rows]
        scale = self.costs**-0.5  # so that the ridge is the same in every direction

        def back(values: Floats) -> Floats:
            return scale * ((values - values.mean()).astype(features.dtype) @ features)

        def forth(scaled: Floats) -> Floats:
            return features @ (scale * scaled).astype(features.dtype)

        system = LinearOperator((len(start),) * 2, lambda z: back(forth(z)) + penalty * z, dtype=float)
        tolerance = np.finfo(features.dtype).eps ** 0.7
        scaled = cg(system, back(goals), start / scale, rtol=tolerance, maxiter=1000)[0]
        return scale * scaled, float((goals - forth(scaled)).mean())
