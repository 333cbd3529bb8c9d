"""The report of a batch: photos by label, and a player with timelines for each video."""

from __future__ import annotations

import heapq
import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from actscope.core.errors import MediaError
from actscope.report.html import write_page
from actscope.report.html.cards import Card, draw_cards, fair_share

_CARDS, _A_LABEL, _PROBLEMS = 120, 12, 500
_VIDEOS, _BARS = 200, 2000  # players, and bars under each
_NO_LABEL = "none of these"


class Bar(NamedTuple):
    label: str
    score: float
    start_seconds: float
    end_seconds: float


@dataclass
class Player:
    address: str
    verdicts: list[str] = field(default_factory=list)
    lanes: dict[str, list[Bar]] = field(default_factory=lambda: defaultdict(list))
    bars: int = 0
    seconds: float = 0.0

    def add(self, row: Mapping[str, Any]) -> None:
        label = row["label"] or _NO_LABEL
        if "start_seconds" not in row:
            self.verdicts += [f"{name} ({row['scores'][name]:.0%})" for name in row["labels"]] or [label]
            return
        self.bars, self.seconds = self.bars + 1, max(self.seconds, row["end_seconds"])
        if self.bars <= _BARS and row["score"] >= 0:
            lane = " ".join([row.get("model", ""), f"person {row['person']}" if "person" in row else label])
            self.lanes[lane.strip()].append(
                Bar(label, row["score"], row["start_seconds"], row["end_seconds"])
            )


def write_predictions(
    target: Path, predictions: Path, annotated: Mapping[str, Path], problems: Sequence[MediaError]
) -> None:
    """A video plays from where it is: its `annotated` copy if it has one."""
    counts, players, videos = Counter[str](), dict[str, Player](), set[str]()
    surest: dict[str, list[tuple[float, int, Card]]] = defaultdict(list)
    with predictions.open(encoding="ascii") as lines:
        for number, row in enumerate(map(json.loads, lines)):
            labels = row.get("labels") or [row.get("label") or _NO_LABEL]
            counts.update(labels)
            if "box" in row:
                for label, score, card in _cards(row, labels):
                    full = len(surest[label]) == _A_LABEL
                    (heapq.heappushpop if full else heapq.heappush)(surest[label], (score, number, card))
                continue
            videos.add(media := row["media"])
            if media not in players and len(players) < _VIDEOS:
                players[media] = Player(_address(annotated.get(media, Path(media)), target))
            if media in players:
                players[media].add(row)
    examples = {label: [card for *_, card in sorted(each, reverse=True)] for label, each in surest.items()}
    draw_cards(shown := fair_share(examples.values(), _CARDS))
    write_page(
        "predictions.html",
        target,
        counts=dict(counts.most_common()),
        colours={label: number for number, label in enumerate(counts) if label != _NO_LABEL},
        examples={label: [card for card in cards if card in shown] for label, cards in examples.items()},
        players=players,
        videos=len(videos),
        most_bars=_BARS,
        problems=problems[:_PROBLEMS],
        problem_count=len(problems),
    )


def _cards(row: Mapping[str, Any], labels: list[str]) -> Iterator[tuple[str, float, Card]]:
    for label in labels:
        score = row["scores"].get(label, 0.0)
        evidence = row.get("evidence") or row.get("evidence_by_label", {}).get(label)
        yield (
            label,
            score,
            Card(Path(row["media"]), f"{score:.0%}" * (label != _NO_LABEL), row["box"], evidence),
        )


def _address(video: Path, page: Path) -> str:
    """Relative, so that the two can be moved together; another drive has no such way."""
    if video.absolute().anchor != page.absolute().anchor:
        return video.absolute().as_uri()
    return "./" + quote(os.fsencode(Path(os.path.relpath(video.resolve(), page.parent.resolve())).as_posix()))
