"""`actscope predict`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from actscope.cli.terminal import finish, progress_bar
from actscope.core.defaults import DEFAULT_BACKBONE, DEFAULT_DETECTOR, KEY_SECONDS

Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace results that are already in the folder.")]


def predict(
    inputs: Annotated[list[str], Argument(metavar="INPUT...", help="Photos, videos and folders of them.")],
    labels: Annotated[str, Option(help='What to look for, such as "running,riding a bike".')],
    out: Annotated[Path, Option(help="The folder for predictions.jsonl and annotated media.")],
    render: Annotated[bool, Option("--render", help="Also write annotated photos and video.")] = False,
    overwrite: Overwrite = False,
    device: Device = "auto",
    precision: Annotated[
        Literal["fast", "full"], Option(help="fast is int8 on a CPU and fp16 on a GPU; full is fp32.")
    ] = "fast",
    key_seconds: Annotated[float, Option(help="Time between analysed frames; 0 for all.")] = KEY_SECONDS,
    backbone: Annotated[
        str, Option(help="A SigLIP 2 model: Hugging Face name or folder.")
    ] = DEFAULT_BACKBONE,
    detector: Annotated[
        str, Option(help="A person detector: Hugging Face name or folder.")
    ] = DEFAULT_DETECTOR,
) -> None:
    """Find who does what in photos and video, from labels given in words."""
    from actscope import Batch, from_words

    batch = Batch(inputs, out, overwrite=overwrite)
    model = from_words(
        labels,
        device=device,
        precision=precision,
        key_seconds=key_seconds,
        backbone=backbone,
        detector=detector,
    )
    with progress_bar(len(batch.files)) as on_progress:
        summary = batch.run(model, render=render, on_progress=on_progress)
    finish(summary)
