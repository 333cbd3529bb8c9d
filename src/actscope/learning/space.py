"""Between the features and the few centred, scaled components that training works in."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import block_diag
from sklearn.utils.extmath import randomized_svd

from actscope.core.boxes import Floats
from actscope.core.dataset import Targets
from actscope.core.settings import Settings
from actscope.learning.context import PeopleFeatures, eligible_regions
from actscope.learning.heads import Link, Weights
from actscope.learning.losses import goals_and_weights
from actscope.learning.objective import Objective

# Chosen on V-COCO. The names' weight is that at a trust of 1.
_NAMED_PRIMARY, _PRIOR = 0.6, 2.4
_CONTEXT_SCALE = 0.35  # a maximum over regions overfits sooner than a linear term does
_PRIMARY_COMPONENTS, _EXTRA_COMPONENTS, _CONTEXT_COMPONENTS = 384, 128, 64
_SAMPLE = 6000  # vectors, to find the components
_CHUNK = 512  # people


class Space:
    def __init__(
        self,
        features: PeopleFeatures,
        extras: Sequence[tuple[Floats, float]],
        names: Floats | None,
        settings: Settings,
    ) -> None:
        self._features, self._names, self._settings = features, names, settings
        self._eligible = eligible_regions(features.boxes, features.regions, settings)
        self._parts = 2 if settings.scene else 1
        self._primary = np.hstack([features.person, features.scene][: self._parts], dtype=np.float32)
        random = np.random.default_rng(settings.seed)
        rows = random.permutation(len(self._primary))[:_SAMPLE]
        means, blocks = zip(
            _components(self._primary[rows], _PRIMARY_COMPONENTS),
            *(_components(values[rows], _EXTRA_COMPONENTS, weight) for values, weight in extras),
            strict=True,
        )
        self._mean, self._primary_axes = np.concatenate(means), block_diag(*blocks)
        self._linear = np.hstack([self._primary, *(values for values, _ in extras)])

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

    def objectives(self, link: Link, targets: Targets) -> Callable[[float, float], Objective]:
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
        components = (self._linear - self._mean) @ self._primary_axes
        primary = np.pad(components, ((0, 0), (1, 0)), constant_values=1)
        named = self._primary @ on_primary.T
        goals, weights = goals_and_weights(link, targets, balanced=True)
        return lambda trust, on_regions: Objective(
            link,
            self._settings,
            goals,
            weights,
            primary,
            trust * named,
            context,
            trust * on_regions * named_context + priors,
            features.regions,
        )

    def weights(self, learned: Floats, trust: float, on_regions: float) -> Weights:
        bias, of_primary, of_context = np.split(learned, [1, 1 + self._primary_axes.shape[1]])
        on_primary, on_context = self._named(learned.shape[1])
        primary = (self._primary_axes @ of_primary).T
        appearance, extra = np.split(primary, [self._primary.shape[1]], axis=1)
        person, *scene = np.split(appearance + trust * on_primary, self._parts, axis=1)
        return Weights(
            person=person,
            scene=scene[0] if scene else np.zeros_like(person),
            context=(self._context_axes @ of_context).T + trust * on_regions * on_context,
            bias=bias[0] - primary @ self._mean,
            prior=np.array([_PRIOR]),
            cutoffs=np.zeros(len(person)),
            extra=extra,
        )

    def _named(self, classes: int) -> tuple[Floats, Floats]:
        names = (
            np.zeros((classes, len(self._context_axes)), np.float32) if self._names is None else self._names
        )
        return np.tile(names * (_NAMED_PRIMARY / self._parts), self._parts), names


def _components(vectors: Floats, count: int, length: float = 1.0) -> tuple[Floats, Floats]:
    """The mean, and (D, count) axes on which the centred vectors are about that long."""
    mean = vectors.mean(axis=0)
    centred = vectors - mean
    axes = randomized_svd(centred, min(count, *centred.shape), n_iter=2, random_state=0)[2]
    return mean, length * axes.T / max(float(np.linalg.norm(centred)) / len(centred) ** 0.5, 1e-3)
