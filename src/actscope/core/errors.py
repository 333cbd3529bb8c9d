"""Errors whose message alone tells a user what went wrong and where."""

from __future__ import annotations

import os
from collections.abc import Sequence


class ActscopeError(Exception):
    """A problem that the user can put right. The command line prints it without a traceback."""


class FileError(ActscopeError):
    """One file cannot be used. The message reads `file, place: cause`."""

    def __init__(self, path: str | os.PathLike[str], cause: str, place: str | None = None) -> None:
        super().__init__(path, cause, place)
        self.path, self.cause, self.place = os.fspath(path), cause, place

    def __str__(self) -> str:
        where = f"{self.path}, {self.place}" if self.place else self.path
        return f"{where}: {self.cause}"


class MediaError(FileError):
    """A photo or video is missing, damaged or too large."""


class IncompleteVideoError(MediaError):
    """Only part of a video could be read. It is raised after the frames that could."""


class BatchError(ActscopeError):
    """Several inputs could not be used. It is raised after the results of the others."""

    def __init__(self, problems: Sequence[MediaError]) -> None:
        super().__init__(problems)
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n  ".join([f"{len(self.problems)} files could not be used:", *map(str, self.problems)])

    @classmethod
    def of(cls, problems: Sequence[MediaError]) -> ActscopeError:
        """A lone problem stays itself."""
        if not problems:
            return ActscopeError("No photos or videos were given.")
        return problems[0] if len(problems) == 1 else cls(problems)


class ModelError(ActscopeError):
    """Pretrained weights cannot be downloaded or loaded."""
