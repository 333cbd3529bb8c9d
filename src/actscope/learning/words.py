"""A head whose weights are the text embeddings of the class names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

import numpy as np

from actscope.core.boxes import Floats
from actscope.core.errors import ActscopeError
from actscope.learning.heads import Weights

Embed: TypeAlias = Callable[
    [Sequence[str]], Floats
]  # phrases to vectors whose product with a picture's is a logit

MAX_LABELS = 1000

# Chosen on the training splits of Stanford 40 and J-HMDB.
_PROMPT = "a person {}"
_NEUTRAL_PROMPT = "a person"  # an action applies when naming it describes the person better than this
_NEUTRAL_MARGIN = 0.5
_PERSON, _SCENE, _CONTEXT = 0.6, 0.4, 0.2
_PRIOR = 2.5


def clean_labels(labels: str | Iterable[str]) -> tuple[str, ...]:
    """One string is split at commas, semicolons and line ends. Blank entries are dropped."""
    given = re.split("[,;\n\uff0c\u3001]", labels) if isinstance(labels, str) else list(labels)
    by_wording: dict[str, str] = {}
    for label in given:
        if not isinstance(label, str):
            raise ActscopeError(f"The label {label!r} is not text.")
        if not (label := label.strip()):
            continue
        wording = _wording(label)
        if not wording or any(unicodedata.category(each) in ("Cc", "Cs") for each in wording):
            raise ActscopeError(f"The label {label!r} is not readable words.")
        if wording in by_wording:
            raise ActscopeError(f"The labels {by_wording[wording]!r} and {label!r} say the same. Keep one.")
        by_wording[wording] = label
    if not by_wording:
        raise ActscopeError('No labels were given. Name at least one action, as in "running,riding a bike".')
    if len(by_wording) > MAX_LABELS:
        raise ActscopeError(f"{len(by_wording)} labels were given; the limit is {MAX_LABELS}.")
    return tuple(by_wording.values())


def weights_from_words(classes: Sequence[str], embed: Embed) -> Weights:
    """For an open head."""
    weights = embed([*(_PROMPT.format(_wording(name)) for name in classes), _NEUTRAL_PROMPT])
    bias = np.append(np.zeros(len(classes)), _NEUTRAL_MARGIN)
    terms = _PERSON * weights, _SCENE * weights, _CONTEXT * weights
    return Weights(*terms, bias, np.array([_PRIOR]), np.zeros_like(bias))


def name_directions(classes: Sequence[str], embed: Embed) -> Floats:
    """(classes, D): how each name differs from no name. Training starts from these."""
    return _directions(classes, _PROMPT, _NEUTRAL_PROMPT, embed)


def object_directions(classes: Sequence[str], embed: Embed) -> Floats:
    return _directions(classes, "a {}", "a thing", embed)


def _directions(classes: Sequence[str], prompt: str, neutral: str, embed: Embed) -> Floats:
    # No token is shorter than a byte, so a name cut to this length always fits the text tower.
    wordings = [_wording(name).replace("=", " ").encode()[:60].decode(errors="ignore") for name in classes]
    weights = embed([*map(prompt.format, wordings), neutral])
    return weights[:-1] - weights[-1]


def _wording(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).replace("_", " ").lower().split())
