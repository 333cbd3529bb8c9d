"""What a model said beside what the labels say, example by example."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from actscope.core.boxes import as_box, iou
from actscope.core.dataset import Dataset, Instance, Media
from actscope.core.results import Attributes, Clip, Person, Result, Segment, Tube
from actscope.metrics.matching import MIN_IOU
from actscope.report.html.cards import Card

NOTHING = "none"


@dataclass(frozen=True)
class Case:
    truth: str
    guess: str
    confidence: float  # in the guess
    card: Card

    @classmethod
    def of(cls, truth: str, guess: str, confidence: float, card: Card) -> Case:
        card.caption = f"{guess} ({confidence:.0%})" + f", labelled {truth}" * (truth != guess)
        return cls(truth, guess, confidence, card)


def cases_of(dataset: Dataset, results: Sequence[Result], *, detects: bool) -> Iterator[Case]:
    """A case for each detection if the model `detects`, and otherwise for each labelled instance."""
    by_media: dict[str | None, list[Result]] = defaultdict(list)
    for result in results:
        by_media[result.media].append(result)
    for media, rows in dataset.rows_by_media().items():
        truths, found = [dataset.instances[row] for row in rows], by_media[str(media.path)]
        if dataset.task == "tubes":
            tubes = [each for each in found if isinstance(each, Tube)]
            yield from _best_tube(media, truths, tubes)
        elif detects or dataset.timeline:
            yield from _detections(media, truths, found)
        else:
            for truth in (each for each in truths if not each.ignored):
                if (best := max(found, key=lambda each: _overlap(truth, each), default=None)) and _overlap(
                    truth, best
                ) > MIN_IOU:
                    yield from _verdicts(truth, best)


def _overlap(truth: Instance, result: Result) -> float:
    if isinstance(result, Segment):
        start, end = truth.seconds
        return float(
            iou(np.array([start, 0, end, 1]), np.array([result.start_seconds, 0, result.end_seconds, 1]))
        )
    if isinstance(result, Person | Attributes) and truth.box:
        return float(iou(np.array(truth.box), np.array(result.box)))
    return 1 + max(result.scores.values())  # a label without a box takes the surest


def _card(media: Media, result: Result) -> Card:
    if isinstance(result, Person | Attributes):
        return Card(media.path, "", result.box, result.evidence if isinstance(result, Person) else None)
    assert media.footage
    if isinstance(result, Clip):
        return Card(media.path, "", frame=min((media.footage.timing.frames or 0) // 2, 100))
    if isinstance(result, Segment):
        return Card(
            media.path,
            "",
            frame=int(media.footage.timing.frame_at((result.start_seconds + result.end_seconds) / 2)),
        )
    frame = result.start_frame if result.evidence_frame is None else result.evidence_frame
    return Card(media.path, "", as_box(result.boxes[frame - result.start_frame]), result.evidence, frame)


def _verdicts(truth: Instance, result: Result) -> Iterator[Case]:
    if isinstance(result, Attributes):
        for name in truth.attributes.keys() & result.scores.keys():
            said, score, card = name in result.labels, result.scores[name], _card(truth.media, result)
            card.evidence = result.evidence_by_label.get(name)
            answers = (name if answer else f"not {name}" for answer in (truth.attributes[name], said))
            yield Case.of(next(answers), next(answers), score if said else 1 - score, card)
        return
    guess = max(result.scores, key=result.scores.__getitem__)
    confidence = result.scores[guess]
    if truth.track and result.label is None:
        guess, confidence = NOTHING, 1 - confidence
    yield Case.of(_named(truth.classes, guess), guess, confidence, _card(truth.media, result))


def _detections(media: Media, truths: list[Instance], found: list[Result]) -> Iterator[Case]:
    for result in (each for each in found if isinstance(each, Person | Segment) and each.score >= 0.5):
        near = [each for each in truths if _overlap(each, result) > MIN_IOU]
        if result.label and not any(each.ignored for each in near):
            truth = _named([name for each in near for name in each.classes], result.label)
            yield Case.of(truth, result.label, result.score, _card(media, result))


def _best_tube(media: Media, truths: list[Instance], tubes: list[Tube]) -> Iterator[Case]:
    if best := max(tubes, key=lambda tube: (tube.label is not None, tube.score), default=None):
        guess = best.label or max(best.scores, key=best.scores.__getitem__)
        truth = _named([each.label for each in truths if each.label and not each.ignored], guess)
        yield Case.of(truth, guess, float(np.clip(best.score, 0, 1)), _card(media, best))


def _named(classes: list[str], guess: str) -> str:
    """Of several true classes, any is right."""
    return guess if guess in classes else next(iter(classes), NOTHING)
