"""Each person's features: themselves, the regions around them, and the scene."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actscope.core.boxes import Floats, areas
from actscope.learning.heads import PeopleFeatures
from actscope.perception.backbone import Backbone, View
from actscope.perception.regions import MAX_REGIONS, Scene, context_regions, window_around

_CROP_SIDE = 6 / 7  # of the trained grid's; a crop that keeps its shape needs fewer patches
_SHARED_PASS_AREA = 0.7  # a person whose window fills this much of the picture needs no pass of their own
_OTHERS_WEIGHT = 0.01  # the attention left to patches on other people


def describe_people(backbone: Backbone, scenes: Sequence[Scene]) -> list[PeopleFeatures]:
    """Every scene must have someone to judge. All their passes go to the backbone together."""
    plans = [_Plan(scene, backbone.trained_side) for scene in scenes]
    vectors = iter(backbone([request for plan in plans for request in plan.requests]))
    return [plan.features([next(vectors) for _ in plan.requests]) for plan in plans]


class _Plan:
    """The first pass is over the whole picture; people who are small in it get one more each."""

    def __init__(self, scene: Scene, side: int) -> None:
        picture = scene.picture
        whole = View(picture, picture.whole, side, side)
        scene_weights, shared_weights, crops = [], [], []
        self._regions, self._has_own_pass = [], []
        for place, person in enumerate(scene.people):
            others = np.delete(scene.people, place, axis=0)
            window = window_around(person, picture)
            regions = context_regions(person, others, window, scene.found.things)
            own_pass = areas(window) < _SHARED_PASS_AREA * areas(picture.whole)
            view = View.unstretched(picture, window, round(_CROP_SIDE * side)) if own_pass else whole
            weights = view.coverage(np.vstack([window, np.nan_to_num(regions)])) * _attention(
                view, person, others
            )
            if own_pass:
                crops.append((view, weights))
            else:
                shared_weights.append(weights)
            scene_weights.append(_attention(whole, person, others))
            self._regions.append(regions)
            self._has_own_pass.append(own_pass)
        self.requests = [(whole, np.vstack(scene_weights + shared_weights)), *crops]

    def features(self, vectors: list[Floats]) -> PeopleFeatures:
        scene, rest = np.split(vectors[0], [len(self._regions)])
        own, shared = iter(vectors[1:]), iter(rest.reshape(-1, 1 + MAX_REGIONS, scene.shape[1]))
        pooled = np.stack([next(own if own_pass else shared) for own_pass in self._has_own_pass])
        return PeopleFeatures(pooled[:, 0], scene, pooled[:, 1:], np.stack(self._regions))


def _attention(view: View, person: Floats, others: Floats) -> Floats:
    """(patches,) weights that shut other people out, so that their actions are not credited to this one."""
    theirs = view.coverage(others).max(axis=0, initial=0) - view.coverage(person[None])[0]
    return _OTHERS_WEIGHT ** theirs.clip(0)
