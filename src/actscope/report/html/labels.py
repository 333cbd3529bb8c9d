"""The report of what a set of labels holds."""

from __future__ import annotations

from pathlib import Path

from actscope.core.boxes import as_box
from actscope.core.dataset import Dataset
from actscope.report.html import write_page
from actscope.report.html.cards import Card, draw_cards, fair_share

_CARDS, _A_CLASS, _PROBLEMS = 240, 8, 500


def write_labels(target: Path, dataset: Dataset, per_class: dict[str, dict[str, int]]) -> None:
    """`per_class` counts each class's positives in each split. Examples are spread through the set."""
    by_class: dict[str, list[Card]] = {name: [] for name in dataset.classes}
    for each in (each for each in dataset.instances if each.media.size):
        frame = int(each.track.frames[len(each.track.frames) // 2]) if each.track else 0
        box = as_box(each.track.boxes_at(frame)) if each.track and dataset.task == "tubes" else each.box
        for name in each.classes:
            by_class[name].append(Card(each.media.path, "", box, frame=frame))
    spread = {name: cards[:: max(1, len(cards) // _A_CLASS)] for name, cards in by_class.items()}
    draw_cards(shown := fair_share(spread.values(), _CARDS, _A_CLASS))
    write_page(
        "labels.html",
        target,
        dataset=dataset,
        per_class=per_class,
        examples={name: [card for card in cards if card in shown] for name, cards in spread.items()},
        problems=sorted(dataset.problems, key=lambda problem: not problem.left_out)[:_PROBLEMS],
    )
