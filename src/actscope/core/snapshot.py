"""Nested dataclasses of arrays and plain values, as named arrays that hold no code."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Arrays: TypeAlias = dict[str, NDArray[Any]]


def to_arrays(state: Any) -> Arrays:
    arrays: Arrays = {}
    names: dict[int, str] = {}  # an array that several parts share is stored once

    def pack(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            if id(value) not in names:
                names[id(value)] = name = str(len(arrays))
                arrays[name] = np.ascontiguousarray(value)
            return {"array": names[id(value)]}
        if dataclasses.is_dataclass(value):
            fields = {field.name: pack(getattr(value, field.name)) for field in dataclasses.fields(value)}
            return {"class": type(value).__name__, "fields": fields}
        if isinstance(value, dict):
            return {"dict": [[key, pack(item)] for key, item in value.items()]}
        if isinstance(value, tuple):
            return {"tuple": [pack(item) for item in value]}
        if isinstance(value, np.generic):
            return value.item()
        return [pack(item) for item in value] if isinstance(value, list) else value

    tree = np.frombuffer(json.dumps(pack(state)).encode(), np.uint8)
    return arrays | {"tree": tree}


def from_arrays(arrays: Arrays, classes: Iterable[type]) -> Any:
    """Only the listed classes are ever built."""
    by_name = {each.__name__: each for each in classes}

    def unpack(value: Any) -> Any:
        match value:
            case {"array": name}:
                return arrays[name]
            case {"class": name, "fields": fields}:
                return by_name[name](**{key: unpack(item) for key, item in fields.items()})
            case {"dict": pairs}:
                return {key: unpack(item) for key, item in pairs}
            case {"tuple": items}:
                return tuple(map(unpack, items))
        return list(map(unpack, value)) if isinstance(value, list) else value

    return unpack(json.loads(arrays["tree"].tobytes()))
