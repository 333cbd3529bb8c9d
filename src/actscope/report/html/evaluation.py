"""The report of an evaluation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from actscope.core.dataset import Dataset
from actscope.core.results import Result
from actscope.metrics.scores import Scores
from actscope.report.html import write_page
from actscope.report.html.cards import Card, draw_cards, fair_share
from actscope.report.html.cases import cases_of

_HEADLINES = {"map": "mAP", "frame_map": "Frame-mAP", "video_map": "Video-mAP", "accuracy": "Accuracy"}
_MISTAKES, _CELL_CARDS = 24, 400
_DOUBTS_THE_LABEL = 0.95
_MOST_IN_MATRIX = 100  # classes


def write_evaluation(target: Path, dataset: Dataset, results: Sequence[Result], scores: Scores) -> None:
    cases = sorted(
        cases_of(dataset, results, detects=scores.coco is not None), key=lambda case: -case.confidence
    )
    wrong = [case for case in cases if case.truth != case.guess]
    doubts = [case.card for case in wrong if case.confidence >= _DOUBTS_THE_LABEL]
    mistakes = [case.card for case in wrong if case.confidence < _DOUBTS_THE_LABEL][:_MISTAKES]
    confusion = scores.confusion if len(scores.confusion or ()) <= _MOST_IN_MATRIX else None
    cells: dict[tuple[str, str], list[Card]] = defaultdict(list)
    for case in wrong + [case for case in cases if case.truth == case.guess] if confusion else ():
        cells[case.truth, case.guess].append(case.card)
    shown = fair_share(cells.values(), _CELL_CARDS)
    draw_cards({*shown, *mistakes, *doubts[:_MISTAKES]})
    figures = scores.as_dict()
    write_page(
        "evaluation.html",
        target,
        scores=scores,
        headlines=[
            (title, figures[key], scores.intervals.get(key))
            for key, title in _HEADLINES.items()
            if key in figures
        ],
        confusion=confusion,
        guesses=list(
            dict.fromkeys([*(confusion or ()), *(name for row in (confusion or {}).values() for name in row)])
        ),
        cells={pair: [card for card in cards if card in shown] for pair, cards in cells.items()},
        mistakes=mistakes,
        doubts=doubts[:_MISTAKES],
        doubt_count=len(doubts),
    )
