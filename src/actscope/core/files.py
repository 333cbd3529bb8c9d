"""Writing files so that they appear whole or not at all."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from actscope.core.errors import FileError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, in a hidden folder of its own, which then takes the place of `path`."""
    with writing_to(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
            yield (draft := Path(scratch, path.name))
            draft.replace(path)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(folder, f"cannot write here: {error.strerror or error}") from error


def require_writable(folder: Path) -> None:
    """Fail now, not after the long job whose results go there."""
    with writing_to(folder):
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        TemporaryFile(dir=nearest).close()


def write_all(writers: Mapping[Path, Callable[[Path], object]], *, overwrite: bool) -> list[Path]:
    """Each writes its file's draft. None is begun if any would replace a file unasked."""
    if not overwrite and (taken := [path for path in writers if path.exists()]):
        raise FileError(taken[0], "this is already here. Choose another folder, or pass --overwrite")
    for path, write in writers.items():
        with replacing(path) as draft:
            write(draft)
    return list(writers)


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
