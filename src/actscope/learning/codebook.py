"""Visual words, and localized soft assignment to them (Liu et al. 2011). Descriptors become unit vectors."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy import uintp
from numpy.typing import NDArray
from scipy.sparse import csr_array

from actscope.core.boxes import Floats
from actscope.core.kernels import kernel

NEIGHBOURS, SHARPNESS = 10, 10.0
MAX_WORDS = 2**16
_ROUNDS = 12
_PRODUCTS_AT_ONCE = 4_000_000


def learn_words(
    descriptors: Floats,
    count: int,
    seed: int,
    on_round: Callable[[int, int], None] = lambda done, total: None,
) -> Floats:
    """Lloyd's k-means from random samples. With fewer descriptors than `count`, each is a word."""
    samples = _unit(descriptors)
    words = samples[np.random.default_rng(seed).permutation(len(samples))[:count]]
    for done in range(_ROUNDS if len(samples) > count else 0):
        nearest = Coder(words, neighbours=1)(samples)[0][:, 0]
        members = csr_array(
            (np.ones(len(samples), np.float32), (nearest, np.arange(len(samples)))), (count, len(samples))
        )
        sizes = members.sum(axis=1)[:, None]
        words = np.where(sizes > 0, members @ samples / sizes.clip(1), words)
        on_round(done + 1, _ROUNDS)
    return words


class Coder:
    def __init__(self, words: Floats, neighbours: int = NEIGHBOURS, sharpness: float = SHARPNESS) -> None:
        self._words, self._sharpness = words.astype(np.float32, copy=False), sharpness
        self._halves = (self._words**2).sum(axis=1) / 2
        self.neighbours = min(neighbours, len(words))

    def __call__(self, descriptors: Floats) -> tuple[NDArray[np.uint16], Floats]:
        """Each one's nearest words, nearest first, and its share in each. Both are (N, neighbours)."""
        words = np.zeros((len(descriptors), self.neighbours), np.uint16)
        nearness = np.full(words.shape, -np.inf, np.float32)
        step = max(1, _PRODUCTS_AT_ONCE // max(1, len(self._words)))
        for start in range(0, len(descriptors) if self.neighbours else 0, step):
            some = slice(start, start + step)
            _keep_nearest(_unit(descriptors[some]) @ self._words.T, self._halves, words[some], nearness[some])
        shares = np.exp(2 * self._sharpness * (nearness - nearness[:, :1]))
        return words, shares / shares.sum(axis=1, keepdims=True)


def _unit(vectors: Floats) -> Floats:
    vectors = vectors.astype(np.float32, copy=False)
    return vectors / np.sqrt(np.einsum("nd,nd->n", vectors, vectors))[:, None].clip(1e-20)


@kernel
def _keep_nearest(products: Floats, halves: Floats, words: NDArray[np.uint16], nearness: Floats) -> None:
    """Nearness is minus half the squared distance, but for a constant."""
    last = words.shape[1] - 1
    for row in range(len(products)):
        floor = nearness[row, last]
        for word in range(len(halves)):
            value = products[row, word] - halves[word]
            if value > floor:
                at = last
                while at and nearness[row, uintp(at - 1)] < value:
                    nearness[row, at], words[row, at] = nearness[row, at - 1], words[row, at - 1]
                    at -= 1
                nearness[row, at], words[row, at] = value, word
                floor = nearness[row, last]
