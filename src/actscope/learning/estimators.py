"""The pieces of saliency pooling as scikit-learn estimators."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from actscope.core.boxes import Floats
from actscope.learning.codebook import MAX_WORDS, NEIGHBOURS, SHARPNESS, Coder, learn_words
from actscope.learning.pooling import max_pool, rank_cells, unit_rows
from actscope.learning.wsvm import Solver

_FLOATS = (np.float64, np.float32)
_POSITIVE, _COUNT = Interval(Real, 0, None, closed="neither"), Interval(Integral, 1, None, closed="left")


class WeightedSVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Minimises the squared hinge loss plus `penalty` times the sum of |w_g|**p, for one class against all.

    `groups` is the width of each run of columns: one number, a list, or None for a group a column.
    After `fit`, `group_norms_` has each class's |w_g| and `objective_` its minimum.
    """

    _parameter_constraints: ClassVar = {
        "groups": [_COUNT, "array-like", None],
        "p": [Interval(Real, 0, 2, closed="right")],
        "penalty": [_POSITIVE],
        "tol": [_POSITIVE],
        "max_iter": [_COUNT],
    }

    def __init__(
        self,
        groups: int | Sequence[int] | None = None,
        *,
        p: float = 1.5,
        penalty: float = 1.0,
        tol: float = 1e-5,
        max_iter: int = 200,
    ) -> None:
        self.groups, self.p, self.penalty, self.tol, self.max_iter = groups, p, penalty, tol, max_iter

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._validate_params()
        features, labels = validate_data(self, X, y, dtype=_FLOATS)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("WeightedSVC needs samples of two classes or more, and got one class.")
        signs = np.where(np.arange(len(self.classes_))[:, None] == numbers, 1, -1)
        solver = Solver(np.split(features, self._ends(features.shape[1])[:-1], axis=1))
        solution = solver.solve(
            signs[1:] if len(signs) == 2 else signs,
            self.p,
            self.penalty,
            tolerance=self.tol,
            max_rounds=self.max_iter,
        )
        self.coef_, self.intercept_ = solver.weights(solution)
        self.group_norms_, self.objective_ = solution.norms, solution.objectives
        self.n_iter_ = int(solution.rounds.max())
        if self.n_iter_ == self.max_iter and self.p != 2:
            warnings.warn("WeightedSVC stopped at max_iter.", ConvergenceWarning, stacklevel=2)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        scores = validate_data(self, X, dtype=_FLOATS, reset=False) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]

    def _ends(self, columns: int) -> NDArray[np.intp]:
        widths = np.asarray(1 if self.groups is None else self.groups)
        widths = widths if widths.ndim else np.full(columns // widths, widths)
        if widths.dtype.kind not in "iu" or (widths < 1).any() or widths.sum() != columns:
            raise ValueError(f"groups={self.groups!r} does not divide the {columns} feature(s) into runs.")
        return np.cumsum(widths)


class SoftAssignmentCoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns `words_` by k-means, and codes each descriptor over its nearest ones, as a sparse row."""

    _parameter_constraints: ClassVar = {
        "n_words": [Interval(Integral, 1, MAX_WORDS, closed="both")],
        "n_neighbors": [_COUNT],
        "beta": [_POSITIVE],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_words: int = 4000,
        *,
        n_neighbors: int = NEIGHBOURS,
        beta: float = SHARPNESS,
        random_state: Any = None,
    ) -> None:
        self.n_words, self.n_neighbors, self.beta = n_words, n_neighbors, beta
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        self._validate_params()
        seed = check_random_state(self.random_state).randint(2**31)
        self.words_ = learn_words(validate_data(self, X, dtype=_FLOATS), self.n_words, seed)
        return self

    def transform(self, X: ArrayLike) -> csr_array:
        check_is_fitted(self)
        descriptors = validate_data(self, X, dtype=_FLOATS, reset=False)
        words, shares = Coder(self.words_, self.n_neighbors, self.beta)(descriptors)
        starts = np.arange(len(words) + 1) * words.shape[1]
        return csr_array((shares.ravel(), words.ravel(), starts), (len(words), len(self.words_)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class RankPooler(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns each video, a pair of (M, words) codes and (M,) or (M, cues) saliencies, into one row.

    A row has 2**levels - 1 cells for each cue, each a unit vector as wide as the codes.
    """

    _parameter_constraints: ClassVar = {"levels": [Interval(Integral, 1, 8, closed="both")]}

    def __init__(self, levels: int = 3) -> None:
        self.levels = levels

    def fit(self, X: object, y: object = None) -> Self:
        self._validate_params()
        return self

    def transform(self, X: Sequence[tuple[Any, ArrayLike]]) -> Floats:
        return np.stack([self._pooled(codes, saliency) for codes, saliency in X])

    def _pooled(self, given: Any, saliency: ArrayLike) -> Floats:
        codes = check_array(given, accept_sparse=True, ensure_min_samples=0)
        cues = np.atleast_2d(check_array(saliency, ensure_2d=False, ensure_min_samples=0).T)
        if cues.shape[1] != codes.shape[0] or codes.shape[1] > MAX_WORDS:
            wanted = f"a saliency for each code and at most {MAX_WORDS} words"
            raise ValueError(f"Expected {wanted}; got {codes.shape} codes and {cues.shape[1]} saliencies.")
        entries, shape = csr_array(codes).tocoo(), (2**self.levels - 1, codes.shape[1])
        if (entries.data < 0).any():
            raise ValueError("Codes cannot be negative.")
        words, shares = entries.col[:, None], entries.data[:, None]
        peaks = [max_pool(words, shares, rank_cells(cue, self.levels)[:, entries.row], shape) for cue in cues]
        return unit_rows(np.concatenate(peaks)).ravel()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.two_d_array = False, False
        return tags
