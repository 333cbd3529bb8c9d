"""Dividing examples so that groups stay whole and classes are spread evenly."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Indices
from actscope.core.dataset import YES, Targets

FEW = 1000  # examples: up to here there is time for more folds and a more thorough search
_MIN_LEFT = 0.4  # of a class, for training


def hold_out(positives: NDArray[np.bool_], groups: Indices, share: float, seed: int) -> NDArray[np.bool_]:
    """Which of the (N, C) examples to hold out: about `share` of each class that can spare a whole one."""
    counts, group = _counts_by_group(positives, groups)
    totals = counts.sum(axis=0)
    wanted, taken = np.floor(share * totals + 1e-9), np.zeros_like(totals)
    held = np.zeros(len(counts), bool)
    for each in np.random.default_rng(seed).permutation(len(counts)):
        has_room = (taken < wanted) & (totals - taken - counts[each] >= np.maximum(2, _MIN_LEFT * totals))
        if has_room[counts[each] > 0].all():
            held[each] = True
            taken += counts[each]
    return held[group]


def assign_folds(positives: NDArray[np.bool_], groups: Indices, folds: int, seed: int) -> Indices:
    """Each example's fold. Groups with the rarest classes choose first."""
    counts, group = _counts_by_group(positives, groups)
    shares = counts / counts.sum(axis=0).clip(1)
    order = np.random.default_rng(seed).permutation(len(counts))
    filled, fold = np.zeros((folds, counts.shape[1])), np.zeros(len(counts), np.intp)
    for each in order[np.argsort(-shares[order].max(axis=1), kind="stable")]:
        fold[each] = np.lexsort((filled.sum(axis=1), (filled @ shares[each]).round(9)))[0]
        filled[fold[each]] += shares[each]
    return fold[group]


def cross_folds(
    targets: Targets, groups: Indices, *, exclusive: bool, seed: int
) -> list[tuple[Indices, Indices]]:
    """Rows to train on and rows to check. An `exclusive` class is not checked where the rest lack it."""
    positives = targets == YES
    fold = assign_folds(positives, groups, 5 if len(targets) <= FEW else 3, seed)
    pairs = []
    for number in np.unique(fold):
        rest, held = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        if exclusive:
            held = held[(positives[held] & positives[rest].any(axis=0)).any(axis=1)]
        if len(rest) and len(held):
            pairs.append((rest, held))
    return pairs


def _counts_by_group(positives: NDArray[np.bool_], groups: Indices) -> tuple[Indices, Indices]:
    """Examples with no class count as one more."""
    distinct, group = np.unique(groups, return_inverse=True)
    counts = np.zeros((len(distinct), positives.shape[1] + 1), np.intp)
    np.add.at(counts, group, np.column_stack([positives, ~positives.any(axis=1)]))
    return counts, group
