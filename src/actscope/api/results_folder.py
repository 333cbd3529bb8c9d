"""The folder that a batch writes: predictions, problems and annotated media."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from actscope.core.errors import FileError, MediaError
from actscope.core.files import replacing, require_writable, writing_to
from actscope.core.results import Result
from actscope.formats.predictions import to_line
from actscope.media.files import RESULTS_MARKER

_MAX_STEM = 60  # characters; at four bytes each, still a legal file name


class ResultsFolder(ExitStack):
    """Nothing in the folder changes until there is a first result, and only files made by actscope go."""

    def __init__(self, path: Path, *, overwrite: bool) -> None:
        super().__init__()
        self.path, self._overwrite = path, overwrite
        self.predictions, self.problems = path / "predictions.jsonl", path / "problems.jsonl"
        self.annotated, self.scores = path / "annotated", path / "scores.json"
        self._index = self.annotated / RESULTS_MARKER
        self._rows: IO[str] | None = None
        self._early_problems: list[MediaError] = []
        self._name_counts: Counter[str] = Counter()
        require_writable(path)
        self._refuse_to_overwrite()

    def holds(self, path: Path) -> bool:
        """Whether `path` lies among annotated media."""
        return self._index.exists() and path.resolve().parent == self.annotated.resolve()

    def start(self) -> IO[str]:
        if self._rows is None:
            with self._writing():
                self.path.mkdir(parents=True, exist_ok=True)
                self.enter_context(FileLock(self.path / ".lock", timeout=0))
                self._refuse_to_overwrite()
                self._remove_earlier_results()
                self._rows = self.enter_context(self.predictions.open("w", encoding="ascii", newline="\n"))
            for problem in self._early_problems:
                self.add_problem(problem)
        return self._rows

    def add(self, result: Result) -> None:
        with self._writing():
            rows = self.start()
            rows.write(to_line(result))
            rows.flush()

    def add_problem(self, problem: MediaError) -> None:
        if self._rows is None:
            self._early_problems.append(problem)
        else:
            self._append(self.problems, {"media": problem.path, "problem": problem.cause})

    def add_scores(self, scores: object) -> None:
        self.start()
        self._append(self.scores, scores)

    def add_annotated(self, source: Path, suffix: str, render: Callable[[Path], None]) -> Path:
        """`render(path)` writes the file, which appears only when it is whole."""
        with self._writing():
            self.start()
            self.annotated.mkdir(exist_ok=True)
            target = self._free_name(source.stem[:_MAX_STEM], suffix)
            with replacing(target) as draft:
                render(draft)
                self._append(self._index, target.name)
            return target

    def _free_name(self, stem: str, suffix: str) -> Path:
        key = (stem + suffix).casefold()  # the folder may be copied to a disk that ignores case
        while True:
            self._name_counts[key] += 1
            number = self._name_counts[key]
            path = self.annotated / (f"{stem}-{number}{suffix}" if number > 1 else stem + suffix)
            if not path.exists():
                return path

    def _refuse_to_overwrite(self) -> None:
        earlier = next(
            (path for path in (self.predictions, self.problems, self.scores, self._index) if path.exists()),
            None,
        )
        if earlier and not self._overwrite:
            raise FileError(earlier, "results are already here. Choose another folder, or pass --overwrite")

    def _remove_earlier_results(self) -> None:
        if self._index.exists():
            ours = set(self._index.read_text("ascii", "replace").splitlines())
            for path in self.annotated.iterdir():
                if json.dumps(path.name) in ours:
                    path.unlink()
            self._index.unlink()
        self.problems.unlink(missing_ok=True)
        self.scores.unlink(missing_ok=True)

    def _append(self, path: Path, row: object) -> None:
        with self._writing(), path.open("a", encoding="ascii", newline="\n") as file:
            file.write(json.dumps(row) + "\n")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with writing_to(self.path):
            try:
                yield
            except Timeout as error:
                raise FileError(self.path, "another job is writing its results here") from error
