"""A model run over many files, with results written as they come."""

from __future__ import annotations

import io
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from actscope.api.bookmark import Bookmark
from actscope.api.results_folder import ResultsFolder
from actscope.core.errors import BatchError, IncompleteVideoError, MediaError
from actscope.core.results import Result
from actscope.media.files import find_media, is_video, require_content
from actscope.perception.cache import digest
from actscope.report.html.predictions import write_predictions

if TYPE_CHECKING:
    from actscope.api.predictor import Predictor
    from actscope.temporal.predictor import TubePredictor

BOOKMARK_SECONDS = 15.0


@dataclass
class Summary:
    predictions: Path
    photos: int = 0
    videos: int = 0
    rows: int = 0
    annotated: list[Path] = field(default_factory=list)
    problems: list[MediaError] = field(default_factory=list)
    report: Path | None = None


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
        self._inputs = list(map(Path, inputs))
        self.files, self._problems = _usable(self._inputs, frame_folders=False)
        self._folder = ResultsFolder(Path(out), overwrite=overwrite, may_resume=True)
        if overwrite and (inside := [path for path in self.files if self._folder.holds(path)]):
            raise MediaError(inside[0], "this input is among the results that would be overwritten")
        self._boxes, self._boxes_from = None, [] if boxes is None else [Path(boxes)]
        if boxes is not None:
            from actscope.formats.box_lookup import BoxLookup

            self._boxes = BoxLookup(boxes)

    def run(
        self,
        model: Predictor,
        *,
        render: bool = False,
        report: bool = True,
        on_progress: Callable[[Path, float], None] = lambda path, done: None,
        on_result: Callable[[Result], None] = lambda result: None,
    ) -> Summary:
        """Bad files are listed in the summary; if no file is good, they are raised instead.

        `on_progress` is given the current file, and the number of files done with that one as a fraction.
        The same job goes on from its bookmark, if it was stopped.
        """
        if not model.takes_photos:
            self.files, self._problems = _usable(self._inputs, frame_folders=True)
        stamps = [
            (str(path), (status := path.stat()).st_size, status.st_mtime_ns)
            for path in self.files + self._boxes_from
        ]
        job = digest(version("actscope"), model.fingerprint, render, stamps)
        with self._folder as folder:
            if not (mark := folder.resume(job)):
                mark = Bookmark(job)
                for problem in self._problems:
                    _note(problem, mark, folder)
            self._finish(model, mark, render, on_progress, on_result)
            problems = [
                (IncompleteVideoError if partly else MediaError)(path, cause)
                for path, cause, partly in mark.problems
            ]
            annotated = {source: folder.annotated / name for source, name in mark.annotated.items()}
            if report := report and mark.photos + mark.videos > 0:
                folder.add_report(
                    lambda target: write_predictions(target, folder.predictions, annotated, problems)
                )
            folder.finish()
        if not mark.photos + mark.videos:
            raise BatchError.of(problems)
        return Summary(
            folder.predictions,
            mark.photos,
            mark.videos,
            mark.rows,
            [*annotated.values()],
            problems,
            folder.report if report else None,
        )

    def _finish(
        self,
        model: Predictor,
        mark: Bookmark,
        render: bool,
        on_progress: Callable[[Path, float], None],
        on_result: Callable[[Result], None],
    ) -> None:
        folder, due = self._folder, time.monotonic() + BOOKMARK_SECONDS

        def keep_place(stream: TubePredictor | None) -> None:
            nonlocal due
            if time.monotonic() >= due:
                state = io.BytesIO()
                if stream:
                    stream.save(state)
                mark.stream = np.frombuffer(state.getbuffer(), np.uint8)
                folder.keep_place(mark)
                due = time.monotonic() + BOOKMARK_SECONDS

        def on_frame(share: float, stream: TubePredictor | None) -> None:
            if stream:
                keep_place(stream)
            on_progress(self.files[mark.files_done], mark.files_done + share)

        left, state = self.files[mark.files_done :], mark.stream.tobytes()
        each_file = model.predict_each(left, boxes=self._boxes, on_frame=on_frame, first_state=state)
        for path, results in zip(left, each_file, strict=True):
            kept, usable = cast(list[Result], mark.to_render), True
            try:
                for result in results:
                    folder.add(result)
                    mark.rows += 1
                    on_result(result)
                    if render:
                        kept.append(result)
            except MediaError as problem:
                _note(problem, mark, folder)
                usable = isinstance(problem, IncompleteVideoError)
            if usable:
                folder.start()
                moves = is_video(path) or path.is_dir()
                mark.videos, mark.photos = mark.videos + moves, mark.photos + (not moves)
                if render:
                    draw = partial(model.render, path, kept)
                    mark.annotated[str(path)] = folder.add_annotated(
                        path, ".mp4" if moves else ".jpg", draw
                    ).name
            mark.files_done, mark.to_render = mark.files_done + 1, []
            on_progress(path, mark.files_done)
            if usable:
                keep_place(None)


def _note(problem: MediaError, mark: Bookmark, folder: ResultsFolder) -> None:
    mark.problems.append((problem.path, problem.cause, isinstance(problem, IncompleteVideoError)))
    folder.add_problem(problem)


def _usable(inputs: list[Path], *, frame_folders: bool) -> tuple[list[Path], list[MediaError]]:
    files: dict[str, Path] = {}
    problems = []
    for path in (path for given in inputs for path in find_media(given, frame_folders=frame_folders)):
        try:
            if not (frame_folders and path.is_dir()):
                require_content(path)
        except MediaError as problem:
            problems.append(problem)
        else:
            files.setdefault(os.path.abspath(path), path)  # noqa: PTH100 (links stay links)
    if not files:
        raise BatchError.of(problems)
    return list(files.values()), problems
