"""`actscope explain`"""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from actscope.cli.label_options import AsJson
from actscope.cli.model_options import Backbone
from actscope.cli.terminal import printable


def explain(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The folder of a saliency model.")],
    as_json: AsJson = False,
    backbone: Backbone = None,
) -> None:
    """Show how much each class of a clip model rests on each kind of pooling."""
    from rich.console import Console
    from rich.table import Column, Table

    from actscope import load

    weights = load(model, device="cpu", backbone=backbone).group_weights()
    if as_json:
        typer.echo(json.dumps(weights))
        return
    families = list(dict.fromkeys(name.partition(":")[0] for row in weights.values() for name in row))
    shares = (Column(family, justify="right") for family in families)
    table = Table(Column("class", overflow="fold"), *shares, "heaviest cells", box=None, pad_edge=False)
    for label, row in weights.items():
        totals = (sum(share for name, share in row.items() if name.startswith(family)) for family in families)
        cells = Counter({name: share for name, share in row.items() if name.startswith(families[0])})
        heaviest = "; ".join(name.partition(": ")[2] for name, _ in cells.most_common(2))
        table.add_row(printable(label), *(f"{total:.0%}" for total in totals), heaviest)
    Console(markup=False, emoji=False, highlight=False).print(table)
