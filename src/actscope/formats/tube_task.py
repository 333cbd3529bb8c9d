"""Turning a video reader's runs into instances: one person doing one thing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from actscope.core.dataset import Dataset, Instance, Media
from actscope.core.tracks import MAX_FRAMES, Footage, FrameSet, Track
from actscope.formats.marks import Photo
from actscope.formats.parsing import name_key
from actscope.formats.tasks import ACTION_TRAITS, nothing_usable, ordered_classes, report, unify_spellings
from actscope.formats.video_collector import Clip, Run, VideoCollector

NO_ACTION = {"none", "noneofthese", "noaction", "nothing", "background"}
_NOT_ACTIONS = {"id", "name", "occlusion", "visibility"}
_ACTORS = {"person", "people", "human", "pedestrian", "player", "actor", "worker"}

_Action = tuple[str | None, bool]  # the class, and whether it is ignored


def to_tube_dataset(found: VideoCollector, format: str) -> Dataset:
    unify_spellings(found)
    found.classes = [name for name in found.classes if name_key(name) not in NO_ACTION]
    runs = [mark for mark in found.marks if isinstance(mark, Run)]
    pieces: dict[Photo, dict[tuple[int, _Action], list[Track]]] = defaultdict(lambda: defaultdict(list))
    for run, actions in zip(runs, _actions(found, runs), strict=True):
        for action in actions:
            pieces[run.photo][run.track.person, action].append(run.track)

    media, instances = [], []
    for clip in found.clips.values():
        tracks = [
            (track, action)
            for (_, action), same in pieces[clip].items()
            for track in _joined(same, clip.step)
        ]
        media.append(Media(clip.path, clip.size, clip.splits, clip.group, _footage(clip)))
        instances += [
            Instance(media[-1], label=label, ignored=ignored, track=track)
            for track, (label, ignored) in sorted(tracks, key=lambda pair: pair[0].start_frame)
        ]
    used = {instance.label for instance in instances if instance.label}
    if instances and not used:
        report(found, runs[0], "no box has an action")
    if not used:
        raise nothing_usable(found, format, "tubes")
    problems = tuple(dict.fromkeys(found.problems))
    classes = ordered_classes(found, used)
    return Dataset(
        format, "tubes", classes, tuple(media), tuple(instances), problems, class_ids=found.class_ids
    )


def _actions(found: VideoCollector, runs: list[Run]) -> Iterator[list[_Action]]:
    """What each run does, going by its traits where those hold the actions and else by its label."""
    chosen = _action_traits(found, runs)
    lists = {name for run in runs for name in chosen if isinstance(run.traits.get(name), tuple)}
    prefixed = len(lists) > 1 and not any(map(_is_named_action, lists))
    unjudged: dict[str | None, Run] = {}
    for run in runs:
        names = [run.label] if run.label and not chosen else []
        for name, value in run.traits.items():
            if name in chosen and isinstance(value, tuple):
                options = (option for option in value if name_key(option) not in NO_ACTION)
                names += [f"{name}={option}" if prefixed else option for option in options]
            elif name in chosen and value:
                names.append(name)
        unknown = bool(chosen) and not chosen & run.traits.keys()
        if unknown:
            unjudged.setdefault(run.label, run)
        names = [name for name in dict.fromkeys(names) if name_key(name) not in NO_ACTION]
        yield [(name, run.ignored) for name in names] or [(None, run.ignored or unknown)]
    for label, run in unjudged.items():
        cause = f"{label!r} boxes with no action count neither for nor against a model"
        report(found, run, cause, left_out=False)


def _action_traits(found: VideoCollector, runs: list[Run]) -> set[str]:
    """Lists named as actions, with any check boxes; or every trait, if the labels tell no actions apart."""
    first = {name: run for run in reversed(runs) for name in run.traits}
    boxes = {name for name, run in first.items() if isinstance(run.traits[name], bool)}
    if named := set(filter(_is_named_action, first)):
        chosen = named | boxes
    else:
        chosen = {name for name in first if name_key(name) not in _NOT_ACTIONS}
        telling = {name_key(run.label or "") for run in runs if any(map(run.traits.get, chosen))}
        if not telling or (len({run.label for run in runs}) > 1 and not telling <= _ACTORS):
            chosen = set()
    if unread := sorted(first.keys() - chosen):
        cause = f"attributes that are not read as actions: {', '.join(unread)}"
        report(found, first[unread[0]], cause, left_out=False)
    return chosen


def _is_named_action(trait: str) -> bool:
    return name_key(trait).rstrip("0123456789") in {*ACTION_TRAITS, "behavior", "behaviour"}


def _joined(tracks: list[Track], step: int) -> Iterator[Track]:
    """Pieces that follow one another directly are one track."""
    chains: list[list[Track]] = []
    for track in sorted(tracks, key=lambda track: track.start_frame):
        if chains and 0 <= track.start_frame - chains[-1][-1].stop_frame < step:
            chains[-1].append(track)
        else:
            chains.append([track])
    for chain in chains:
        frames, boxes, drawn = map(
            np.concatenate, zip(*((t.frames, t.boxes, t.drawn) for t in chain), strict=True)
        )
        yield replace(chain[0], frames=frames, boxes=boxes, drawn=drawn)


def _footage(clip: Clip) -> Footage:
    end = clip.timing.frames or MAX_FRAMES
    labelled = FrameSet.of_spans(np.concatenate(clip.labelled).clip(0, end) if clip.labelled else [0, end])
    rate_assumed = clip.by_seconds and clip.size is None
    return Footage(clip.timing, labelled, clip.everybody, rate_assumed, clip.in_fractions)
