"""Examples as small pictures with their boxes. A report holds a bounded number, however large the set."""

from __future__ import annotations

import base64
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np
from PIL import Image

from actscope.core.boxes import Box
from actscope.core.errors import MediaError
from actscope.core.threads import map_ahead
from actscope.media.files import is_video
from actscope.media.frame_folder import open_frames
from actscope.media.photo import read_photo
from actscope.media.picture import Picture, fit
from actscope.report.drawing import Mark, draw_marks

_SIDE = 260
_LAST_FRAME = 1500  # a frame is reached by decoding all before it, so later ones get no picture


@dataclass(eq=False)
class Card:
    path: Path
    caption: str
    box: Box | None = None
    evidence: Box | None = None
    frame: int = 0
    picture: str = ""  # a data address, once it is drawn


def fair_share(groups: Iterable[Sequence[Card]], most: int, each: int = 12) -> set[Card]:
    """The first of every group, then the second, and so on."""
    return set(islice(filter(None, chain(*islice(zip_longest(*groups), each))), most))


def draw_cards(cards: Iterable[Card]) -> None:
    by_file: dict[Path, list[Card]] = defaultdict(list)
    for card in cards:
        by_file[card.path].append(card)
    for _ in map_ahead(_draw, by_file.values(), workers=2, ahead=4):
        pass


def _draw(cards: list[Card]) -> None:
    with suppress(MediaError):  # the caption still names it
        for frame, picture in _pictures(cards[0].path, {each.frame for each in cards}):
            for card in (each for each in cards if each.frame == frame):
                pixels = picture.crop(
                    picture.whole, *fit(picture.pixels.shape[1], picture.pixels.shape[0], _SIDE)
                ).copy()
                scale = np.tile(np.divide(pixels.shape[1::-1], picture.size), 2)
                if card.box:
                    evidence = scale * card.evidence if card.evidence else None
                    draw_marks(pixels, [Mark.of(0, "", scale * card.box, "", None, evidence)])
                Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=75)
                card.picture = "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def _pictures(path: Path, wanted: set[int]) -> Iterator[tuple[int, Picture]]:
    if not (is_video(path) or path.is_dir()):
        yield 0, read_photo(path, _SIDE)
    elif reachable := [frame for frame in wanted if frame <= _LAST_FRAME]:
        frames = islice(open_frames(path), max(reachable) + 1)
        yield from ((frame.index, frame.picture(_SIDE)) for frame in frames if frame.index in wanted)
