"""J-HMDB's clips and boxes, in the ACT layout."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from actscope.core.boxes import iou

# What a user would type for each class. They were written once, before any result was seen.
WORDS = {
    "brush_hair": "brushing hair",
    "catch": "catching a ball",
    "clap": "clapping",
    "climb_stairs": "climbing stairs",
    "golf": "playing golf",
    "jump": "jumping",
    "kick_ball": "kicking a ball",
    "pick": "picking something up",
    "pour": "pouring a drink",
    "pullup": "doing pull-ups",
    "push": "pushing something",
    "run": "running",
    "shoot_ball": "shooting a basketball",
    "shoot_bow": "shooting a bow",
    "shoot_gun": "shooting a gun",
    "sit": "sitting down",
    "stand": "standing up",
    "swing_baseball": "swinging a baseball bat",
    "throw": "throwing",
    "walk": "walking",
    "wave": "waving",
}


@dataclass(frozen=True)
class Clip:
    path: Path
    label: str
    boxes: np.ndarray  # one for each frame from the first


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module, name):
        arrays = module.startswith("numpy") and name in (
            "_reconstruct",
            "_frombuffer",
            "ndarray",
            "dtype",
            "scalar",
        )
        if arrays or (module, name) == ("_codecs", "encode"):
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"{module}.{name} is not an array type")


def read_clips(root: Path, split: str) -> list[Clip]:
    """The train or test clips of split 1."""
    with (root / "JHMDB-GT.pkl").open("rb") as file:
        truth = _ArraysOnly(file, encoding="latin1").load()
    clips = []
    for name in truth[f"{split}_videos"][0]:
        [(label, [rows])] = truth["gttubes"][name].items()
        boxes = rows[:, 1:5] + np.array([0, 0, 1, 1])  # inclusive corners
        clips.append(Clip(root / "videos" / f"{name}.avi", WORDS[truth["labels"][label]], boxes))
    return clips


def frame_overlaps(tube, boxes: np.ndarray, start_frame: int = 0) -> dict[int, float]:
    """IoU by frame, where both the tube and the true boxes have one."""
    frames = np.arange(max(tube.start_frame, start_frame), min(tube.stop_frame, start_frame + len(boxes)))
    overlaps = iou(tube.boxes[frames - tube.start_frame], boxes[frames - start_frame])
    return dict(zip(frames.tolist(), overlaps.tolist(), strict=True))


def tube_iou(tube, boxes: np.ndarray, start_frame: int = 0) -> float:
    """Mean IoU on the shared frames, times their share of the frames in either."""
    overlaps = frame_overlaps(tube, boxes, start_frame)
    return sum(overlaps.values()) / (len(tube.boxes) + len(boxes) - len(overlaps))
