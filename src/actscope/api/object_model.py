"""Models that find and name objects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from actscope.api.model import Exam, Scorer
from actscope.api.photo_model import PhotoModel
from actscope.core.errors import MediaError
from actscope.core.results import Result
from actscope.media.picture import Picture
from actscope.methods.spotlight.features import BoxDescriber, BoxFeatures, Proposer
from actscope.methods.spotlight.judging import Verdicts, classified, detected, judge_frozen
from actscope.perception.backbone import Backbone
from actscope.perception.photos import Request, each_photo
from actscope.store.folder import Stored

if TYPE_CHECKING:
    from actscope.methods.spotlight.published import ObjectNetwork
    from actscope.metrics.scores import Scores


class ObjectModel(PhotoModel[BoxFeatures | Verdicts]):
    def __init__(self, stored: Stored, backbone: Backbone, proposer: Proposer) -> None:
        super().__init__(stored)
        self.describer = BoxDescriber(proposer, backbone)

    @cached_property
    def network(self) -> ObjectNetwork:
        from actscope.methods.spotlight.published import ObjectNetwork

        assert self.stored.tuned
        runtime = self.describer.proposer.runtime
        network = ObjectNetwork(
            self.describer.backbone, self.settings, self.method, len(self.classes), runtime
        )
        network.load(self.stored.tuned)
        return network

    def mark(self, exam: Exam, results: Sequence[Result], score: Scorer) -> Scores:
        """True boxes are scored as people with one action each are."""
        return score(
            replace(exam.dataset, task="actions") if exam.people == "true" else exam.dataset, results
        )

    def _how_it_runs(self) -> object:
        return self.describer.key

    def _look(
        self, requests: Iterable[Request | MediaError]
    ) -> Iterator[BoxFeatures | Verdicts | MediaError]:
        def run(request: Request, picture: Picture) -> Verdicts:
            given = request.boxes
            return self.network.judge(
                picture, self.describer.proposer(request, picture).proposals if given is None else given
            )

        return each_photo(run, requests, workers=1) if self.stored.tuned else self.describer.each(requests)

    def _look_cached(
        self, requests: Sequence[Request]
    ) -> Iterator[tuple[int, BoxFeatures | Verdicts | MediaError]]:
        return enumerate(self._look(requests)) if self.stored.tuned else self.describer.cached(requests)

    def _exam_requests(self, exam: Exam) -> Iterator[Request]:
        """On frozen features one cached look serves both protocols. Detection sees only its proposals."""
        with_truths = exam.people == "true" or not self.stored.tuned
        for request in super()._exam_requests(replace(exam, people="true" if with_truths else "detected")):
            yield (
                replace(request, boxes=np.empty((0, 4))) if with_truths and request.boxes is None else request
            )

    def _judge(self, media: str | None, seen: BoxFeatures | Verdicts, *, given: bool) -> Iterable[Result]:
        if isinstance(seen, BoxFeatures):
            seen = judge_frozen(self.stored.tensors, seen, self.method, self.settings, given=given)
        return (
            classified(media, self.classes, seen)
            if given
            else detected(media, self.classes, seen, self.settings.max_overlap)
        )
