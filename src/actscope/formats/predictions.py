"""Results as the lines of `predictions.jsonl`."""

from __future__ import annotations

import json
from dataclasses import fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_DECIMALS = {"box": 2, "boxes": 2, "evidence": 2, "evidence_by_label": 2, "parts": 2, "frame_scores": 4}
_ONLY_IF_GIVEN = ("model", "parts")


def to_line(result: DataclassInstance) -> str:
    """One JSON object, in ASCII so that any path and any reader's encoding will do."""
    values = {
        field.name: getattr(result, field.name) for field in sorted(fields(result), key=attrgetter("kw_only"))
    }
    row = {
        name: _plain(value, _DECIMALS.get(name))
        for name, value in values.items()
        if value is not None or name not in _ONLY_IF_GIVEN
    }
    return json.dumps(row, allow_nan=False) + "\n"


def _plain(value: Any, decimals: int | None) -> Any:
    if isinstance(value, dict):
        return {name: _plain(score, decimals) for name, score in value.items()}
    if isinstance(value, float):  # significant digits, so that small scores keep their ranking
        return float(f"{value:.8g}")
    return value if value is None or decimals is None else np.asarray(value, float).round(decimals).tolist()
