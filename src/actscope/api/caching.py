"""What the cache holds, and emptying it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from actscope.perception.cache import Section, cache_folder, entries, shrink
from actscope.perception.feature_cache import limit_bytes


@dataclass(frozen=True)
class CacheInfo:
    folder: Path
    bytes: dict[str, int]  # by section
    feature_limit_bytes: int


def cache_info() -> CacheInfo:
    sizes = {section: sum(entry.size for entry in entries(section)) for section in get_args(Section)}
    return CacheInfo(cache_folder(), sizes, round(limit_bytes()))


def clear_cache(*, everything: bool = False) -> None:
    """Delete the features; with `everything`, also compiled networks, phrases and unfinished fine-tuning."""
    for section in get_args(Section) if everything else ("features",):
        shrink(section, 0)
