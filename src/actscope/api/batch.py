"""A model run over many files, with results written as they come."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from actscope.api.results_folder import ResultsFolder
from actscope.core.errors import BatchError, IncompleteVideoError, MediaError
from actscope.core.results import Attributes, Person, Result, Tube
from actscope.media.files import find_media, is_video, require_content
from actscope.report.render import render_photo, render_video

if TYPE_CHECKING:
    from actscope.api.model import Model


@dataclass
class Summary:
    predictions: Path
    photos: int = 0
    videos: int = 0
    rows: int = 0
    annotated: list[Path] = field(default_factory=list)
    problems: list[MediaError] = field(default_factory=list)


class Batch:
    """Checks the inputs and the folder when it is made, so that mistakes show before any model loads."""

    def __init__(
        self,
        inputs: Iterable[str | os.PathLike[str]],
        out: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        boxes: str | os.PathLike[str] | None = None,
    ) -> None:
        self.files: list[Path] = []
        self._problems: list[MediaError] = []
        listed = set()
        for given in inputs:
            for path in find_media(Path(given)):
                try:
                    require_content(path)
                except MediaError as problem:
                    self._problems.append(problem)
                else:
                    if (absolute := os.path.abspath(path)) not in listed:  # noqa: PTH100 (links stay links)
                        listed.add(absolute)
                        self.files.append(path)
        if not self.files:
            raise BatchError.of(self._problems)
        self._folder = ResultsFolder(Path(out), overwrite=overwrite)
        if overwrite and (inside := [path for path in self.files if self._folder.holds(path)]):
            raise MediaError(inside[0], "this input is among the results that would be overwritten")
        self._boxes = None
        if boxes is not None:
            from actscope.formats.box_lookup import BoxLookup

            self._boxes = BoxLookup(boxes)

    def run(
        self,
        model: Model,
        *,
        render: bool = False,
        on_progress: Callable[[Path, float], None] | None = None,
        on_result: Callable[[Result], None] | None = None,
    ) -> Summary:
        """Bad files are listed in the summary; if no file is good, they are raised instead.

        `on_progress` is given the current file, and the number of files done with that one as a fraction.
        """
        summary = Summary(self._folder.predictions, problems=list(self._problems))
        done = 0

        def report(share: float) -> None:
            if on_progress:
                on_progress(self.files[done], done + share)

        with self._folder as folder:
            for problem in self._problems:
                folder.add_problem(problem)
            for done, results in enumerate(
                model.predict_each(self.files, boxes=self._boxes, on_progress=report)
            ):
                path, kept = self.files[done], []
                try:
                    for result in results:
                        folder.add(result)
                        summary.rows += 1
                        if on_result:
                            on_result(result)
                        if render:
                            kept.append(result)
                except MediaError as problem:
                    summary.problems.append(problem)
                    folder.add_problem(problem)
                    if not isinstance(problem, IncompleteVideoError):
                        continue
                folder.start()
                summary.videos += is_video(path)
                summary.photos += not is_video(path)
                if render:
                    summary.annotated.append(self._render(path, kept))
                report(1.0)
        if not summary.photos + summary.videos:
            raise BatchError.of(summary.problems)
        return summary

    def _render(self, path: Path, results: Sequence[Result]) -> Path:
        if is_video(path):
            return self._folder.add_annotated(
                path, ".mp4", partial(render_video, path, cast(list[Tube], results))
            )
        return self._folder.add_annotated(
            path, ".jpg", partial(render_photo, path, cast(list[Person | Attributes], results))
        )
