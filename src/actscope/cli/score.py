"""`actscope score`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from actscope.cli.label_options import AsJson, Data, Fold, Format, TaskName
from actscope.cli.terminal import printable

if TYPE_CHECKING:
    from actscope.metrics.scores import Scores


def score(
    data: Data,
    predictions: Annotated[
        Path, typer.Argument(metavar="PREDICTIONS", help="A predictions.jsonl, or the folder that holds it.")
    ],
    format: Format = None,
    task: TaskName = None,
    fold: Fold = 1,
    model: Annotated[
        str | None, typer.Option(help="Whose rows to score, if the file has several models'.")
    ] = None,
    ap: Annotated[
        Literal["voc2007", "voc2010"], typer.Option(help="AP over 11 recall points, or over all.")
    ] = "voc2010",
    seed: Annotated[int, typer.Option(min=0, help="Seed of the bootstrap intervals.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Score anybody's predictions on the test split of a set of labels."""
    from actscope.api import scoring

    scores = scoring.score(
        data, predictions, format=format, task=task, fold=fold, model=model, ap=ap, seed=seed
    )
    for note in scores.notes:
        typer.echo(printable(note), err=True)
    if as_json:
        typer.echo(json.dumps(scores.as_dict()))
    else:
        show_scores(scores)


def show_scores(scores: "Scores") -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(Column("class", overflow="fold"), Column("AP", justify="right"), box=None, pad_edge=False)
    if scores.confusion:
        table.add_column("most often taken for", overflow="fold")
    for name, precision in scores.per_class.items():
        row = [name, f"{precision:.1%}"]
        wrong = {
            guess: count for guess, count in (scores.confusion or {}).get(name, {}).items() if guess != name
        }
        if wrong:
            guess = max(wrong, key=wrong.__getitem__)
            row.append(f"{guess or 'none of the classes'} ({wrong[guess]})")
        table.add_row(*map(printable, row))
    Console(markup=False, emoji=False, highlight=False).print(table)

    typer.echo(f"\nProtocol: {scores.protocol}\nInstances: {scores.instances}")
    for title, key, value in (("mAP", "map", scores.map), ("Accuracy", "accuracy", scores.accuracy)):
        if value is not None:
            interval = scores.intervals.get(key)
            spread = f" (95% interval {interval[0]:.1%} to {interval[1]:.1%})" if interval else ""
            typer.echo(f"{title}: {value:.1%}{spread}")
