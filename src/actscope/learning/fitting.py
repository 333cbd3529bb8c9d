"""Trains a context head on frozen features, with its settings chosen by cross-validation."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from actscope.core.boxes import Floats, Indices
from actscope.core.dataset import Targets
from actscope.core.settings import Settings
from actscope.learning.calibration import calibrate, cutoffs
from actscope.learning.context import PeopleFeatures
from actscope.learning.heads import Link, Weights
from actscope.learning.losses import goals_and_weights
from actscope.learning.objective import Objective
from actscope.learning.search import descend
from actscope.learning.space import Space
from actscope.learning.splitting import FEW, cross_folds

PENALTIES = tuple(4.0**power for power in range(-7, 3))
TRUSTS = (0.0, 0.5, 1.0, 1.5, 2.0)
_ON_REGIONS = (0.04, 0.15)  # the names' weight there, at a trust of 1


@dataclass(frozen=True)
class _Choice:
    trust: float
    penalty: float = 4.0**-2
    on_regions: float = _ON_REGIONS[0]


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
    extras: Sequence[tuple[Floats, float]] = (),
) -> Fit:
    """`names` are the classes' (C, D) directions in the features' space, if the backbone reads text.

    `extras` are further (N, E) features, each with its weight against the appearance's 1.
    """
    space = Space(features, extras, names, settings)
    objective_at = space.objectives(link, targets)
    folds = cross_folds(targets, groups, exclusive=link != "logistic", seed=settings.seed)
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

        @cache
        def quick(trust: float, on_regions: float) -> Objective:
            return objective_at(trust, on_regions).with_context_fixed()

        def loss(objective: Objective, penalty: float) -> float:
            return calibrate(link, held_out_logits(objective, penalty), goals, weights).loss

        grid = {"penalty": PENALTIES} | (
            {} if names is None else {"trust": TRUSTS, "on_regions": _ON_REGIONS}
        )
        choice = _Choice(trust=float(names is not None))
        if folds:
            choice = descend(
                lambda each: loss(quick(each.trust, each.on_regions), each.penalty), choice, grid
            )
        objective = objective_at(choice.trust, choice.on_regions)
        if folds and len(targets) <= FEW:  # the quick search is blind to what only the regions can teach
            choice = descend(lambda each: loss(objective, each.penalty), choice, {"penalty": PENALTIES})
        trust, penalty, on_regions = astuple(choice)
        final = pool.submit(lambda: objective.minimise(penalty, quick(trust, on_regions).minimise(penalty)))
        logits = held_out_logits(objective, penalty) if folds else np.empty((0, targets.shape[1]))
        found = space.weights(final.result(), trust, on_regions)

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
        extra=scale * found.extra,
    )
    return Fit(calibrated, penalty, trust, checked, logits)
