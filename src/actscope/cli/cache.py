"""`actscope cache`"""

import json
from typing import Annotated

import typer

from actscope.cli.label_options import AsJson
from actscope.cli.terminal import printable
from actscope.core.errors import ActscopeError


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete the cached features.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="With --clear: also compiled networks and unfinished fine-tuning.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show what the cache holds, or clear it."""
    from actscope.api.caching import cache_info, clear_cache

    if everything and not clear:
        raise ActscopeError("--all goes with --clear.")
    if clear:
        clear_cache(everything=everything)
    info = cache_info()
    if as_json:
        typer.echo(json.dumps(vars(info) | {"folder": str(info.folder)}))
        return
    typer.echo(printable(str(info.folder)))
    for section, size in info.bytes.items():
        limit = f" of at most {info.feature_limit_bytes / 1e6:,.0f}" if section == "features" else ""
        typer.echo(f"  {section:<12}{size / 1e6:>9,.1f} MB{limit}")
