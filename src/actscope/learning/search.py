"""Choosing settings on a grid without trying them all."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, TypeVar, cast

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Choice = TypeVar("Choice", bound="DataclassInstance")


def descend(
    loss_at: Callable[[Choice], float], start: Choice, grid: Mapping[str, tuple[float, ...]]
) -> Choice:
    """Downhill from `start`, along the fields that `grid` has values for."""
    loss = cast("Callable[[Choice], float]", cache(loss_at))
    best, before = start, None
    while best != before:
        before = best
        for step, (name, values) in product((-1, 1), grid.items()):
            for value in values[values.index(getattr(best, name)) :: step][1:]:
                if loss(other := replace(best, **{name: value})) >= loss(best):
                    break
                best = other
    return best
