"""Name what each person in a photo does, with ONNX Runtime alone: python run_exported.py EXPORT PHOTO"""

import json
import os
import sys
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from PIL import Image, ImageOps

GRID, PATCH = 14, 16
folder, photo = Path(sys.argv[1]), ImageOps.exif_transpose(Image.open(sys.argv[2])).convert("RGB")
about = json.loads((folder / "export.json").read_text())
detector, backbone, head = (
    onnxruntime.InferenceSession(folder / f"{name}.onnx") for name in ("detector", "backbone", "head")
)


def vectors(picture, coverage):
    """One for each row of `coverage`, which weighs the picture's patches."""
    pixels = np.array(picture.resize((GRID * PATCH, GRID * PATCH)))
    return backbone.run(None, {"pixels": pixels[None], "coverage": coverage[None].astype(np.float32)})[0][0]


whole = np.ones((1, GRID * GRID))
squares = np.eye(4).reshape(4, 2, 2).repeat(GRID // 2, axis=1).repeat(GRID // 2, axis=2).reshape(4, -1)
scene = vectors(photo, whole)
[found] = detector.run(None, {"pixels": np.array(ImageOps.contain(photo, (640, 640)))[None]})[0]
for row in found[found[:, 4 + about["detector_classes"].index("person")] > 0.9]:
    centre, size = row[:2] * photo.size, row[2:4] * photo.size
    reach = np.maximum(1.3 * size, 1.1 * size.max()) / 2
    window = np.append(centre - reach, centre + reach).clip(0, photo.size * 2)
    person, regions = np.split(vectors(photo.crop(window.tolist()), np.vstack([whole, squares])), [1])
    nothing = {"priors": np.zeros((1, 4), np.float32), "extras": np.zeros((1, 0), np.float32)}
    [logits], _ = head.run(None, {"person": person, "scene": scene, "regions": regions[None], **nothing})
    print(
        [*about["classes"], "none of these"][logits.argmax()],
        np.append(centre - size / 2, centre + size / 2).round().tolist(),
    )
