"""One copy of each network for several models, which answers the same input only once."""

from __future__ import annotations

import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np

from actscope.core.boxes import Floats

if TYPE_CHECKING:
    from actscope.perception.runtime import Inputs, Network

_REMEMBERED = 256  # answers: more than one model runs ahead of another


class SharedNetwork:
    def __init__(self, network: Network) -> None:
        self._network, self._answers, self._lock = network, OrderedDict[bytes, Floats](), Lock()

    def __call__(self, examples: Sequence[Inputs]) -> list[Floats]:
        keys = list(map(_key, examples))
        with self._lock:
            found = {key: self._answers[key] for key in keys if key in self._answers}
        new = {key: example for key, example in zip(keys, examples, strict=True) if key not in found}
        found.update(zip(new, self._network(list(new.values())), strict=True))
        with self._lock:
            self._answers.update(found)
            while len(self._answers) > _REMEMBERED:
                self._answers.popitem(last=False)
        return [found[key] for key in keys]


def _key(example: Inputs) -> bytes:
    hashed = hashlib.sha256(repr([each.shape for each in example]).encode())
    for each in example:
        hashed.update(np.ascontiguousarray(each).data)
    return hashed.digest()
