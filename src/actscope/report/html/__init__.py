"""Reports as one HTML file each, which works from disk and asks the network for nothing."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from actscope.core.files import replacing


def write_page(template: str, target: Path, **values: Any) -> None:
    pages = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["percent"] = "{:.1%}".format
    with replacing(target) as draft:
        draft.write_text(pages.get_template(template).render(values), "utf-8", "replace")
