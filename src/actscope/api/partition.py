"""Which files a model is trained on, which are held out, and which belong together."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from actscope.core.boxes import Indices
from actscope.core.dataset import YES, Dataset, Media
from actscope.learning.splitting import hold_out
from actscope.metrics.scores import some_of
from actscope.perception.prints import Print, alike, twins
from actscope.store.record import Seen, Split

# Roboflow's copies of one photo, and frames as tools name them.
_COPY = re.compile(r"\.rf\.[0-9a-f]+$")
_FRAME = re.compile(r"(.+?)[ _.-](?:(?:mp4|mov|avi|mkv)[_-]|frame[ _-]?)\d+(?:_\w{3,4})?", re.IGNORECASE)

# Clips of one recording, as UCF101 and HMDB name them.
_CLIP = re.compile(r"(v_\w+_g\d+)_c\d+|(.+)_[fhul]_[cn]m_np\d+_\w+")

log = logging.getLogger(__name__)


def partition(
    dataset: Dataset, prints: Mapping[Media, Print], fold: int, holdout: float, seed: int
) -> tuple[dict[Media, int], Split]:
    """The files to train on, each with its group's number, and the record of both sides."""
    split = dataset.held_out_split(fold)  # first, since it checks the fold
    media = [each for each in prints if each.split(fold) != "unused"]
    group = _groups(media, [prints[each] for each in media])
    if split:
        held = np.array([each.split(fold) in (split, "test") for each in media])
    else:
        rows, positives = dataset.rows_by_media(), dataset.targets() == YES
        owners = np.array([place for place, each in enumerate(media) for _ in rows[each]], np.intp)
        labelled = positives[[row for each in media for row in rows[each]]]
        held = np.isin(group, group[owners][hold_out(labelled, group[owners], holdout, seed)])
        if holdout and not held.any():
            log.warning("Nothing is held out: no class has enough separate files or groups to spare any.")
    train, test = (
        [each for each, side in zip(media, held, strict=True) if side == wanted] for wanted in (False, True)
    )
    if pairs := twins([prints[each] for each in test], [prints[each] for each in train]):
        named = [f"{test[one].path.name} and {train[other].path.name}" for one, other in pairs.items()]
        log.warning("Held-out files that duplicate a training file: %d (%s).", len(pairs), some_of(named, 3))

    names = _short_names(each.path for each in media)
    seen = {each: Seen(name, *prints[each]) for each, name in zip(media, names, strict=True)}
    record = Split(tuple(map(seen.__getitem__, train)), tuple(map(seen.__getitem__, test)))
    return {
        each: int(number) for each, number, side in zip(media, group, held, strict=True) if not side
    }, record


def _groups(media: Sequence[Media], prints: Sequence[Print]) -> Indices:
    """Files are joined by the labels' own groups, by the source in their names, and by looking the same."""
    group = np.arange(len(media))

    def join(these: Indices, those: Indices) -> Indices:
        links = coo_array((np.ones(len(these), bool), (group[these], group[those])), (len(group),) * 2)
        return connected_components(links, directed=False)[1][group]

    keys: list[list[Hashable]] = [
        [each.group or each.path for each in media],
        [_source(each.path) for each in media],
    ]
    for by_photo in keys:
        first: dict[Hashable, int] = {}
        group = join(
            np.arange(len(media)), np.array([first.setdefault(key, at) for at, key in enumerate(by_photo)])
        )
    for start, block in alike(prints, prints):
        these, those = np.nonzero(block)
        group = join(start + these, those)
    return group


def _source(path: Path) -> str | Path:
    name, copies = _COPY.subn("", path.stem)
    if frame := _FRAME.fullmatch(name):
        return frame[1]
    if clip := _CLIP.fullmatch(name):
        return clip[1] or clip[2]
    return name if copies else path


def _short_names(paths: Iterable[Path]) -> list[str]:
    """Without the folders that all share, which may name the user."""
    parts = [path.absolute().parts for path in paths]
    shared = len(os.path.commonprefix([each[:-1] for each in parts]))  # noqa: RUF071 (of parts, not characters)
    return ["/".join(each[shared:]).encode(errors="replace").decode() for each in parts]
