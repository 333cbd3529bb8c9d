"""J-HMDB split 1 from words alone: is each clip's best tube of the right class, with IoU 0.5?"""

import argparse
from pathlib import Path

import numpy as np

import actscope
from benchmarks.jhmdb import WORDS, read_clips, tube_iou


def measure(model, clips) -> dict[str, float]:
    outcomes = []
    for clip in clips:
        best = max(model.predict(clip.path), key=lambda tube: tube.score, default=None)
        right_class = best is not None and best.label == clip.label
        right_place = best is not None and tube_iou(best, clip.boxes) >= 0.5
        outcomes.append((right_class and right_place, right_class, right_place))
    return dict(zip(("both", "class", "IoU 0.5"), np.mean(outcomes, axis=0).tolist(), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jhmdb", type=Path)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    arguments = parser.parse_args()
    clips = read_clips(arguments.jhmdb, arguments.split)
    shares = measure(actscope.from_words(WORDS.values()), clips)
    print(f"{len(clips)} clips:", ", ".join(f"{name} {share:.1%}" for name, share in shares.items()))


if __name__ == "__main__":
    main()
