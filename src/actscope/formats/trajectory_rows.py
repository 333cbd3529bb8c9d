"""Trajectories in the columns of Wang's DenseTrack: as its text, or as named arrays."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy import uint64, uintp
from numpy.typing import NDArray

from actscope.core.boxes import Floats
from actscope.core.kernels import kernel
from actscope.core.tracking_options import TrackingOptions

INFO_COLUMNS = 10
_LONGEST_VALUE = 20  # characters


def to_text(rows: Floats, options: TrackingOptions) -> memoryview:
    """A tab after every value. The frame has no decimals, the histograms seven, and the rest six."""
    text = np.empty(rows.size * _LONGEST_VALUE, np.uint8)
    return text[: _write(rows, INFO_COLUMNS + options.widths["shape"], text)].data


def write_npz(target: Path, batches: Iterable[Floats], options: TrackingOptions) -> None:
    """By way of a file beside `target`, so that the rows need not fit in memory."""
    widths = {"info": INFO_COLUMNS, **{str(name): width for name, width in options.widths.items()}}
    ends, spool = np.cumsum([*widths.values()]), target.with_suffix(".rows")
    with spool.open("wb") as file:
        file.writelines(rows.data for rows in batches)
    values = np.memmap(spool, np.float32, "r") if spool.stat().st_size else np.empty(0, np.float32)
    parts = np.split(values.reshape(-1, ends[-1]), ends[:-1], axis=1)
    with target.open("wb") as file:
        np.savez(file, allow_pickle=False, **dict(zip(widths, parts, strict=True)))


@kernel
def _write(rows: Floats, first_histogram: int, text: NDArray[np.uint8]) -> int:
    at = 0
    for row in rows:
        for column, value in enumerate(row):
            decimals, unit = (7, 10**7) if column >= first_histogram else (6, 10**6) if column else (0, 1)
            if value < 0:
                text[at] = ord("-")
                at += 1
            scaled = uint64(np.rint(abs(np.float64(value)) * unit))
            whole, digits = scaled // uint64(unit) if scaled >= unit else uint64(0), 1
            while whole >= 10**digits:
                digits += 1
            _put_digits(int(whole), digits, text, at)
            at += digits
            if decimals:
                text[at] = ord(".")
                _put_digits(int(scaled - whole * uint64(unit)), decimals, text, at + 1)
                at += 1 + decimals
            text[at] = ord("\t")
            at += 1
        text[at] = ord("\n")
        at += 1
    return at


@kernel
def _put_digits(number: int, count: int, text: NDArray[np.uint8], at: int) -> None:
    left = uint64(number)
    for place in range(count):
        text[uintp(at + count - 1 - place)] = ord("0") + left % uint64(10)
        left //= uint64(10)
