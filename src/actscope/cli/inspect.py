"""`actscope inspect`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from actscope.cli.label_options import AsJson, Data, Fold, Format, TaskName
from actscope.cli.terminal import printable

if TYPE_CHECKING:
    from actscope.api.inspecting import Inspection

_PROBLEMS_SHOWN = 20


def inspect(
    data: Data,
    format: Format = None,
    task: TaskName = None,
    fold: Fold = 1,
    picture: Annotated[
        Path | None,
        typer.Option(help="Draw the labels on a sample of photos or frames, into this image file."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write counts, problems and examples into this HTML file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what a set of labels holds: its format, classes, splits and problems."""
    from actscope.api import inspecting

    found = inspecting.inspect(data, format=format, task=task, fold=fold, picture=picture, report=report)
    if as_json:
        typer.echo(json.dumps(found.as_dict()))
    else:
        _show(found, fold)


def _show(found: "Inspection", fold: int) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    video = found.frames is not None
    noun = "videos" if video else "photos"
    counts = {
        "Format": found.format,
        "Task": found.task,
        "Classes": len(found.classes),
        noun.capitalize(): found.media,
        "  missing or unreadable": found.missing_media,
        "  with everybody labelled": found.everybody_labelled,
        "Frames": found.frames,
        "  labelled": found.labelled_frames,
        "People": found.people,
        "Instances": found.instances,
        "  with a box": 0 if video else found.with_box,
        "  with keypoints": found.with_keypoints,
        "  not judged" if video else "  difficult or crowd": found.ignored,
        "Fold": f"{fold} of {found.folds}" if found.folds > 1 else "",
    }
    typer.echo("".join(f"{name}: {value}\n" for name, value in counts.items() if value))

    splits = (Column(split, justify="right") for split in found.splits)
    table = Table(Column("class", overflow="fold"), *splits, box=None, pad_edge=False)
    for name, positives in found.per_class.items():
        table.add_row(printable(name), *map(str, positives.values()))
    table.add_row()
    for title, key in (("all instances", "instances"), (noun, "media")):
        table.add_row(title, *(str(split[key]) for split in found.splits.values()))
    Console(markup=False, emoji=False, highlight=False).print(table)

    typer.echo(f"\nProblems: {len(found.problems) or 'none'}")
    # What cost a label comes first, or a folder of missing photos would bury it.
    for problem in sorted(found.problems, key=lambda problem: not problem.left_out)[:_PROBLEMS_SHOWN]:
        typer.echo(printable(f"  {problem}"))
    if len(found.problems) > _PROBLEMS_SHOWN:
        typer.echo(f"  and {len(found.problems) - _PROBLEMS_SHOWN} more; --json lists them all")
