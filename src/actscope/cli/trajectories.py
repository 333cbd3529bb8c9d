"""`actscope trajectories`"""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from actscope.cli.terminal import printable
from actscope.core.errors import IncompleteVideoError
from actscope.core.settings import Flow
from actscope.core.tracking_options import TrackingOptions as Usual


def trajectories(
    video: Annotated[Path, Argument(metavar="VIDEO", help="A video, or a folder of numbered frames.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Named arrays if it ends in .npz, and otherwise the text.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace FILE if it is there.")] = False,
    start_frame: Annotated[int, Option("-S", "--start-frame", help="Counted from 0.")] = 0,
    end_frame: Annotated[int | None, Option("-E", "--end-frame", help="The last frame to use.")] = None,
    length: Annotated[int, Option("-L", "--length", help="Steps in a trajectory.")] = Usual.length,
    stride: Annotated[int, Option("-W", "--stride", help="Pixels between new points.")] = Usual.stride,
    patch: Annotated[int, Option("-N", "--patch", help="The side of the described patch.")] = Usual.patch,
    spatial_cells: Annotated[
        int, Option("-s", "--spatial-cells", help="Along each side of the patch.")
    ] = Usual.spatial_cells,
    temporal_cells: Annotated[
        int, Option("-t", "--temporal-cells", help="Along the trajectory.")
    ] = Usual.temporal_cells,
    scales: Annotated[int, Option("-A", "--scales", help="The most scales to track at.")] = Usual.scales,
    sampling_gap: Annotated[
        int, Option("-I", "--sampling-gap", help="Frames between new points.")
    ] = Usual.sampling_gap,
    flow: Annotated[Flow, Option(help="farneback gives DenseTrack's own output.")] = Usual.flow,
    stabilise: Annotated[bool, Option("--stabilise", help="Take out the camera's motion.")] = False,
) -> None:
    """Print a video's dense trajectories in the 436 columns of Wang's DenseTrack."""
    options = {name: value for name, value in locals().items() if name not in ("out", "overwrite")}
    from actscope import Trajectories

    found = Trajectories(**options)
    try:
        if out is None:
            found.print(sys.stdout.buffer)
        else:
            found.save(out, overwrite=overwrite)
    except IncompleteVideoError as damage:
        typer.echo(printable(str(damage)), err=True)
        raise typer.Exit(1) from damage
