"""Files that are slow to make and safe to delete."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from platformdirs import user_cache_path

from actscope.core.errors import FileError


def cache_folder() -> Path:
    return Path(os.environ.get("ACTSCOPE_CACHE") or user_cache_path("actscope", appauthor=False))


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def cached_file(name: str, build: Callable[[Path], object]) -> Path:
    """The cache's file `name`, made by `build(path)` if missing. It appears whole or not at all."""
    path = cache_folder() / name
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"), TemporaryDirectory(dir=path.parent) as scratch:
            if not path.exists():  # another process may have made it while this one waited
                draft = Path(scratch, path.name)
                build(draft)
                draft.replace(path)
    except OSError as error:
        cause = f"cannot write to the cache ({error.strerror}). Set ACTSCOPE_CACHE to another folder"
        raise FileError(path.parent, cause) from error
    return path
