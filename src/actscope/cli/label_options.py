"""The argument and options of every command that reads labels."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="A folder of labelled photos or videos, or an annotation file.")
]
Format = Annotated[
    str | None,
    typer.Option(
        "--format", help="The labels' format, such as coco, yolo, cvat or csv. Recognised if not given."
    ),
]
TaskName = Annotated[
    str | None, typer.Option("--task", help="actions, attributes, objects or tubes. Recognised if not given.")
]
Fold = Annotated[int, typer.Option("--fold", help="Which of the set's official splits to use, from 1.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
