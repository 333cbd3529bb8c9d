"""What the commands show on a terminal."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from actscope.api.batch import Summary


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        typer.echo(printable(record.getMessage()), err=True)


def printable(text: str) -> str:
    """With control characters spelled out, since a file's name could hold terminal commands."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float], None]]:
    """On stderr, if that is a terminal. It takes a caption, how much is done, and of how much."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        yield lambda caption, done, total: bar.update(
            task, completed=done, total=total, description=printable(caption)
        )


def finish(summary: Summary) -> None:
    """Say where the results are, list the bad files, and exit 1 if there were any."""
    kinds = [counted(n, noun) for n, noun in ((summary.photos, "photo"), (summary.videos, "video")) if n]
    typer.echo(
        printable(f"{counted(summary.rows, 'result')} from {' and '.join(kinds)}: {summary.predictions}")
    )
    if annotated := summary.annotated:
        typer.echo(printable(f"Annotated: {annotated[0] if len(annotated) == 1 else annotated[0].parent}"))
    if summary.report:
        typer.echo(printable(f"Report: {summary.report}"))
    if summary.problems:
        lines = [
            f"{counted(len(summary.problems), 'file')} could not be read in full:",
            *map(str, summary.problems),
        ]
        typer.echo(printable("\n  ".join(lines)), err=True)
        raise typer.Exit(1)
