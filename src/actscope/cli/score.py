"""`actscope score`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from actscope.cli.label_options import Ap, AsJson, BootstrapSeed, Data, Fold, Format, TaskName
from actscope.cli.terminal import printable

if TYPE_CHECKING:
    from actscope.metrics.scores import Scores

_TITLES = {
    "map": "mAP",
    "frame_map": "Frame-mAP",
    "video_map": "Video-mAP",
    "video_map_by_iou": "  by IoU",
    "agnostic_video_map": "  instance-agnostic",
    "auc": "AUC, of at most 60%",
    "accuracy": "Accuracy",
}


def score(
    data: Data,
    predictions: Annotated[
        Path,
        typer.Argument(
            metavar="PREDICTIONS",
            help="A predictions.jsonl, the folder that holds it, or a CSV of boxes in video.",
        ),
    ],
    format: Format = None,
    task: TaskName = None,
    fold: Fold = 1,
    model: Annotated[
        str | None, typer.Option(help="Whose rows to score, if the file has several models'.")
    ] = None,
    ap: Ap = "voc2010",
    seed: BootstrapSeed = 0,
    as_json: AsJson = False,
) -> None:
    """Score anybody's predictions on the test split of a set of labels."""
    from actscope.api import scoring

    scores = scoring.score(
        data, predictions, format=format, task=task, fold=fold, model=model, ap=ap, seed=seed
    )
    report_scores(scores, as_json=as_json)


def report_scores(scores: "Scores", *, as_json: bool) -> None:
    for note in scores.notes:
        typer.echo(printable(note), err=True)
    if as_json:
        typer.echo(json.dumps(scores.as_dict()))
    else:
        _show(scores)


def _show(scores: "Scores") -> None:
    from rich.console import Console
    from rich.table import Column, Table

    columns = {"AP": scores.per_class}
    if scores.per_class_by_iou:
        columns = {f"AP at {iou}": each for iou, each in scores.per_class_by_iou.items()}
    if scores.frame_per_class:
        columns = {"frame-AP": scores.frame_per_class, "video-AP": scores.per_class}
    figures = (Column(title, justify="right") for title in columns)
    table = Table(Column("class", overflow="fold"), *figures, box=None, pad_edge=False)
    if scores.confusion:
        table.add_column("most often taken for", overflow="fold")
    for name in scores.per_class:
        row = [name, *(f"{column[name]:.1%}" for column in columns.values())]
        wrong = {
            guess: count for guess, count in (scores.confusion or {}).get(name, {}).items() if guess != name
        }
        if wrong:
            guess = max(wrong, key=wrong.__getitem__)
            row.append(f"{guess or 'none of the classes'} ({wrong[guess]})")
        table.add_row(*map(printable, row))
    Console(markup=False, emoji=False, highlight=False).print(table)

    typer.echo(f"\nProtocol: {scores.protocol}\nInstances: {scores.instances}")
    if scores.coco:
        typer.echo("COCO: " + ", ".join(f"{name} {value:.1%}" for name, value in scores.coco.items()))
    given = scores.as_dict()
    for key, title in _TITLES.items():
        if isinstance(value := given.get(key), dict):
            typer.echo(f"{title}: " + ", ".join(f"{each:.1%} at {iou}" for iou, each in value.items()))
        elif value is not None:
            interval = scores.intervals.get(key)
            spread = f" (95% interval {interval[0]:.1%} to {interval[1]:.1%})" if interval else ""
            typer.echo(f"{title}: {value:.1%}{spread}")
