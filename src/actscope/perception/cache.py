"""Files that are slow to make and safe to delete."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from filelock import FileLock
from platformdirs import user_cache_path

from actscope.core.errors import FileError
from actscope.core.files import replacing, writing_to

Section: TypeAlias = Literal["features", "compiled", "phrases", "checkpoints"]

# The cache may have been pointed at a folder that holds other things, so only these are ever deleted.
_OWN_NAME = re.compile(r"(\w+-\w+-)?[0-9a-f]{24}\.(features|onnx|npy|safetensors)(\.lock)?")


class Entry(NamedTuple):
    used_seconds: float
    size: int
    path: Path


def cache_folder() -> Path:
    return Path(os.environ.get("ACTSCOPE_CACHE") or user_cache_path("actscope", appauthor=False))


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def cached_file(section: Section, name: str, build: Callable[[Path], object]) -> Path:
    """The cache's file `name`, made by `build(path)` if missing."""
    path = cache_folder() / section / name
    if not path.exists():
        with writing_to_cache(), FileLock(f"{path}.lock"):
            if not path.exists():  # another process may have made it while this one waited
                with replacing(path) as draft:
                    build(draft)
    return path


@contextmanager
def writing_to_cache() -> Iterator[None]:
    try:
        with writing_to(cache_folder()):
            yield
    except FileError as error:
        raise FileError(error.path, f"{error.cause}. Set ACTSCOPE_CACHE to another folder") from error


def entries(section: Section) -> list[Entry]:
    found = []
    for path in (cache_folder() / section).glob("*"):
        if _OWN_NAME.fullmatch(path.name):
            with suppress(FileNotFoundError):  # another process may be clearing up
                status = path.stat()
                found.append(Entry(status.st_mtime, status.st_size, path))
    return found


def shrink(section: Section, most_bytes: float) -> None:
    """Delete what was used longest ago until the rest fits."""
    total = 0
    with writing_to_cache():
        for entry in sorted(entries(section), reverse=True):
            total += entry.size
            if total > most_bytes or not most_bytes:
                entry.path.unlink(missing_ok=True)
