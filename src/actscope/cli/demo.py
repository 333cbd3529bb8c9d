"""`actscope demo`"""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from actscope.cli.model_options import Device, Overwrite
from actscope.cli.terminal import finish, progress_bar

_LABELS = ("cycling", "walking", "running", "talking on the phone")


def demo(
    out: Annotated[
        Path | None, typer.Option(help="The folder for the results.  [default: a new actscope-demo]")
    ] = None,
    overwrite: Overwrite = False,
    device: Device = "auto",
) -> None:
    """Annotate ten seconds of street footage, and say who does what and when."""
    from actscope import Batch, Result, Tube, from_words
    from actscope.media.sample import street_footage

    batch = Batch([street_footage()], out or _new_folder(), overwrite=overwrite)
    model = from_words(_LABELS, device=device)
    results: list[Result] = []
    with progress_bar() as show:
        summary = batch.run(
            model,
            render=True,
            on_progress=lambda path, done: show(path.name, done, 1),
            on_result=results.append,
        )

    typer.echo(f"Looking for: {', '.join(_LABELS)}\n\n{'who':<11}{'what':<23}{'when':<16}score")
    for tube in sorted(
        (each for each in results if isinstance(each, Tube)), key=lambda tube: tube.start_frame
    ):
        when = f"{tube.start_seconds:.1f} - {tube.end_seconds:.1f} s"
        score = f"{tube.score:.2f}" if tube.label else ""
        typer.echo(
            f"{f'person {tube.person}':<11}{tube.label or '(none of these)':<23}{when:<16}{score}".rstrip()
        )
    typer.echo()
    finish(summary)


def _new_folder() -> Path:
    names = (Path("actscope-demo" if number == 1 else f"actscope-demo-{number}") for number in count(1))
    return next(name for name in names if not name.exists())
