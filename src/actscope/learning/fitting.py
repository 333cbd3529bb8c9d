"""Trains a context head on frozen features, with its settings chosen by cross-validation."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from actscope.core.boxes import Floats, Indices
from actscope.core.dataset import YES, Targets
from actscope.core.settings import Settings
from actscope.learning.calibration import calibrate, cutoffs
from actscope.learning.context import PeopleFeatures, eligible_regions
from actscope.learning.heads import Link, Weights
from actscope.learning.losses import goals_and_weights
from actscope.learning.objective import Objective
from actscope.learning.splitting import assign_folds

PENALTIES = tuple(4.0**power for power in range(-7, 3))
TRUSTS = (0.0, 0.5, 1.0, 1.5, 2.0)
_FIRST_PENALTY, _FIRST_TRUST = 4.0**-2, 1.0
_FEW = 1000  # people: up to here there is time for a more thorough search

# Chosen on V-COCO. The names' weights are those at a trust of 1.
_NAMED_PRIMARY, _NAMED_CONTEXT, _PRIOR = 0.6, 0.15, 2.4
_CONTEXT_SCALE = 0.35  # a maximum over regions overfits sooner than a linear term does
_PRIMARY_COMPONENTS, _CONTEXT_COMPONENTS = 384, 64
_SAMPLE = 6000  # vectors, to find the components
_CHUNK = 512  # people


@dataclass(frozen=True)
class Fit:
    weights: Weights
    penalty: float
    trust: float
    checked: Indices  # the examples that cross-validation could hold out
    checked_logits: Floats  # theirs, calibrated


def fit_head(
    features: PeopleFeatures,
    targets: Targets,
    groups: Indices,
    link: Link,
    names: Floats | None,
    settings: Settings,
) -> Fit:
    """`names` are the classes' (C, D) directions in the features' space, if the backbone reads text."""
    space = _Space(features, names, settings)
    at_trust = space.objectives(link, targets)
    folds = _folds(targets, groups, link, settings.seed)
    checked = np.concatenate([np.empty(0, np.intp), *(held for _, held in folds)])
    goals, weights = (each[checked] for each in goals_and_weights(link, targets, balanced=True))
    latest: list[Floats | None] = [None] * len(folds)

    # Folds run side by side with one thread each, so the result is the same on any number of cores.
    with threadpool_limits(1), ThreadPoolExecutor() as pool:

        def held_out_logits(objective: Objective, penalty: float) -> Floats:
            def run(place: int) -> Floats:
                rest, held = folds[place]
                latest[place] = learned = objective.rows(rest).minimise(penalty, latest[place])
                return objective.rows(held).logits(learned)

            return np.concatenate(list(pool.map(run, range(len(folds)))))

        quick_at_trust = cache(lambda trust: at_trust(trust).with_context_fixed())

        def loss(objective: Objective, penalty: float) -> float:
            return calibrate(link, held_out_logits(objective, penalty), goals, weights).loss

        trusts = TRUSTS[:1] if names is None else TRUSTS
        penalty, trust = _FIRST_PENALTY, 0.0 if names is None else _FIRST_TRUST
        if folds:
            penalty, trust = _descend(lambda p, t: loss(quick_at_trust(t), p), penalty, trust, trusts)
        objective = at_trust(trust)
        if folds and len(targets) <= _FEW:  # the quick search is blind to what only the regions can teach
            penalty, _ = _descend(lambda p, _: loss(objective, p), penalty, trust, (trust,))
        final = pool.submit(lambda: objective.minimise(penalty, quick_at_trust(trust).minimise(penalty)))
        logits = held_out_logits(objective, penalty) if folds else np.empty((0, targets.shape[1]))
        found = space.weights(final.result(), trust)

    if not folds:
        never = np.full(targets.shape[1], 0.0 if link == "logistic" else -np.inf)
        return Fit(replace(found, cutoffs=never), penalty, trust, checked, logits)
    scale, shifts, _ = calibrate(link, logits, goals, weights)
    logits = scale * logits + shifts
    calibrated = Weights(
        person=scale * found.person,
        scene=scale * found.scene,
        context=scale * found.context,
        bias=scale * found.bias + shifts,
        prior=scale * found.prior,
        cutoffs=cutoffs(link, logits, goals, weights),
    )
    return Fit(calibrated, penalty, trust, checked, logits)


def _folds(targets: Targets, groups: Indices, link: Link, seed: int) -> list[tuple[Indices, Indices]]:
    """Rows to train on and rows to check. A row is not checked if the rest lack its action."""
    positives = targets == YES
    fold = assign_folds(positives, groups, 5 if len(targets) <= _FEW else 3, seed)
    pairs = []
    for number in np.unique(fold):
        rest, held = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        if link != "logistic":
            held = held[(positives[held] & positives[rest].any(axis=0)).any(axis=1)]
        if len(rest) and len(held):
            pairs.append((rest, held))
    return pairs


def _descend(
    loss_at: Callable[[float, float], float], penalty: float, trust: float, trusts: tuple[float, ...]
) -> tuple[float, float]:
    """Downhill from `penalty` and `trust`, on the grid of them."""
    row, column = PENALTIES.index(penalty), trusts.index(trust)
    loss = cache(lambda row, column: loss_at(PENALTIES[row], trusts[column]))
    moved = True
    while moved:
        moved = False
        for down, across in ((-1, 0), (0, -1), (1, 0), (0, 1)):
            while (
                0 <= row + down < len(PENALTIES)
                and 0 <= column + across < len(trusts)
                and loss(row, column) > loss(row + down, column + across)
            ):
                row, column, moved = row + down, column + across, True
    return PENALTIES[row], trusts[column]


class _Space:
    """Between the features and the few centred, scaled components that training works in."""

    def __init__(self, features: PeopleFeatures, names: Floats | None, settings: Settings) -> None:
        self._features, self._names, self._settings = features, names, settings
        self._eligible = eligible_regions(features.boxes, features.regions, settings)
        self._parts = 2 if settings.scene else 1
        self._primary = np.hstack([features.person, features.scene][: self._parts], dtype=np.float32)
        random = np.random.default_rng(settings.seed)
        sample = self._primary[random.permutation(len(self._primary))[:_SAMPLE]]
        self._mean, self._primary_axes = _components(sample, _PRIMARY_COMPONENTS)

        people, regions = random.permutation(np.argwhere(self._eligible))[:_SAMPLE].T
        self._context_axes = np.zeros((features.person.shape[1], 1), np.float32)
        if len(people):
            mean, axes = _components(
                features.context[people, regions].astype(np.float32), _CONTEXT_COMPONENTS
            )
            # A person may have no region, so a bias cannot absorb the mean: the axes are made blind to it.
            self._context_axes = _CONTEXT_SCALE * (
                axes - np.outer(mean, mean @ axes) / max(float(mean @ mean), 1e-9)
            )

    def objectives(self, link: Link, targets: Targets) -> Callable[[float], Objective]:
        features, width = self._features, self._context_axes.shape[1]
        on_primary, on_context = self._named(targets.shape[1])
        axes = np.hstack([self._context_axes, on_context.T])
        chunks = np.split(features.context, range(_CHUNK, len(targets), _CHUNK))
        projected = np.concatenate(
            [chunk.reshape(-1, len(axes)).astype(np.float32) @ axes for chunk in chunks]
        ).reshape(*features.priors.shape, -1)
        context, named_context = (
            projected[..., :width].copy(),
            np.moveaxis(projected[..., width:], 2, 0).copy(),
        )
        priors = np.where(self._eligible, _PRIOR * features.priors, -np.inf).astype(np.float32)
        components = (self._primary - self._mean) @ self._primary_axes
        primary = np.pad(components, ((0, 0), (1, 0)), constant_values=1)
        named = self._primary @ on_primary.T
        goals, weights = goals_and_weights(link, targets, balanced=True)
        return lambda trust: Objective(
            link,
            self._settings,
            goals,
            weights,
            primary,
            trust * named,
            context,
            trust * named_context + priors,
            features.regions,
        )

    def weights(self, learned: Floats, trust: float) -> Weights:
        bias, of_primary, of_context = np.split(learned, [1, 1 + self._primary_axes.shape[1]])
        on_primary, on_context = self._named(learned.shape[1])
        primary = (self._primary_axes @ of_primary).T
        person, *scene = np.split(primary + trust * on_primary, self._parts, axis=1)
        return Weights(
            person=person,
            scene=scene[0] if scene else np.zeros_like(person),
            context=(self._context_axes @ of_context).T + trust * on_context,
            bias=bias[0] - primary @ self._mean,
            prior=np.array([_PRIOR]),
            cutoffs=np.zeros(len(person)),
        )

    def _named(self, classes: int) -> tuple[Floats, Floats]:
        names = (
            np.zeros((classes, len(self._context_axes)), np.float32) if self._names is None else self._names
        )
        return np.tile(names * (_NAMED_PRIMARY / self._parts), self._parts), _NAMED_CONTEXT * names


def _components(vectors: Floats, count: int) -> tuple[Floats, Floats]:
    """The mean, and (D, count) axes on which the centred vectors have a mean squared length of about 1."""
    mean = vectors.mean(axis=0)
    centred = vectors - mean
    axes = randomized_svd(centred, min(count, *centred.shape), n_iter=2, random_state=0)[2]
    return mean, axes.T / max(float(np.linalg.norm(centred)) / len(centred) ** 0.5, 1e-3)
