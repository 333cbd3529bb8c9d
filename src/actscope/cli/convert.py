"""`actscope convert`"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from actscope.cli.model_options import Overwrite
from actscope.cli.terminal import printable


def convert(
    predictions: Annotated[Path, Argument(metavar="PREDICTIONS", help="A predictions.jsonl, or its folder.")],
    to: Annotated[str, Option(help="cvat, label_studio, coco, ava or events.")],
    out: Annotated[Path, Option(help="The folder for the files.")],
    model: Annotated[str | None, Option(help="Whose rows to take, if the file has several models'.")] = None,
    min_score: Annotated[float | None, Option(help="Leave out rows that score less.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write predictions for a labelling tool, or as a table of events."""
    from actscope.api import converting

    written = converting.convert(predictions, to, out, model=model, min_score=min_score, overwrite=overwrite)
    typer.echo(printable("\n".join(map(str, written))))
