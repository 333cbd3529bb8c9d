"""The argument and options of every command that reads labels."""

from pathlib import Path
from typing import Annotated, Literal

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
    str | None,
    typer.Option("--task", help="actions, attributes, objects, tubes or clips. Recognised if not given."),
]
Fold = Annotated[int, typer.Option("--fold", help="Which of the set's official splits to use, from 1.")]
Ap = Annotated[Literal["voc2007", "voc2010"], typer.Option(help="AP over 11 recall points, or over all.")]
BootstrapSeed = Annotated[int, typer.Option(min=0, help="Seed of the bootstrap intervals.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
