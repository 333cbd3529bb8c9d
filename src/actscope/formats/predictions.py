"""Results as the lines of `predictions.jsonl`."""

from __future__ import annotations

import json
from dataclasses import fields
from typing import Any

import numpy as np

from actscope.core.results import Result

_DECIMALS = {"box": 2, "boxes": 2, "evidence": 2, "evidence_by_label": 2, "frame_scores": 4}


def to_line(result: Result) -> str:
    """One JSON object, in ASCII so that any path and any reader's encoding will do."""
    row = {
        field.name: _plain(getattr(result, field.name), _DECIMALS.get(field.name)) for field in fields(result)
    }
    return json.dumps(row, allow_nan=False) + "\n"


def _plain(value: Any, decimals: int | None) -> Any:
    if isinstance(value, dict):
        return {name: _plain(score, decimals) for name, score in value.items()}
    if isinstance(value, float):  # significant digits, so that small scores keep their ranking
        return float(f"{value:.8g}")
    return value if value is None or decimals is None else np.asarray(value, float).round(decimals).tolist()
