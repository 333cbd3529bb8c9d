"""J-HMDB's clips and boxes, in the ACT layout."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from actscope import formats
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


def read_clips(root: Path, split: str) -> list[Clip]:
    """The train or test clips of split 1."""
    return [
        Clip(each.media.path, WORDS[each.label], each.track.boxes_at(range(each.track.stop_frame)))
        for each in formats.read(root).subset(split).instances
    ]


def frame_overlaps(tube, boxes: np.ndarray, start_frame: int = 0) -> dict[int, float]:
    """IoU by frame, where both the tube and the true boxes have one."""
    frames = np.arange(max(tube.start_frame, start_frame), min(tube.stop_frame, start_frame + len(boxes)))
    overlaps = iou(tube.boxes[frames - tube.start_frame], boxes[frames - start_frame])
    return dict(zip(frames.tolist(), overlaps.tolist(), strict=True))


def tube_iou(tube, boxes: np.ndarray, start_frame: int = 0) -> float:
    """Mean IoU on the shared frames, times their share of the frames in either."""
    overlaps = frame_overlaps(tube, boxes, start_frame)
    return sum(overlaps.values()) / (len(tube.boxes) + len(boxes) - len(overlaps))
