"""Photos through the detector and the context head, with decoding in other threads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from actscope.core.boxes import Floats, as_box
from actscope.core.errors import MediaError
from actscope.core.results import Person
from actscope.core.threads import map_ahead
from actscope.learning.heads import Verdicts
from actscope.media.photo import as_picture, read_photo
from actscope.media.picture import WORKING_SIDE, Picture
from actscope.perception.observer import ContextObserver
from actscope.perception.regions import Scene
from actscope.perception.runtime import Runtime

Photo: TypeAlias = Path | Image.Image | NDArray[Any]
_Decoded: TypeAlias = tuple[str | None, Picture] | MediaError


def predict_photos(
    observer: ContextObserver, photos: Iterable[Photo], runtime: Runtime
) -> Iterator[Iterator[Person]]:
    """Each photo's people. Reading those of a bad photo raises its `MediaError`."""
    size = runtime.photos_per_batch
    decoded = map_ahead(_decode, photos, workers=min(size, 4), ahead=size)
    while batch := list(islice(decoded, size)):
        good = [entry for entry in batch if not isinstance(entry, MediaError)]
        pictures = [picture for _, picture in good]
        found = observer.detect(pictures)
        scenes = [
            Scene(picture, each.people[: each.count_above()], each)
            for picture, each in zip(pictures, found, strict=True)
        ]
        judged = zip(scenes, observer.judge(scenes), strict=True)
        for entry in batch:
            if isinstance(entry, MediaError):
                yield _raising(entry)
            else:
                scene, verdicts = next(judged)
                yield _people(entry[0], scene.people, verdicts, observer.classes)


def _decode(photo: Photo) -> _Decoded:
    if not isinstance(photo, Path):
        return None, as_picture(photo)
    try:
        return str(photo), read_photo(photo, WORKING_SIDE)
    except MediaError as problem:
        return problem


def _raising(problem: MediaError) -> Iterator[Person]:
    yield from ()
    raise problem


def _people(
    media: str | None, boxes: Floats, verdicts: Verdicts, classes: tuple[str, ...]
) -> Iterator[Person]:
    for box, probabilities, evidence in zip(boxes, verdicts.probabilities, verdicts.evidence, strict=True):
        best = int(probabilities[:-1].argmax())
        applies = probabilities[best] >= probabilities[-1]
        yield Person(
            media=media,
            box=as_box(box),
            label=classes[best] if applies else None,
            score=float(probabilities[best]),
            scores=dict(zip(classes, probabilities[:-1].tolist(), strict=True)),
            evidence=as_box(evidence[best]) if applies and not np.isnan(evidence[best]).any() else None,
        )
