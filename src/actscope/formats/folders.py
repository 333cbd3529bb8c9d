"""Class folders: `CLASS/photo.jpg`, `SPLIT/CLASS/photo.jpg` or `CLASS/SPLIT/photo.jpg`."""

from __future__ import annotations

from pathlib import Path

from actscope.core.dataset import Split
from actscope.formats.collector import Collector
from actscope.formats.parsing import BadEntry
from actscope.formats.source import Source
from actscope.formats.splits import split_named

_Place = tuple[Split | None, tuple[str, ...]]  # the split, and the folders from the class's down

_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}


def recognises(source: Source) -> bool:
    return (
        not source.is_file
        and len({folders[0] for _, folders in places_of(source.photos, source).values() if folders}) > 1
    )


def read(source: Source, found: Collector) -> None:
    places = places_of(source.photos, source)
    for path, (split, folders) in places.items():
        with found.at(path):
            if not folders:
                raise BadEntry("this photo is in no class folder")
            # A folder inside a class, such as one video's frames, holds photos that belong together.
            group = "/".join(folders[:2]) if len(folders) > 1 else None
            found.mark(found.photo(path, split=split, group=group), label=folders[0])
    class_folders = {path.parent for path in found.photos}
    for path in source.all_files:
        if path.parent in class_folders and path not in places and path.name.lower() not in _SYSTEM_FILES:
            with found.at(path):
                raise BadEntry("not a photo, going by its suffix")


def places_of(files: list[Path], source: Source) -> dict[Path, _Place]:
    chains = {path: source.folders_of(path) for path in files}
    distinct = set(chains.values())
    # Beside `running` and `resting`, `training` is a class.
    flat = all(len(chain) <= 1 for chain in distinct) and not all(split_named(c[0]) for c in distinct if c)
    places = {chain: (None, chain) if flat else _without_split(chain) for chain in distinct}
    wrappers = 0  # folders around all the classes, such as `images`
    while True:
        below = [folders[wrappers:] for _, folders in places.values() if folders[wrappers:]]
        if len({folders[0] for folders in below}) != 1 or all(len(folders) == 1 for folders in below):
            break
        wrappers += 1
    return {path: (places[chain][0], places[chain][1][wrappers:]) for path, chain in chains.items()}


def _without_split(folders: tuple[str, ...]) -> _Place:
    for depth, name in enumerate(folders):
        if split := split_named(name):
            return split, folders[:depth] + folders[depth + 1 :]
    return None, folders
