"""Which files are media."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from actscope.core.errors import MediaError

_PHOTOS = ".avif .bmp .heic .heif .hif .jfif .jp2 .jpe .jpeg .jpg .pgm .png .ppm .tif .tiff .webp"
_VIDEOS = ".3gp .asf .avi .flv .gif .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .webm .wmv"
PHOTO_SUFFIXES, VIDEO_SUFFIXES = frozenset(_PHOTOS.split()), frozenset(_VIDEOS.split())
_MEDIA_SUFFIXES = PHOTO_SUFFIXES | VIDEO_SUFFIXES

RESULTS_MARKER = ".actscope-results"  # lies beside annotated media, which must not be taken for input


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def find_media(path: Path, *, frame_folders: bool = False) -> list[Path]:
    """A file itself, or the photos and videos below a folder in name order, less hidden ones
    and sub-folders of annotated results.

    A folder that has none or cannot be listed is given as it is, so that reading it reports why.
    With `frame_folders`, a folder of several pictures and no video stands for them.
    """
    found = list(_walk(path, set())) or [path]
    if not frame_folders:
        return found
    pictures = Counter(each.parent for each in found if each.suffix.lower() in PHOTO_SUFFIXES)
    with_video = {each.parent for each in found if is_video(each)}
    folders = {folder for folder, count in pictures.items() if count > 1} - with_video
    return list(dict.fromkeys(each.parent if each.parent in folders else each for each in found))


def _walk(folder: Path, seen: set[str]) -> Iterator[Path]:
    if (real := os.path.realpath(folder)) in seen:  # links can form a loop
        return
    seen.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:  # as for any file
        yield folder
        return
    if len(seen) > 1 and any(entry.name == RESULTS_MARKER for entry in entries):
        return
    for entry in entries:
        path = folder / entry.name
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _walk(path, seen)
        elif path.suffix.lower() in _MEDIA_SUFFIXES:
            yield path


def require_content(path: Path) -> None:
    """Raise unless `path` is a readable file with something in it."""
    try:
        if path.is_dir():
            os.scandir(path).close()
            raise MediaError(path, "there are no photos or videos in this folder")
        if path.exists() and not path.is_file():
            raise MediaError(path, "not an ordinary file")
        with path.open("rb") as file:
            if not file.read(1):
                raise MediaError(path, "the file is empty")
    except OSError as error:
        raise MediaError(path, str(error.strerror).lower()) from error
