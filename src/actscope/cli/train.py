"""`actscope train`"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from actscope.cli.label_options import Data, Fold, Format, TaskName
from actscope.cli.model_options import Backbone, Detector, Device, Overwrite, Precision
from actscope.cli.terminal import counted, printable, progress_bar
from actscope.core.settings import Context, People, Preset, Proposals

if TYPE_CHECKING:
    from actscope.api.model import Model


def train(
    data: Data,
    out: Annotated[Path, Option(metavar="MODEL", help="The folder for the model.")],
    task: TaskName = None,
    method: Annotated[str, Option(help="rstar is R*CNN.")] = "rstar",
    preset: Annotated[
        Preset,
        Option(help="paper fine-tunes VGG16 on Selective Search, as published. It needs a GPU or a day."),
    ] = "default",
    fold: Fold = 1,
    format: Format = None,
    holdout: Annotated[float, Option(help="The share to hold out, if the labels hold nothing out.")] = 0.2,
    seed: Annotated[int, Option(help="The same seed gives the same model.")] = 0,
    overwrite: Overwrite = False,
    device: Device = "auto",
    precision: Precision = "fast",
    backbone: Backbone = None,
    detector: Detector = None,
    people: Annotated[People | None, Option(help="Whose boxes to train on.")] = None,
    proposals: Annotated[Proposals | None, Option(help="Where secondary regions come from.")] = None,
    context: Annotated[Context | None, Option(help="Which secondary region counts.")] = None,
    scene: Annotated[bool | None, Option(help="Whether the whole photo counts too.")] = None,
    bounds: Annotated[
        tuple[float, float] | None, Option(metavar="L U", help="A secondary region's IoU with the person.")
    ] = None,
    secondary_regions: Annotated[int | None, Option(help="How many count, chosen greedily.")] = None,
    image_side: Annotated[
        int | None, Option(help="One pass a photo with this shorter side; 0 for a crop a person.")
    ] = None,
    steps: Annotated[int | None, Option(help="Steps of fine-tuning; 0 keeps the backbone frozen.")] = None,
    learning_rate: Annotated[float | None, Option(help="For fine-tuning.")] = None,
    random_head: Annotated[
        bool | None, Option(help="Fine-tune from a random head, not a fitted one.")
    ] = None,
) -> None:
    """Train a model on your own labels. Options that show no default take the preset's."""
    given = dict(locals())
    from actscope.api import training

    with progress_bar() as show:
        model = training.train(**given, on_progress=show)
    _show(model, out, data, format)


def _show(model: "Model", out: Path, data: Path, format: str | None) -> None:
    done = model.training
    assert done is not None
    kinds = counted(len(model.classes), model.task.removesuffix("s"))
    lines = [f"Trained {kinds} on {counted(done.photos, 'photo')} ({counted(done.people, 'example')}): {out}"]
    if done.cross_validated is not None:
        figure = "accuracy" if model.task == "actions" else "mAP"
        lines.append(
            f"Cross-validated {figure}: {done.cross_validated:.1%} (on the folds that chose the settings)"
        )
    if done.last_loss is not None:
        lines.append(f"Fine-tuning took the training loss from {done.first_loss:.3g} to {done.last_loss:.3g}")
    if done.held_out_photos:
        command = shlex.join(
            ["actscope", "evaluate", str(out), str(data), *(["--format", format] if format else [])]
        )
        lines.append(f"To score the {counted(done.held_out_photos, 'photo')} held out: {command}")
    typer.echo(printable("\n".join(lines)))
