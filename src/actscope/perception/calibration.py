"""Example inputs for tracing a network and for measuring the range of its activations.

The pictures are "dead leaves": random overlapping shapes with a natural picture's statistics. They
excite the same outlying channels as photos do, so no third-party media has to be shipped.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from actscope.core.boxes import Pixels

PICTURES = 16


def dead_leaves(seed: int, width: int, height: int) -> Pixels:
    random = np.random.default_rng(seed)
    picture = np.full((height, width, 3), random.integers(0, 256, 3), np.uint8)
    count, saturation = int(10 ** random.uniform(1, 3)), random.uniform(0.1, 1)
    radii = np.minimum(70 / np.sqrt(count * random.uniform(1e-4, 1, count)), height / 2)
    for radius in np.sort(radii)[::-1]:
        colour = (random.uniform(0, 255) + saturation * random.normal(0, 70, 3)).clip(0, 255).tolist()
        x, y = random.uniform(0, 1, 2) * (width, height)
        if random.random() < 0.5:
            across, down = radius * random.uniform(0.3, 3, 2)
            cv2.ellipse(picture, ((x, y), (across, down), random.uniform(0, 180)), colour, -1, cv2.LINE_AA)
        else:
            corners = (x, y) + radius * random.normal(0, 1, (4, 2))
            cv2.fillPoly(picture, [corners.astype(np.int32)], colour, cv2.LINE_AA)
    blurred = cv2.GaussianBlur(picture, (0, 0), random.uniform(0.3, 1.5))
    return (blurred + random.normal(0, random.uniform(0, 8), picture.shape)).clip(0, 255).astype(np.uint8)


def example_inputs(kind: str, patch: int) -> Iterator[dict[str, NDArray[Any]]]:
    """Batches of one picture for the detector or the image tower, by input name."""
    for seed in range(PICTURES):
        if kind == "detector":
            yield {"pixels": dead_leaves(seed, 416, 320)[None]}
        else:
            coverage = np.random.default_rng(seed).random((1, 4, 15 * 13), np.float32) ** 8
            yield {"pixels": dead_leaves(seed, 15 * patch, 13 * patch)[None], "coverage": coverage}
