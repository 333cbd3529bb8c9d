"""How inner loops are compiled."""

from collections.abc import Callable
from typing import TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Cached on disk, free of the GIL, and allowed to reorder arithmetic so that loops are vectorised."""
    relaxed = {"nsz", "arcp", "contract", "afn", "reassoc"}
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=relaxed)(function)  # type: ignore[return-value]
