"""`actscope export`"""

from pathlib import Path
from typing import Annotated

import typer

from actscope.cli.model_options import Backbone, Detector, Overwrite, Precision
from actscope.cli.terminal import printable


def export(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model's folder.")],
    out: Annotated[Path, typer.Option(help="The folder for the ONNX files.")],
    precision: Precision = "fast",
    overwrite: Overwrite = False,
    backbone: Backbone = None,
    detector: Detector = None,
) -> None:
    """Write a model's networks and head as ONNX, to run without actscope."""
    import actscope

    loaded = actscope.load(model, device="cpu", backbone=backbone, detector=detector)
    written = actscope.export(loaded, out, precision=precision, overwrite=overwrite)
    typer.echo(printable("\n".join(map(str, written))))
