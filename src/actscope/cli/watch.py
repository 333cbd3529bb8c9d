"""`actscope watch`"""

import signal
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from actscope.cli.model_options import Device, KeySeconds, Precision
from actscope.core.errors import ActscopeError


def watch(
    source: Annotated[str, Argument(metavar="SOURCE", help="rtsp://..., camera:0, or - for a pipe.")],
    labels: Annotated[str | None, Option(help='What to look for, such as "running,riding a bike".')] = None,
    model: Annotated[Path | None, Option(help="A trained model's folder, instead of --labels.")] = None,
    device: Device = "auto",
    precision: Precision = "fast",
    key_seconds: KeySeconds = None,
) -> None:
    """Follow live video, and print a line of JSON whenever somebody starts or stops doing something."""
    from actscope import Watch, from_words, load
    from actscope.formats.predictions import to_line

    if (model is None) == (labels is None):
        raise ActscopeError('Give either --labels, as in --labels "running,riding a bike", or --model.')
    chosen = (
        load(model, device=device, precision=precision, key_seconds=key_seconds)
        if model
        else from_words(labels or "", device=device, precision=precision, key_seconds=key_seconds)
    )
    live = Watch(chosen, source)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: live.stop())
    for event in live:
        typer.echo(to_line(event), nl=False)
    typer.echo(f"{live.frames} frames seen, {live.dropped} dropped.", err=True)
