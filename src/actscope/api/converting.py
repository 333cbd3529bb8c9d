"""Predictions back into the user's labelling tool, to be corrected."""

from __future__ import annotations

import logging
import os
from functools import partial
from pathlib import Path

from actscope.core.errors import ActscopeError, FileError
from actscope.core.files import write_all
from actscope.formats.prediction_rows import of_one_model, read_strictly
from actscope.formats.writers import WRITERS
from actscope.formats.writers.predicted import Predicted, parse_any_row

log = logging.getLogger(__name__)


def convert(
    predictions: str | os.PathLike[str],
    to: str,
    out: str | os.PathLike[str],
    *,
    model: str | None = None,
    min_score: float | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write a `predictions.jsonl` in the format `to`, into the folder `out`. Returns the files."""
    if to not in WRITERS:
        raise ActscopeError(f"Unknown format {to!r}. Choose from {', '.join(WRITERS)}.")
    file, writer = Path(predictions), WRITERS[to]
    rows = of_one_model(read_strictly(file, parse_any_row), model, file)
    rows = [row for row in rows if min_score is None or row.score is None or row.score >= min_score]
    predicted = Predicted.of(rows, file / "_" if file.is_dir() else file)
    counts = {"photos": len(predicted.photos), "tubes": len(predicted.tubes), "clips": len(predicted.clips)}
    if not any(counts[kind] for kind in writer.takes):
        raise FileError(
            file, f"{to} is for {' and '.join(writer.takes)}, and no row that is left is about those"
        )
    if others := [kind for kind, count in counts.items() if count and kind not in writer.takes]:
        log.warning("The rows about %s are left out, since %s cannot hold them.", " and ".join(others), to)
    try:
        texts = {Path(out, name): text.encode() for name, text in writer.files(predicted)}
    except ValueError as error:
        raise FileError(file, f"a label or a file's name cannot be written as {to}: {error}") from error
    return write_all(
        {path: partial(Path.write_bytes, data=text) for path, text in texts.items()}, overwrite=overwrite
    )
