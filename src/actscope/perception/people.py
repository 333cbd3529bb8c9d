"""The backbone passes that a picture's people need, and their features from the result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import Floats, Indices, areas
from actscope.learning.context import PeopleFeatures
from actscope.perception.backbone import Backbone, View
from actscope.perception.regions import USUAL_REGIONS, Candidates, Scene, window_around
from actscope.perception.runtime import Inputs

_CROP_SIDE = 6 / 7  # of the trained grid's; a crop that keeps its shape needs fewer patches
_SHARED_PASS_AREA = 0.7  # a person whose window fills this much of the picture needs no pass of their own


@dataclass(frozen=True)
class Plan:
    """The `rows` index the vectors of all the passes, laid end to end."""

    passes: list[Inputs]
    boxes: Floats  # (N, 4)
    scene_rows: Indices  # (N,)
    person_rows: Indices  # (N,)
    context_rows: Indices  # (N, R)
    regions: Floats  # (N, R, 4), padded with NaN
    priors: Floats  # (N, R)
    thing_scores: Floats  # (N, R, the detector's classes)

    def thing_features(self, thing_vectors: Floats) -> Floats | float:
        """What the detector's classes add to each region's vector."""
        return self.thing_scores @ thing_vectors if self.thing_scores.size and thing_vectors.size else 0.0

    def features(self, outputs: Sequence[Floats], thing_vectors: Floats) -> PeopleFeatures:
        vectors = np.concatenate(outputs)
        context = vectors[self.context_rows] + self.thing_features(thing_vectors)
        return PeopleFeatures(
            self.boxes,
            vectors[self.person_rows],
            vectors[self.scene_rows],
            context,
            self.regions,
            self.priors,
        )


def plan_passes(backbone: Backbone, scene: Scene, nearby: Sequence[Candidates], image_side: int) -> Plan:
    """The first pass is over the whole picture. Without `image_side`, those small in it get one each."""
    picture, side, count = scene.picture, backbone.trained_side, len(scene.people)
    whole = (
        View.at_side(picture, image_side, backbone.patch)
        if image_side
        else View(picture, picture.whole, side, side)
    )
    # The same number in every crop lets a GPU batch them.
    most = max(1 if image_side else USUAL_REGIONS, *(len(each.boxes) for each in nearby))

    def padded(arrays: list[Floats], filler: float = 0) -> Floats:
        result = np.full((count, most, *arrays[0].shape[1:]), filler, np.float32)
        for row, values in zip(result, arrays, strict=True):
            row[: len(values)] = values
        return result

    regions = padded([each.boxes for each in nearby], np.nan)
    of_scene, shared, crops, has_crop = [], [], [], []
    for person, boxes in zip(scene.people, regions, strict=True):
        others = scene.others(person)
        window = person if image_side else window_around(person, picture)
        has_crop.append(not image_side and bool(areas(window) < _SHARED_PASS_AREA * areas(picture.whole)))
        view = View.unstretched(picture, window, round(_CROP_SIDE * side)) if has_crop[-1] else whole
        pooled = backbone.locate(view, np.vstack([window, np.nan_to_num(boxes)]), person, others)
        if has_crop[-1]:
            crops.append([backbone.pixels(view), pooled])
        else:
            shared.append(pooled)
        of_scene.append(backbone.locate(whole, picture.whole[None], person, others))

    person_rows = count + (1 + most) * np.argsort(np.argsort(has_crop, kind="stable"))
    return Plan(
        passes=[[backbone.pixels(whole), np.vstack(of_scene + shared)], *crops],
        boxes=scene.people,
        scene_rows=np.arange(count),
        person_rows=person_rows,
        context_rows=person_rows[:, None] + 1 + np.arange(most),
        regions=regions,
        priors=padded([each.priors for each in nearby]),
        thing_scores=padded([each.thing_scores for each in nearby]),
    )
