"""Saves nested dataclasses of arrays and plain values as an .npz file that holds no code."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterable
from typing import IO, Any

import numpy as np


def save_snapshot(state: Any, file: IO[bytes]) -> None:
    arrays: dict[str, Any] = {}

    def pack(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := f"array{len(arrays)}"] = value
            return {"array": name}
        if dataclasses.is_dataclass(value):
            fields = {field.name: pack(getattr(value, field.name)) for field in dataclasses.fields(value)}
            return {"class": type(value).__name__, "fields": fields}
        if isinstance(value, tuple):
            return {"tuple": [pack(item) for item in value]}
        return [pack(item) for item in value] if isinstance(value, list) else value

    tree = np.frombuffer(json.dumps(pack(state)).encode(), np.uint8)
    np.savez(file, tree=tree, **arrays)


def load_snapshot(file: IO[bytes], classes: Iterable[type]) -> Any:
    """Only the listed classes are ever built."""
    by_name = {each.__name__: each for each in classes}
    with np.load(file, allow_pickle=False) as arrays:

        def unpack(value: Any) -> Any:
            match value:
                case {"array": name}:
                    return arrays[name]
                case {"class": name, "fields": fields}:
                    return by_name[name](**{key: unpack(item) for key, item in fields.items()})
                case {"tuple": items}:
                    return tuple(map(unpack, items))
            return list(map(unpack, value)) if isinstance(value, list) else value

        return unpack(json.loads(arrays["tree"].tobytes()))
